/* Goes through a trace, keeping track of the live blocks and of what the pool holds. */
#ifndef GPUSHIM_CLI_TRACE_WALK_H
#define GPUSHIM_CLI_TRACE_WALK_H

#include "cli/trace/file.h"
#include "cli/trace/table.h"

struct live {
    struct entry entry; /* by address */
    uint64_t size, born_ns, stream, context, thread, served;
    uint32_t device;
    enum trace_kind kind;
    uint64_t mark; /* the visitor's; starts at 0 */
};

struct holdings {
    uint64_t live_bytes, reserved_bytes;
};

/* A visitor is told of each event once, and of each block that ends with no free of its own. */
enum step_kind {
    STEP_EVENT,
    STEP_ALLOCATED,
    STEP_FREED,
    STEP_VANISHED, /* `event` ended its context, or was given its address; its own step follows */
};

struct step {
    enum step_kind kind;
    const struct trace_event *event;
    struct live *block; /* NULL for STEP_EVENT */
    uint32_t device;    /* the block's, or that of the memory released, or else the event's */
};

struct walk {
    /* Set by the caller. */
    void (*visit)(struct walk *walk, const struct step *step);
    void *visitor;
    const char *words; /* for the progress bar; NULL for none */
    bool stop;

    /* As they are once the step has happened. */
    uint64_t events;
    struct holdings total, devices[TRACE_MOST_DEVICES + 1];
    uint64_t unmatched; /* frees of no known block, and blocks whose free is missing */
    struct table blocks, reserved, own_contexts;
};

/* Complains before it returns false. The tables are freed, and the figures stay. */
bool walk_through(struct walk *walk, const struct trace *trace);

bool walk_is_primary(const struct walk *walk, uint64_t context);

/* Words for people. */
const char *kind_name(uint64_t kind); /* NULL for one of a later release */
const char *served_words(uint64_t served);

#endif
