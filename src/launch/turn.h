/*
 * The launch lock. Its word counts up and is odd while held, so one holder that is stuck can be
 * told from many that come and go. Past the timeout, others go round it until it returns.
 */
#ifndef GPUSHIM_LAUNCH_TURN_H
#define GPUSHIM_LAUNCH_TURN_H

#include <cuda.h>
#include <stdint.h>

/* Stands for the function of a holder that launches nothing. */
#define TURN_TEARDOWN ((CUfunction)1)

/* Returns the turn to pass to turn_end: 0 if it went round. Adds any wait to *waited_ticks. */
uint64_t turn_take(CUfunction function, uint64_t *waited_ticks);
void turn_end(uint64_t turn);

/* Applies the timeout to a holder that nobody is waiting for. One thread only. */
void turn_watch(uint64_t now_ns);

void turn_after_fork(void);

#endif
