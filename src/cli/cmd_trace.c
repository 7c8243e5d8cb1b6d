/* gpushim trace */
#include "base/quantity.h"
#include "cli/command.h"
#include "cli/output/sink.h"
#include "cli/output/terminal.h"
#include "cli/trace/convert.h"

#include <errno.h>
#include <string.h>

static const struct format {
    const char *name, *extension;
    bool (*convert)(struct conversion *conversion);
    bool lists_events;
} formats[] = {
    {"text", ".txt", convert_to_text, false},
    {"perfetto", ".json", convert_to_perfetto, true},
    {"rmm", ".csv", convert_to_rmm, true},
    {"html", ".html", convert_to_html, false},
};

static const struct format *format_of(const struct invocation *invocation)
{
    const char *name = invocation_value(invocation, "format");
    const char *output = invocation_value(invocation, "output");
    const char *extension = output ? strrchr(output, '.') : NULL;
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (name ? ascii_equal_ignoring_case(name, format->name)
                 : extension && ascii_equal_ignoring_case(extension, format->extension))
            return format;
    return formats;
}

static bool read_time(const struct invocation *invocation, const char *flag, uint64_t *ns)
{
    const char *value = invocation_value(invocation, flag);
    if (value && !format_of(invocation)->lists_events)
        return command_misused(invocation->command, "--%s is for perfetto and rmm", flag);
    return !value || quantity_parse(value, duration_units, ns) ||
           command_misused(invocation->command, "--%s takes a time such as 250ms or 2s, not '%s'",
                           flag, value);
}

static bool read_window(const struct invocation *invocation, struct conversion *conversion)
{
    if (!read_time(invocation, "from", &conversion->from_ns) ||
        !read_time(invocation, "to", &conversion->to_ns))
        return false;
    return conversion->from_ns <= conversion->to_ns ||
           command_misused(invocation->command, "--from is later than --to");
}

static bool write_result(const struct invocation *invocation, struct conversion *conversion)
{
    struct sink sink;
    const char *output = invocation_value(invocation, "output");
    if (!trace_spares(conversion->trace, output) || !sink_open(&sink, output))
        return false;
    conversion->out = &sink.text;
    conversion->utf8 = sink.screen.utf8;
    trace_add_caveats(conversion->trace, &conversion->notes);
    if (!format_of(invocation)->convert(conversion))
        sink.text.error = ECANCELED;
    bool is_written = sink_close(&sink);
    for (size_t i = 0; is_written && i < conversion->notes.count; i++)
        complain("%s", conversion->notes.items[i]);
    strings_free(&conversion->notes);
    conversion->out = NULL;
    return is_written;
}

static int convert(const struct invocation *invocation)
{
    struct trace trace;
    struct conversion conversion = {&trace, .to_ns = UINT64_MAX};
    if (!read_window(invocation, &conversion))
        return EXIT_TROUBLE;
    bool is_done =
        trace_open(&trace, invocation->operands[0]) && write_result(invocation, &conversion);
    trace_close(&trace);
    return is_done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

const struct command command_trace = {
    .name = "trace",
    .operands = "FILE",
    .summary = "Show an allocation trace, or convert it for Perfetto or RMM's tools.",
    .details =
        (const char *const[]){
            "GPUSHIM_TRACE=FILE, or 'gpushim run --trace FILE', records one. A FILE of - is stdin. "
            "A trace that was cut short is read up to the cut.",
            NULL},
    .flags =
        (const struct flag[]){
            {"format", 'f', "text|perfetto|rmm|html",
             "A summary, Trace Event JSON, RMM's CSV log, or one page with memory over time, the "
             "blocks at the peak, sizes and lifetimes. The default follows --output: .json, .csv "
             "or .html."},
            OUTPUT_FLAG,
            {"from", 0, "TIME", "For perfetto and rmm: leave out what came before this time."},
            {"to", 0, "TIME", "And what came after this one."},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .run = convert,
};
