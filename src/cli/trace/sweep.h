/* Replays a trace at several limits, a process to each, and finds the smallest that will do. */
#ifndef GPUSHIM_CLI_TRACE_SWEEP_H
#define GPUSHIM_CLI_TRACE_SWEEP_H

#include "cli/trace/replay.h"

#define SWEEP_MOST_LIMITS 64

/* Lives in memory that is shared with the processes. */
struct sweep {
    const struct trace *trace;
    uint64_t keep; /* the share of the best count of hits that is enough, in PARTS_PER_WHOLE */
    size_t count, started;
    struct replay replays[2 * SWEEP_MOST_LIMITS];
};

/* It starts with the limit of 100%, which the others are measured against. */
struct sweep *sweep_create(const struct trace *trace, uint64_t keep);
void sweep_free(struct sweep *sweep);

void sweep_add(struct sweep *sweep, struct memory_limit limit);

/* Both run what was added, and leave all in order of size. The second also picks limits itself. */
bool sweep_run(struct sweep *sweep);
bool sweep_search(struct sweep *sweep);

uint64_t sweep_limit_bytes(const struct replay *replay);
uint64_t sweep_most_hits(const struct sweep *sweep);
const struct replay *sweep_choice(const struct sweep *sweep);

#endif
