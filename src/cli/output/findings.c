#include "cli/output/findings.h"

#include "base/clock.h"
#include "base/settings.h"
#include "report/bound.h"
#include "report/list.h"

#include <math.h>
#include <string.h>

#define LIMIT "GPUSHIM_POOL_LIMIT"
#define NOTABLE_SHARE 0.1
#define MOST_SPENDINGS 2
#define MANY_LAUNCHES 1000
#define LAUNCHES_PER_REQUEST 20
#define MANY_REQUESTS 100

static struct readable time_text(double ns)
{
    return measure_text(MEASURE_TIME, ns, true);
}

static double count_of_kind(const struct record *record, const char *kind)
{
    double count = 0;
    FOR_EACH(const struct record_row, row, record->calls)
        count += strcmp(row->kind, kind) == 0 ? (double)row->histogram.count : 0;
    return count;
}

static double row_ns(const struct record *record, const char *name)
{
    const struct record_row *row = rows_find(record->calls, name);
    return row ? (double)row->histogram.total_ns : 0;
}

struct spending {
    const char *subject;
    double ns;
    const char *advice;
};

static int by_time(const void *a, const void *b)
{
    double a_ns = ((const struct spending *)a)->ns, b_ns = ((const struct spending *)b)->ns;
    return (a_ns < b_ns) - (a_ns > b_ns);
}

/* A call's time is added over threads, so it can exceed the run's. */
static void add_spending(struct strings *findings, struct spending spent, double run_ns)
{
    if (run_ns <= 0 || spent.ns < NOTABLE_SHARE * run_ns)
        return;
    if (spent.ns > run_ns)
        strings_add(findings, "%s took %s over all threads, in a run of %s after start-up.%s",
                    spent.subject, time_text(spent.ns).text, time_text(run_ns).text, spent.advice);
    else
        strings_add(findings, "%s took %.0f%% of the run after start-up (%s of %s).%s",
                    spent.subject, 100 * spent.ns / run_ns, time_text(spent.ns).text,
                    time_text(run_ns).text, spent.advice);
}

static void find_time(struct strings *findings, const struct record *record)
{
    bool pool_might_help = report_is_off(&record->report, "GPUSHIM_POOL") &&
                           record->report.pool.requests >= MANY_REQUESTS;
    struct spending spendings[] = {
        {"Allocation", record_kind_ns(record, "allocate") + record_kind_ns(record, "free"),
         pool_might_help ? " The pool was off: gpushim ab shows what it would save." : ""},
        {"Waiting for the device in cudaFree", row_ns(record, FREE_WAIT_ROW),
         " GPUSHIM_FREE=ordered lets the host go on: see gpushim ab --all."},
        {"Launching kernels", record_kind_ns(record, "launch"), ""},
        {"Waiting for the launch lock", row_ns(record, "launch lock wait"), ""},
        {"Synchronizing with the device", record_kind_ns(record, "sync"), ""},
        {"Copying, with its waits,", record_kind_ns(record, "copy"), ""},
    };
    qsort(spendings, COUNT_OF(spendings), sizeof spendings[0], by_time);
    for (size_t i = 0; i < MOST_SPENDINGS; i++)
        add_spending(findings, spendings[i],
                     record_work_ns(record) * (double)record_processes(record));

    double start_ns = record_kind_ns(record, "startup"), wall_ns = (double)record_wall_ns(record);
    if (start_ns <= wall_ns && start_ns > 2 * NOTABLE_SHARE * wall_ns)
        strings_add(findings,
                    "CUDA start-up took %.0f%% of the wall time (%s). No pool shortens it.",
                    100 * start_ns / wall_ns, time_text(start_ns).text);
}

/* Whether the pool gave freed memory back, under a limit too low for the program. A share cannot
 * be set against bytes, since a report lacks the card's size, so it is set against the default. */
static bool limit_looks_low(const struct record *record)
{
    const struct pool_figures *pool = &record->report.pool;
    const struct setting *setting = setting_named(LIMIT);
    const char *value = record_setting(record, LIMIT);
    if (pool->forwarded[FORWARD_LIMIT] > 0)
        return true;
    double released = (double)pool->driver_frees;
    for (size_t reason = 0; reason < FORWARD_REASON_COUNT; reason++)
        released -= (double)pool->forwarded[reason];
    struct settings used, usual;
    if (released < ((double)pool->requests - (double)pool->hits) / 2 || !value ||
        !setting_parse(setting, value, &used) || !setting_parse(setting, "", &usual))
        return false;
    return used.pool_limit.amount <
           (used.pool_limit.is_share ? usual.pool_limit.amount : pool->peak_reserved_bytes);
}

static void add_few_hits(struct strings *findings, const struct record *record)
{
    const struct pool_figures *pool = &record->report.pool;
    const char *limit = record_setting(record, LIMIT);
    strings_add(findings, "Only %s of the requests were hits.",
                readable_share(pool->hits, pool->requests).text);
    if (limit_looks_low(record))
        string_append(&findings->items[findings->count - 1],
                      " The likely cause is " LIMIT "%s%.40s, which keeps too little idle memory. "
                      "To find a better one, run with --trace FILE, then gpushim replay FILE.",
                      limit ? "=" : "", limit ? limit : "");
}

static void find_pool(struct strings *findings, const struct record *record)
{
    const struct pool_figures *pool = &record->report.pool;
    double launches = count_of_kind(record, "launch"), requests = (double)pool->requests;
    bool is_on = !report_is_off(&record->report, "GPUSHIM_POOL");
    bool reuses = (double)pool->hits >= requests / 2 && pool->hits > 0;
    if (launches >= MANY_LAUNCHES && launches >= LAUNCHES_PER_REQUEST * requests && !reuses)
        strings_add(findings,
                    "This program has its own pool, or allocates up front: %s requests "
                    "for %s launches leave little to save.",
                    readable_count(pool->requests).text,
                    measure_text(MEASURE_COUNT, launches, false).text);
    else if (is_on && reuses)
        strings_add(findings, "The pool served %s of %s requests without the driver.",
                    readable_share(pool->hits, pool->requests).text,
                    readable_count(pool->requests).text);
    else if (is_on && requests >= MANY_REQUESTS)
        add_few_hits(findings, record);
    if (pool->failures > 0)
        strings_add(findings, "%s of the requests failed.", readable_count(pool->failures).text);
}

void findings_of_slowest(struct strings *findings, const struct record *record)
{
    const struct report_process *slowest = &record->report.process;
    uint64_t processes = record_processes(record);
    if (processes < 2)
        return;
    char *who =
        string_format("pid %d%s%s", slowest->pid, *slowest->host ? " on " : "", slowest->host);
    char *named =
        slowest->rank < 0 ? string_copy(who) : string_format("rank %d (%s)", slowest->rank, who);
    strings_add(findings, "The slowest of %s processes is %s: it ran for %s, against a mean of %s.",
                readable_count(processes).text, named, time_text((double)slowest->wall_ns).text,
                time_text((double)record_wall_ns(record) / (double)processes).text);
    free(named);
    free(who);
}

void findings_of_activity(struct strings *findings, const char *who, const struct record *record)
{
    const struct report *report = &record->report;
    const struct gpu_time *gpu = &report->activity.gpu;
    if (bound_of(report) != BOUND_UNKNOWN)
        strings_add(findings,
                    "%s is bound by %s: the GPU was busy for %s of the run, and %s of the time "
                    "from its first work to its last.",
                    who, bound_words(bound_of(report)),
                    readable_share(gpu->busy_ns, bound_available_ns(report)).text,
                    readable_share(gpu->busy_ns, gpu->span_ns).text);
    if (*coverage_caveat(gpu->coverage))
        strings_add(findings, "%s was not wholly measured (%s).", who,
                    coverage_caveat(gpu->coverage));
    if (gpu->lost_records > 0)
        strings_add(findings, "%s had GPU work that is left out as unfinished or dropped: %s.", who,
                    readable_count(gpu->lost_records).text);
    for (int section = 0; section < SECTION_COUNT; section++)
        if (section != SECTION_COPIES &&
            activity_has_overflowed(&report->activity.sections[section], section))
            strings_add(findings, "%s has more than %s %s; the rest share the row %s.", who,
                        readable_count(MOST_NAMES_IN_SECTION).text, section_words[section].key,
                        section_words[section].other);
}

void findings_of_record(struct strings *findings, const struct record *record)
{
    if (record_is_simulated(record))
        strings_add(findings, "This ran on " SIMULATED_WORDS);
    if (!record->report.complete)
        strings_add(findings, "This is a snapshot: the program was still running, or was killed.");
    if (record->report.process.reset_ns == 0)
        find_time(findings, record);
    find_pool(findings, record);
    findings_of_slowest(findings, record);
}

/* The call, start-up aside, whose total moved furthest in the given direction. */
static const struct compared_row *find_mover(const struct comparison *comparison, size_t side,
                                             double direction, double *amount)
{
    const struct compared_row *mover = NULL;
    *amount = 0;
    FOR_EACH(const struct compared_row, row, comparison->tables[TABLE_CALLS]) {
        struct change change = sample_change(&row->cells[0].metrics[METRIC_TOTAL],
                                             &row->cells[side].metrics[METRIC_TOTAL]);
        if (change.verdict != VERDICT_NOISE && strcmp(row->kind, "startup") != 0 &&
            change.amount * direction > *amount) {
            *amount = change.amount * direction;
            mover = row;
        }
    }
    return mover;
}

static void find_movers(struct strings *findings, const struct comparison *comparison, size_t side)
{
    double fall, rise;
    const struct compared_row *faller = find_mover(comparison, side, -1, &fall);
    const struct compared_row *riser = find_mover(comparison, side, 1, &rise);
    char **sentence = &findings->items[findings->count - 1];
    if (faller && fall >= NOTABLE_SHARE * rise)
        string_append(sentence, " %.60s fell most, by %s.", faller->name, time_text(fall).text);
    if (riser && rise >= NOTABLE_SHARE * fall)
        string_append(sentence, " %.60s rose most, by %s.", riser->name, time_text(rise).text);
}

void findings_of_comparison(struct strings *findings, const struct comparison *comparison)
{
    const struct sample *before = &comparison->sides[0].figures[FIGURE_WORK];
    for (size_t i = 1; i < comparison->side_count; i++) {
        const struct sample *after = &comparison->sides[i].figures[FIGURE_WORK];
        struct change change = sample_change(before, after);
        if (change.verdict == VERDICT_ABSENT)
            continue;
        const char *reading = change.verdict == VERDICT_UNTESTED ? ""
                              : change.verdict == VERDICT_NOISE  ? ", which is within the noise"
                              : change.amount < 0                ? ", and so is faster"
                                                                 : ", and so is slower";
        strings_add(findings, "Without start-up, %c took %s against A's %s%s.", side_letter(i),
                    time_text(sample_median(after)).text, time_text(sample_median(before)).text,
                    reading);
        find_movers(findings, comparison, i);
    }
}

void findings_write(struct text *out, struct screen screen, const char *label,
                    const struct strings *findings)
{
    if (findings->count > 0)
        text_add(out, "\n");
    for (size_t i = 0; i < findings->count; i++)
        terminal_prose(out, screen, i ? "" : label, LIST_LABEL_COLUMNS, findings->items[i]);
}
