/* The report as text: a heading, the table of calls, their charts, and the pool's figures. */
#include "report/activity_text.h"
#include "report/chart.h"
#include "report/list.h"
#include "report/readable.h"
#include "report/report.h"

#include <string.h>

#define MOST_CHARTS 6

_Static_assert(NAME_COLUMNS + SHARE_COLUMNS + COUNT_COLUMNS + 6 * DURATION_COLUMNS == WIDE_COLUMNS,
               "the table fills the summary's width");

static void add_heading(struct list *list, const struct report *report)
{
    const struct report_process *process = &report->process;
    list_next(list, "gpushim:");
    list_add_text(list, process->command);
    list_next(list, "");
    list_add(list, "%s %s", report->complete ? "ran for" : "unfinished after",
             readable_duration(process->wall_ns, list->screen.utf8).text);
    if (report->merged.processes > 0)
        list_add(list, "slowest of %s processes", readable_count(report->merged.processes).text);
    list_add(list, "pid %d", process->pid);
    if (process->rank >= 0)
        list_add(list, "rank %d", process->rank);
    for (size_t i = 0; i < report->card_count; i++)
        list_add_text(list, report->cards[i]);
    if (report->driver_version > 0)
        list_add(list, "CUDA %s driver", readable_driver(report->driver_version).text);
    list_next(list, "");
}

/* A narrow screen does without the mean and p90, and takes what it still lacks from the names. */
static bool shows_time(struct screen screen, size_t column)
{
    return screen.columns >= WIDE_COLUMNS || (column != 1 && column != 3);
}

static size_t name_columns(struct screen screen)
{
    size_t room = screen.columns - SHARE_COLUMNS - COUNT_COLUMNS - 4 * DURATION_COLUMNS;
    return room < NAME_COLUMNS ? room : NAME_COLUMNS;
}

static void add_row(struct text *out, const struct report_call *call, uint64_t all_ns,
                    struct screen screen)
{
    const struct histogram *histogram = call->histogram;
    const uint64_t times[] = {histogram->total_ns,
                              histogram_mean(histogram),
                              histogram_percentile(histogram, 500),
                              histogram_percentile(histogram, 900),
                              histogram_percentile(histogram, 990),
                              histogram->max_ns};
    readable_add_left(out, call->name, screen.utf8, name_columns(screen));
    readable_add_right(out, readable_share(histogram->total_ns, all_ns), SHARE_COLUMNS);
    readable_add_right(out, readable_short_count(histogram->count), COUNT_COLUMNS);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (shows_time(screen, i))
            readable_add_right(out, readable_duration(times[i], screen.utf8), DURATION_COLUMNS);
    text_add(out, "\n");
}

static void add_table(struct text *out, const struct report *report, struct screen screen)
{
    static const char *const titles[] = {"total", "mean", "p50", "p90", "p99", "max"};
    if (report->call_count == 0)
        return;
    text_printf(out, "\n%-*s%*s%*s", (int)name_columns(screen), "call", SHARE_COLUMNS, "share",
                COUNT_COLUMNS, "count");
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (shows_time(screen, i))
            text_printf(out, "%*s", DURATION_COLUMNS, titles[i]);
    text_add(out, "\n");
    readable_add_rule(out, screen);

    uint64_t all_ns = 0;
    for (size_t i = 0; i < report->call_count; i++)
        all_ns += report->calls[i].histogram->total_ns;
    for (size_t i = 0; i < report->call_count; i++)
        add_row(out, &report->calls[i], all_ns, screen);
}

static void add_charts(struct text *out, const struct report *report, struct screen screen)
{
    struct chart charts[MOST_CHARTS];
    size_t count = 0;
    for (size_t i = 0; i < report->call_count && count < MOST_CHARTS; i++) {
        const struct report_call *call = &report->calls[i];
        if (chart_is_worthwhile(call->kind, call->histogram))
            charts[count++] = (struct chart){"", call->name, call->histogram};
    }
    chart_write(out, charts, count, screen);
}

bool report_is_off(const struct report *report, const char *setting)
{
    for (size_t i = 0; i < report->setting_count; i++)
        if (strcmp(report->settings[i].name, setting) == 0)
            return strcmp(report->settings[i].value, "off") == 0;
    return false;
}

static void add_counts(struct list *list, const char *const *words, const uint64_t *counts,
                       size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (counts[i] > 0)
            list_add(list, "%s: %s", words[i], readable_count(counts[i]).text);
}

static void add_tally(struct list *list, uint64_t count, const char *one, const char *many)
{
    list_add(list, "%s %s", readable_count(count).text, count == 1 ? one : many);
}

static void add_outcome(struct list *list, const struct pool_figures *pool, bool pool_is_off)
{
    uint64_t asked = pool->requests + pool->frees;
    uint64_t made = pool->driver_allocations + pool->driver_frees;
    if (pool_is_off)
        list_add(list, "off (GPUSHIM_POOL)");
    add_tally(list, pool->requests, "request", "requests");
    if (pool->requests == 0)
        return;
    if (!pool_is_off) {
        list_add(list, "%s hits", readable_share(pool->hits, pool->requests).text);
        add_tally(list, asked > made ? asked - made : 0, "driver call saved", "driver calls saved");
    }
    add_tally(list, pool->failures, "failure", "failures");
    if (pool->retries > 0)
        add_tally(list, pool->retries, "retry after a trim", "retries after a trim");
}

#define WORDS_OF(id, key, words) words,

static void add_pool(struct list *list, const struct report *report)
{
    static const char *const reuse_words[] = {REUSE_KINDS(WORDS_OF)};
    static const char *const forward_words[] = {FORWARD_REASONS(WORDS_OF)};
    const struct pool_figures *pool = &report->pool;
    list_next(list, "pool");
    add_outcome(list, pool, report_is_off(report, "GPUSHIM_POOL"));
    list_next(list, "reuse");
    add_counts(list, reuse_words, pool->reuse, REUSE_KIND_COUNT);
    list_next(list, "forwarded");
    add_counts(list, forward_words, pool->forwarded, FORWARD_REASON_COUNT);
    if (pool->peak_reserved_bytes == 0)
        return;
    list_next(list, "memory");
    list_add(list, "peak live %s", readable_bytes(pool->peak_live_bytes).text);
    list_add(list, "peak reserved %s", readable_bytes(pool->peak_reserved_bytes).text);
}

/* A long path loses its first directories, since its end is what the user does not yet know. */
static void add_path(struct list *list, const char *path)
{
    size_t room = list->screen.columns - LIST_LABEL_COLUMNS - strlen("...,");
    const char *tail = path;
    while (*tail && text_columns(tail, list->screen.utf8) > room && strchr(tail + 1, '/'))
        tail = strchr(tail + 1, '/');
    list_next(list, "report");
    list_add(list, "%s%s", tail == path ? "" : "...", tail);
}

void report_write_summary(struct text *out, const struct report *report, const char *path,
                          struct screen screen)
{
    struct list list = {.out = out, .screen = screen};
    text_add(out, "\n");
    add_heading(&list, report);
    add_table(out, report, screen);
    add_charts(out, report, screen);
    activity_write_tables(out, &report->activity, screen);
    sites_write_tables(out, &report->sites, screen);
    text_add(out, "\n");
    list_next(&list, "timing");
    if (report_is_off(report, "GPUSHIM_STATS"))
        list_add(&list, "off (GPUSHIM_STATS)");
    if (report->process.reset_ns > 0)
        list_add(&list, "without the calls of the first %s",
                 readable_duration(report->process.reset_ns, screen.utf8).text);
    activity_write_verdict(&list, report);
    add_pool(&list, report);
    if (path)
        add_path(&list, path);
    if (path && report->sites.count > 0)
        list_add(&list, "gpushim report names its call sites");
    list_next(&list, "");
}
