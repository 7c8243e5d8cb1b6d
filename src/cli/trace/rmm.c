/* The CSV log of RMM's logging adaptor. Its readers expect every free to follow its allocation. */
#include "base/clock.h"
#include "cli/trace/convert.h"
#include "cli/trace/line.h"

#define NS_PER_DAY (86400 * NS_PER_S)

struct rmm {
    struct conversion *conversion;
    uint64_t origin_ns; /* since midnight, UTC */
};

/* Hours go on past 23, so that a run through midnight stays in order. */
static char *put_time(char *at, uint64_t ns)
{
    uint64_t seconds = ns / NS_PER_S;
    at = put(put_digits(at, seconds / 3600, 10, 2), ":");
    at = put(put_digits(at, seconds / 60 % 60, 10, 2), ":");
    at = put(put_digits(at, seconds % 60, 10, 2), ".");
    return put_digits(at, ns % NS_PER_S / NS_PER_US, 10, 6);
}

static const char *action_of(const struct step *step)
{
    if (step->kind == STEP_ALLOCATED) {
        step->block->mark = true;
        return ",allocate,";
    }
    if (step->block)
        return step->block->mark ? ",free," : NULL;
    return trace_is_allocation(step->event->kind) && step->event->result ? ",allocate failure,"
                                                                         : NULL;
}

static void visit(struct walk *walk, const struct step *step)
{
    const struct rmm *rmm = walk->visitor;
    const struct trace_event *event = step->event;
    const char *action = conversion_wants(rmm->conversion, walk, step) ? action_of(step) : NULL;
    if (!action)
        return;
    char line[LINE_SIZE];
    char *at = put(put_decimal(line, event->thread), ",");
    at = put(put_time(at, rmm->origin_ns + event->time), action);
    at = put(put_hex(at, step->block ? step->block->entry.key : 0), ",");
    at = put(put_decimal(at, step->block ? step->block->size : event->size), ",");
    at = put(put_hex(at, event->stream), "\n");
    line_end(rmm->conversion->out, line, at);
}

bool convert_to_rmm(struct conversion *conversion)
{
    const struct trace *trace = conversion->trace;
    uint64_t origin =
        trace_number(trace->description, trace->description_length, "origin_unix_ns", 0);
    struct rmm rmm = {conversion, origin % NS_PER_DAY};
    struct walk walk = {visit, &rmm, .words = "converting"};

    text_add(conversion->out, "Thread,Time,Action,Pointer,Size,Stream\n");
    if (!walk_through(&walk, trace))
        return false;
    conversion_note_unmatched(conversion, &walk);
    return true;
}
