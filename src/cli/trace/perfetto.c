/* Trace Event JSON: a slice for each call, and counters of each device's memory. */
#include "base/clock.h"
#include "cli/output/emit.h"
#include "cli/trace/convert.h"
#include "cli/trace/line.h"

struct perfetto {
    struct conversion *conversion;
    uint64_t pid;
    struct holdings shown[TRACE_MOST_DEVICES + 1];
};

static char *put_microseconds(char *at, uint64_t ns)
{
    return put_digits(put(put_decimal(at, ns / NS_PER_US), "."), ns % NS_PER_US, 10, 3);
}

static char *put_opening(char *at, const struct perfetto *perfetto, const char *phase, uint64_t ns)
{
    at = put(put(put(at, ",\n{\"ph\":\""), phase), "\",\"pid\":");
    at = put_decimal(at, perfetto->pid);
    return put_microseconds(put(at, ",\"ts\":"), ns);
}

/* Each argument is followed by a comma. Addresses are strings, since a double cannot hold them. */
ALWAYS_INLINE char *put_handle(char *at, const char *key, uint64_t handle)
{
    return handle ? put(put_hex(put(put(put(at, "\""), key), "\":\""), handle), "\",") : at;
}

ALWAYS_INLINE char *put_figure(char *at, const char *key, uint64_t figure)
{
    return put(put_decimal(put(put(put(at, "\""), key), "\":"), figure), ",");
}

static char *put_arguments(char *at, const struct step *step)
{
    const struct trace_event *event = step->event;
    at = put(at, ",\"args\":{");
    at = put_handle(at, "address", event->address);
    if (step->block || event->size || trace_is_allocation(event->kind))
        at = put_figure(at, "size", step->block ? step->block->size : event->size);
    if (step->device)
        at = put_figure(at, "device", step->device - 1);
    at = put_handle(at, "stream", event->stream);
    at = put_handle(at, "pool", event->pool);
    if (event->result)
        at = put_figure(at, "error", event->result);
    if (trace_is_allocation(event->kind) || trace_is_free(event->kind))
        at = put(put(put(at, "\"served\":\""), served_words(event->served)), "\",");
    return put(at - (at[-1] == ','), "}}");
}

static char *put_event(char *at, const struct perfetto *perfetto, const struct step *step)
{
    const struct trace_event *event = step->event;
    bool is_slice = event->kind <= TRACE_CONTEXT_SYNC;
    uint64_t before = trace_is_free(event->kind) ? 0 : event->latency;
    uint64_t start = event->time > before ? event->time - before : 0;
    at = put_opening(at, perfetto, is_slice ? "X" : "i", start);
    at =
        is_slice ? put_microseconds(put(at, ",\"dur\":"), event->latency) : put(at, ",\"s\":\"t\"");
    at = put_decimal(put(at, ",\"tid\":"), event->thread);
    at = put(put(put(at, ",\"name\":\""), kind_name(event->kind)), "\"");
    return put_arguments(at, step);
}

static char *put_counter(char *at, const struct perfetto *perfetto, const struct step *step,
                         const char *name, uint64_t *shown, uint64_t bytes)
{
    if (*shown == bytes)
        return at;
    *shown = bytes;
    at = put(put_opening(at, perfetto, "C", step->event->time), ",\"name\":\"GPU ");
    at = step->device ? put_decimal(at, step->device - 1) : put(at, "?");
    at = put(put(put(at, " "), name), "\",\"args\":{\"bytes\":");
    return put(put_decimal(at, bytes), "}}");
}

static void visit(struct walk *walk, const struct step *step)
{
    struct perfetto *perfetto = walk->visitor;
    if (!conversion_wants(perfetto->conversion, walk, step))
        return;
    char line[LINE_SIZE], *at = line;
    struct holdings *shown = &perfetto->shown[step->device], now = walk->devices[step->device];
    if (step->kind != STEP_VANISHED)
        at = put_event(at, perfetto, step);
    at = put_counter(at, perfetto, step, "live", &shown->live_bytes, now.live_bytes);
    at = put_counter(at, perfetto, step, "reserved", &shown->reserved_bytes, now.reserved_bytes);
    line_end(perfetto->conversion->out, line, at);
}

bool convert_to_perfetto(struct conversion *conversion)
{
    const struct trace *trace = conversion->trace;
    uint32_t pid = (uint32_t)trace_number(trace->description, trace->description_length, "pid", 0);
    struct perfetto perfetto = {conversion, .pid = pid};
    struct walk walk = {visit, &perfetto, .words = "converting"};

    text_add(conversion->out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    emit_json(conversion->out, json_pack("{ss ss sI s{so}}", "ph", "M", "name", "process_name",
                                         "pid", (json_int_t)pid, "args", "name",
                                         emit_string(trace_fact(trace, "command"))));
    if (!walk_through(&walk, trace))
        return false;
    conversion_note_unmatched(conversion, &walk);

    text_add(conversion->out, "\n],\"otherData\":");
    emit_json(conversion->out, json_pack("{sb so}", "complete", trace->is_complete, "notes",
                                         emit_strings(&conversion->notes)));
    text_add(conversion->out, "}\n");
    return true;
}
