/* Reads a trace's events in order of time, with one chunk of each lane in memory. */
#ifndef GPUSHIM_CLI_TRACE_LANES_H
#define GPUSHIM_CLI_TRACE_LANES_H

#include "cli/trace/file.h"

struct lanes {
    const struct trace *trace;
    struct cursor **heap; /* lanes with events left; the next to come is first */
    size_t count;
    bool has_begun;
    bool has_failed; /* and has complained */
};

struct lanes lanes_start(const struct trace *trace);

/* Valid until the next call. NULL at the end. */
const struct trace_event *lanes_next(struct lanes *lanes);

void lanes_free(struct lanes *lanes);

#endif
