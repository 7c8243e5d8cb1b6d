/* Opens a trace. Every chunk and event is checked first, so that no result comes of a bad one. */
#ifndef GPUSHIM_CLI_TRACE_FILE_H
#define GPUSHIM_CLI_TRACE_FILE_H

#include "cli/memory.h"
#include "trace/format.h"

struct piece {
    uint64_t offset;
    uint32_t length; /* of whole events */
};

struct trace_lane {
    struct piece *pieces;
    size_t piece_count;
    struct trace_event last;
};

struct trace {
    const char *name;
    int fd;
    uint64_t size;
    char *description;
    size_t description_length;
    struct trace_lane *lanes; /* by number */
    size_t lane_count;

    uint64_t events;
    uint64_t duration_ns;
    uint64_t lost_events;
    bool is_complete;
};

/* "-" is stdin. Complains before it returns false. Close it either way. */
bool trace_open(struct trace *trace, const char *path);
void trace_close(struct trace *trace);

/* False, with a complaint, if a result written to this path would replace the trace. */
bool trace_spares(const struct trace *trace, const char *output);

/* What the writer said of itself, or "". */
const char *trace_fact(const struct trace *trace, const char *name);

/* Adds a sentence for each way in which the trace is less than whole. */
void trace_add_caveats(const struct trace *trace, struct strings *notes);

/* Complains before it returns false. */
bool trace_read(const struct trace *trace, void *into, size_t length, uint64_t offset);

/* As trace_decode, but null also for figures that no run can give. */
const uint8_t *trace_decode_checked(const uint8_t *in, const uint8_t *end,
                                    struct trace_event *last);

#endif
