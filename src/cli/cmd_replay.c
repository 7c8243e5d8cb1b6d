/* gpushim replay */
#include "base/quantity.h"
#include "cli/command.h"
#include "cli/output/emit.h"
#include "cli/output/sink.h"
#include "cli/output/terminal.h"
#include "cli/trace/sweep.h"
#include "report/readable.h"

#include <string.h>

#define DEFAULT_KEEP "99%"
#define LIMIT "GPUSHIM_POOL_LIMIT"
#define DECAY "GPUSHIM_POOL_DECAY"

struct request {
    uint64_t keep;
    struct memory_limit limits[SWEEP_MOST_LIMITS];
    size_t limit_count;
    const char *decay;
};

static bool parse_as(const struct invocation *invocation, const char *flag, const char *name,
                     const char *value)
{
    if (*value && setting_parse(setting_named(name), value, &settings))
        return true;
    char buffer[256];
    struct text allowed = text_in(buffer, sizeof buffer);
    setting_print_allowed(&allowed, setting_named(name));
    return command_misused(invocation->command, "--%s takes %s, not '%s'", flag, buffer, value);
}

static bool read_limits(const struct invocation *invocation, const char *list, struct request *into)
{
    char *copy = string_copy(list), *rest = copy;
    bool is_valid = true;
    for (const char *word; is_valid && (word = strsep(&rest, ","));) {
        is_valid = into->limit_count < SWEEP_MOST_LIMITS
                       ? parse_as(invocation, "pool-limit", LIMIT, word)
                       : command_misused(invocation->command,
                                         "--pool-limit takes at most %d limits", SWEEP_MOST_LIMITS);
        if (is_valid)
            into->limits[into->limit_count++] = settings.pool_limit;
    }
    free(copy);
    return is_valid;
}

static bool read_request(const struct invocation *invocation, struct request *into)
{
    const char *keep = invocation_value(invocation, "keep");
    if (!quantity_parse(keep ? keep : DEFAULT_KEEP, share_units, &into->keep) ||
        into->keep > PARTS_PER_WHOLE)
        return command_misused(invocation->command, "--keep takes a share up to 100%%, not '%s'%s",
                               keep, keep && !strchr(keep, '%') ? ": the % sign is missing" : "");
    for (const struct given *given = invocation->given;
         given < invocation->given + invocation->given_count; given++)
        if (strcmp(given->flag->name, "pool-limit") == 0 &&
            !read_limits(invocation, given->value, into))
            return false;
    into->decay = invocation_value(invocation, "pool-decay");
    return !into->decay || parse_as(invocation, "pool-decay", DECAY, into->decay);
}

/* The recorded run's settings hold, and not this shell's. */
static void adopt_settings(const struct trace *trace, const struct request *request)
{
    for (const struct setting *each = setting_table; each < setting_table + SETTING_COUNT; each++)
        if (!setting_parse(each, trace_fact(trace, each->name), &settings))
            setting_parse(each, "", &settings);
    if (request->decay)
        setting_parse(setting_named(DECAY), request->decay, &settings);
}

static struct readable spelling(const char *name, const struct settings *from)
{
    struct readable value;
    struct text text = text_in(value.text, sizeof value.text);
    setting_print(&text, setting_named(name), from);
    return value;
}

static struct readable limit_of(const struct replay *replay)
{
    return spelling(LIMIT, &(struct settings){.pool_limit = replay->limit});
}

static bool was_recorded_at(const struct replay *replay)
{
    return settings.pool && replay->limit.amount == settings.pool_limit.amount &&
           replay->limit.is_share == settings.pool_limit.is_share;
}

static void add_row(struct sink *sink, const struct replay *replay, bool is_chosen)
{
    const struct pool_figures *figures = &replay->figures;
    struct readable limit = limit_of(replay);
    terminal_tone(&sink->text, sink->screen, is_chosen ? TONE_GOOD : TONE_PLAIN);
    text_printf(&sink->text, "%c %10s %9s %13s %13s %14s", is_chosen ? '>' : ' ', limit.text,
                readable_share(figures->hits, figures->requests).text,
                readable_count(figures->hits).text,
                readable_count(figures->driver_allocations + figures->driver_frees).text,
                readable_bytes(figures->peak_reserved_bytes).text);
    terminal_tone(&sink->text, sink->screen, TONE_FAINT);
    text_add(&sink->text, was_recorded_at(replay) ? "  as recorded" : "");
    terminal_tone(&sink->text, sink->screen, TONE_PLAIN);
    text_add(&sink->text, "\n");
}

static char *verdict_of(const struct sweep *sweep)
{
    const struct replay *choice = sweep_choice(sweep);
    if (sweep_most_hits(sweep) == 0)
        return string_copy("No limit gives a hit: the pool can reuse nothing in this trace.");
    struct readable keep;
    struct text text = text_in(keep.text, sizeof keep.text);
    quantity_print(&text, sweep->keep, share_units);
    return string_format(LIMIT "=%s is the smallest of these that keeps %s of the most hits.",
                         limit_of(choice).text, keep.text);
}

static void write_text(struct sink *sink, const struct sweep *sweep)
{
    struct text *out = &sink->text;
    const struct pool_figures *any = &sweep->replays[0].figures;
    text_add(out, "replay of ");
    text_add_printable(out, trace_fact(sweep->trace, "command"), sink->screen.utf8,
                       sink->screen.columns - strlen("replay of "));
    text_printf(out, "\n%s requests and %s frees in %s, with " DECAY "=%s\n\n",
                readable_count(any->requests).text, readable_count(any->frees).text,
                readable_duration(sweep->trace->duration_ns, sink->screen.utf8).text,
                spelling(DECAY, &settings).text);
    terminal_tone(out, sink->screen, TONE_STRONG);
    text_printf(out, "%12s %9s %13s %13s %14s\n", "idle limit", "hit rate", "hits", "driver calls",
                "peak reserved");
    for (const struct replay *each = sweep->replays; each < sweep->replays + sweep->count; each++)
        add_row(sink, each, each == sweep_choice(sweep) && sweep_most_hits(sweep));
    text_add(out, "\n");
    char *verdict = verdict_of(sweep);
    terminal_prose(out, sink->screen, "", 0, verdict);
    free(verdict);
    terminal_prose(out, sink->screen, "", 0,
                   "The limit bounds only idle memory. Reserved memory is live and idle together.");
}

static json_t *row_of(const struct replay *replay)
{
    const struct pool_figures *figures = &replay->figures;
    return json_pack(
        "{ss sI sI sI sI sI sI sI sI}", "limit", limit_of(replay).text, "limit_bytes",
        (json_int_t)sweep_limit_bytes(replay), "requests", (json_int_t)figures->requests, "hits",
        (json_int_t)figures->hits, "frees", (json_int_t)figures->frees, "driver_allocations",
        (json_int_t)figures->driver_allocations, "driver_frees", (json_int_t)figures->driver_frees,
        "peak_live_bytes", (json_int_t)figures->peak_live_bytes, "peak_reserved_bytes",
        (json_int_t)figures->peak_reserved_bytes);
}

static void write_json(struct text *out, const struct sweep *sweep)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < sweep->count; i++)
        json_array_append_new(rows, row_of(&sweep->replays[i]));
    emit_json(out,
              json_pack("{ss si sb ss so so}", "format", "gpushim-replay", "version", 1, "complete",
                        sweep->trace->is_complete, "pool_decay", spelling(DECAY, &settings).text,
                        "smallest_limit",
                        sweep_most_hits(sweep) ? json_string(limit_of(sweep_choice(sweep)).text)
                                               : json_null(),
                        "limits", rows));
}

static void tell_caveats(const struct sweep *sweep)
{
    struct strings notes = {0};
    trace_add_caveats(sweep->trace, &notes);
    for (const struct replay *each = sweep->replays; each < sweep->replays + sweep->count; each++)
        if (each->refused)
            strings_add(&notes,
                        "At a limit of %s the card ran out of memory; requests not met: %s.",
                        limit_of(each).text, readable_count(each->refused).text);
    for (size_t i = 0; i < notes.count; i++)
        complain("%s", notes.items[i]);
    strings_free(&notes);
}

static bool write_result(const struct invocation *invocation, const struct sweep *sweep)
{
    struct sink sink;
    if (!sink_open(&sink, invocation_value(invocation, "output")))
        return false;
    if (strcmp(invocation_format(invocation), "json") == 0)
        write_json(&sink.text, sweep);
    else
        write_text(&sink, sweep);
    if (!sink_close(&sink))
        return false;
    tell_caveats(sweep);
    return true;
}

static bool predict(const struct invocation *invocation, const struct request *request,
                    const struct trace *trace)
{
    struct sweep *sweep = sweep_create(trace, request->keep);
    adopt_settings(trace, request);
    for (size_t i = 0; i < request->limit_count; i++)
        sweep_add(sweep, request->limits[i]);
    if (request->limit_count == 0)
        sweep_add(sweep, settings.pool_limit);
    bool is_done = (request->limit_count ? sweep_run(sweep) : sweep_search(sweep)) &&
                   write_result(invocation, sweep);
    sweep_free(sweep);
    return is_done;
}

static int replay(const struct invocation *invocation)
{
    struct request request = {0};
    struct trace trace;
    if (!read_request(invocation, &request))
        return EXIT_TROUBLE;
    /* The sink would refuse too, but only after the work. */
    const char *output = invocation_value(invocation, "output");
    bool is_done = trace_open(&trace, invocation->operands[0]) && trace_spares(&trace, output) &&
                   guard_allows(output, CONTENT_OTHER) && predict(invocation, &request, &trace);
    trace_close(&trace);
    return is_done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

const struct command command_replay = {
    .name = "replay",
    .operands = "FILE",
    .summary = "Run the pool over a trace, with no GPU, to find the limit that a program needs.",
    .details =
        (const char *const[]){
            "Gives the hit rate, the driver's allocations and frees, and the most memory reserved, "
            "for each limit on idle memory. The trace may have been recorded with the pool off.",
            NULL},
    .flags =
        (const struct flag[]){
            {"pool-limit", 'l', "LIMIT,...",
             "The limits to try, such as 0,256M,5%, beside 100%. Without it, they are searched "
             "for."},
            {"pool-decay", 0, "TIME", "GPUSHIM_POOL_DECAY; the default is the recorded run's."},
            {"keep", 0, "SHARE",
             "How many of the most hits are enough; the default is " DEFAULT_KEEP "."},
            {"format", 'f', "text|json", "The default follows --output, or is text."},
            OUTPUT_FLAG,
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .run = replay,
};
