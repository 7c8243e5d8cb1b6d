/* Runs the library's own pool over a trace, on one thread, by the trace's clock. */
#ifndef GPUSHIM_CLI_TRACE_REPLAY_H
#define GPUSHIM_CLI_TRACE_REPLAY_H

#include "base/settings.h"
#include "cli/trace/file.h"

#include <stdatomic.h>

struct replay {
    struct memory_limit limit;
    _Atomic uint64_t events_done;

    /* Once it has ended. */
    bool is_done;
    struct pool_figures figures;
    uint64_t card_bytes; /* of the largest card in the trace */
    uint64_t refused;    /* requests that were met in the recorded run, and not in this one */
};

/*
 * Goes by `settings`, but for the limit. Complains before it returns false. There is one pool to a
 * process and it never frees its records, so each replay is best given a process of its own.
 */
bool replay_run(struct replay *replay, const struct trace *trace);

#endif
