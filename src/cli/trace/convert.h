/* The formats of `gpushim trace`. */
#ifndef GPUSHIM_CLI_TRACE_CONVERT_H
#define GPUSHIM_CLI_TRACE_CONVERT_H

#include "base/text.h"
#include "cli/trace/walk.h"

struct conversion {
    const struct trace *trace;
    struct text *out;
    bool utf8;               /* whether text may use it */
    uint64_t from_ns, to_ns; /* the part to write, for the formats that list events */
    struct strings notes;    /* caveats so far; a format shows them if it can, and may add some */
};

/* Each returns false, having complained, if the trace could not be read. */
bool convert_to_perfetto(struct conversion *conversion);
bool convert_to_rmm(struct conversion *conversion);
bool convert_to_html(struct conversion *conversion);
bool convert_to_text(struct conversion *conversion);

/* Whether to write the step. Ends the walk past the last one, or once the output has failed. */
static inline bool conversion_wants(const struct conversion *conversion, struct walk *walk,
                                    const struct step *step)
{
    walk->stop = conversion->out->error || step->event->time > conversion->to_ns;
    return !walk->stop && step->event->time >= conversion->from_ns;
}

static inline void conversion_note_unmatched(struct conversion *conversion, const struct walk *walk)
{
    if (walk->unmatched)
        strings_add(&conversion->notes,
                    "Allocations and frees whose other half is not in the trace, as for memory "
                    "that a graph owns: %llu.",
                    (unsigned long long)walk->unmatched);
}

#endif
