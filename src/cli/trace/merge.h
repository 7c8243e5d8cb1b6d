/* Reads a trace's events in order of time, with one chunk of each lane in memory. */
#ifndef GPUSHIM_CLI_TRACE_MERGE_H
#define GPUSHIM_CLI_TRACE_MERGE_H

#include "cli/trace/file.h"

struct merge {
    const struct trace *trace;
    struct cursor **heap; /* lanes with events left; the next to come is first */
    size_t count;
    bool has_begun;
    bool has_failed; /* and has complained */
};

struct merge merge_start(const struct trace *trace);

/* Valid until the next call. NULL at the end. */
const struct trace_event *merge_next(struct merge *merge);

void merge_free(struct merge *merge);

#endif
