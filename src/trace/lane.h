/*
 * Buffers of events, one for each lane of the file.
 *
 * A thread owns a lane until it ends, and a new thread then carries on in it. The owner adds events
 * with no lock, and writes the buffer out when it is full; any thread may write out what is in it
 * so far. So a thread waits for the disk rather than drop an event.
 *
 * Lane 0 is shared, under a lock. It takes what happens in the middle of a call, since a free is
 * dated by its start, and so would come after later events in its own lane.
 *
 * Lock order: any of the pool's, the shared lane's, a lane's `writing`, the file's.
 */
#ifndef GPUSHIM_TRACE_LANE_H
#define GPUSHIM_TRACE_LANE_H

#include "trace/format.h"

/* Times count from now. */
void lanes_start(void);

/* Both fill in the event's thread and its time: that of `ticks`, or the present. */
void lane_add_own(struct trace_event *event, uint64_t ticks);
void lane_add_shared(struct trace_event *event);

void lanes_flush(void);

/* Writes everything out and ends the file. Safe in a signal handler. */
void lanes_finish(void);

void lanes_after_fork(void);

#endif
