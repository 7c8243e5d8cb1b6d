#include "cli/input/record.h"

#include "base/settings.h"
#include "stats/rows.h"

#include <string.h>

#define MOST_CARDS 64
#define SIMULATED_CARD "Simulated device"

static void free_process(struct report_process *process)
{
    free((char *)process->host);
    free((char *)process->job);
    free((char *)process->command);
}

static void free_row(struct record_row *row)
{
    free(row->name);
    free(row->kind);
    free(row);
}

static void free_setting(struct record_setting *setting)
{
    free(setting->name);
    free(setting->value);
    free(setting);
}

void record_free(struct record *record)
{
    free_process(&record->report.process);
    RELEASE_EACH(record->calls, free_row);
    sections_free(&record->sections);
    sites_free(&record->sites);
    RELEASE_EACH(record->settings, free_setting);
    strings_free(&record->cards);
    free((void *)record->report.calls);
    free((void *)record->report.settings);
    *record = (struct record){0};
}

void record_set_process(struct record *record, const struct report_process *process)
{
    struct report_process *own = &record->report.process;
    free_process(own);
    *own = *process;
    own->host = string_copy(process->host);
    own->job = string_copy(process->job);
    own->command = string_copy(process->command);
}

void record_add_card(struct record *record, const char *name)
{
    for (size_t i = 0; i < record->cards.count; i++)
        if (strcmp(record->cards.items[i], name) == 0)
            return;
    if (record->cards.count < MOST_CARDS)
        strings_add(&record->cards, "%s", name);
}

static struct record_setting *find_setting(const struct record *record, const char *name)
{
    struct record_setting *setting;
    HASH_FIND_STR(record->settings, name, setting);
    return setting;
}

void record_add_setting(struct record *record, const char *name, const char *value)
{
    struct record_setting *setting = find_setting(record, name);
    if (!setting) {
        setting = memory_zeroed(1, sizeof *setting);
        setting->name = string_copy(name);
        setting->value = string_copy(value);
        HASH_ADD_STR(record->settings, name, setting);
    } else if (strcmp(setting->value, value) != 0) {
        free(setting->value);
        setting->value = string_copy(RECORD_MIXED);
    }
}

const char *record_setting(const struct record *record, const char *name)
{
    const struct record_setting *setting = find_setting(record, name);
    return setting ? setting->value : NULL;
}

struct record_row *rows_find(struct record_row *rows, const char *name)
{
    struct record_row *row;
    HASH_FIND_STR(rows, name, row);
    return row;
}

struct record_row *rows_get(struct record_row **rows, const char *name, const char *kind)
{
    struct record_row *row = rows_find(*rows, name);
    if (row)
        return row;
    row = memory_zeroed(1, sizeof *row);
    row->name = string_copy(name);
    row->kind = string_copy(kind);
    HASH_ADD_STR(*rows, name, row);
    return row;
}

#define NAME_AND_KIND(id, name, kind) {name, kind},

const char *rows_known_kind(const char *name)
{
    static const struct {
        const char *name;
        enum row_kind kind;
    } known[] = {ROWS(NAME_AND_KIND)};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(known[i].name, name) == 0)
            return row_kind_name(known[i].kind);
    return NULL;
}

static bool add_to(uint64_t *sum, uint64_t part)
{
    *sum += part;
    return *sum <= INT64_MAX;
}

bool rows_add_histogram(struct histogram *sum, const struct histogram *part)
{
    if (sum->count == 0 || part->min_ns < sum->min_ns)
        sum->min_ns = part->min_ns;
    if (part->max_ns > sum->max_ns)
        sum->max_ns = part->max_ns;
    for (size_t i = histogram_bucket(part->min_ns); i <= histogram_bucket(part->max_ns); i++)
        sum->buckets[i] += part->buckets[i];
    return add_to(&sum->count, part->count) && add_to(&sum->total_ns, part->total_ns) &&
           !__builtin_add_overflow(sum->squares, part->squares, &sum->squares);
}

static bool add_rows(struct record_row **sum, const struct record_row *part)
{
    FOR_EACH(const struct record_row, row, part)
        if (!rows_add_histogram(&rows_get(sum, row->name, row->kind)->histogram, &row->histogram))
            return false;
    return true;
}

#define ADD_SCALAR(name, words) fits &= add_to(&sum->name, part->name);

static bool add_pool(struct pool_figures *sum, const struct pool_figures *part)
{
    bool fits = true;
    POOL_SCALARS(ADD_SCALAR)
    for (size_t i = 0; i < REUSE_KIND_COUNT; i++)
        fits &= add_to(&sum->reuse[i], part->reuse[i]);
    for (size_t i = 0; i < FORWARD_REASON_COUNT; i++)
        fits &= add_to(&sum->forwarded[i], part->forwarded[i]);
    return fits;
}

/* Ties are broken, so that a sum does not depend on the order of its parts. */
static bool is_slower(const struct report_process *a, const struct report_process *b)
{
    if (a->wall_ns != b->wall_ns)
        return a->wall_ns > b->wall_ns;
    return a->rank != b->rank ? a->rank < b->rank : a->pid < b->pid;
}

static void add_identity(struct record *sum, const struct record *part)
{
    struct report *into = &sum->report;
    const struct report *from = &part->report;
    bool is_first = sum->parts == 0;
    if (!is_first) {
        sum->mixed_commands |= strcmp(into->process.command, from->process.command) != 0;
        sum->mixed_ranks |= into->process.rank != from->process.rank;
        sum->mixed_drivers |= into->driver_version && from->driver_version &&
                              into->driver_version != from->driver_version;
    }
    if (is_first || is_slower(&from->process, &into->process))
        record_set_process(sum, &from->process);
    if (from->driver_version > into->driver_version)
        into->driver_version = from->driver_version;
    into->complete = from->complete && (is_first || into->complete);
    for (size_t i = 0; i < part->cards.count; i++)
        record_add_card(sum, part->cards.items[i]);
    FOR_EACH(const struct record_setting, setting, part->settings)
        record_add_setting(sum, setting->name, setting->value);
}

bool record_add(struct record *sum, const struct record *part)
{
    struct report_merged merged = {sum->parts ? record_processes(sum) : 0, record_wall_ns(sum)};
    bool fits = add_to(&merged.processes, record_processes(part)) &&
                add_to(&merged.total_wall_ns, record_wall_ns(part));
    fits &= sections_add_gpu_time(&sum->report.activity.gpu, &part->report.activity.gpu,
                                  sum->parts == 0);
    add_identity(sum, part);
    if (merged.processes > 1)
        sum->report.merged = merged;
    sum->parts++;
    return fits && add_pool(&sum->report.pool, &part->report.pool) &&
           add_rows(&sum->calls, part->calls) && sections_add(&sum->sections, &part->sections) &&
           sites_add(&sum->sites, &part->sites);
}

static int by_total(const struct record_row *a, const struct record_row *b)
{
    if (a->histogram.total_ns != b->histogram.total_ns)
        return a->histogram.total_ns > b->histogram.total_ns ? -1 : 1;
    return strcmp(a->name, b->name);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static size_t place_of(const struct record_setting *setting)
{
    const struct setting *known = setting_named(setting->name);
    return known ? (size_t)(known - setting_table) : SETTING_COUNT;
}

static int as_in_the_manual(const struct record_setting *a, const struct record_setting *b)
{
    int order = (int)place_of(a) - (int)place_of(b);
    return order ? order : strcmp(a->name, b->name);
}

void record_seal(struct record *record)
{
    struct report *report = &record->report;
    HASH_SORT(record->calls, by_total);
    struct report_call *calls =
        memory_resize((void *)report->calls, HASH_COUNT(record->calls), sizeof *calls);
    report->calls = calls;
    report->call_count = 0;
    FOR_EACH(const struct record_row, row, record->calls)
        calls[report->call_count++] = (struct report_call){row->name, row->kind, &row->histogram};

    sections_seal(&record->sections, &report->activity);
    sites_seal(&record->sites, &report->sites);

    HASH_SORT(record->settings, as_in_the_manual);
    struct report_setting *listed =
        memory_resize((void *)report->settings, HASH_COUNT(record->settings), sizeof *listed);
    report->settings = listed;
    report->setting_count = 0;
    FOR_EACH(const struct record_setting, setting, record->settings)
        listed[report->setting_count++] = (struct report_setting){setting->name, setting->value};

    if (record->cards.count > 1)
        qsort(record->cards.items, record->cards.count, sizeof(char *), by_text);
    report->cards = (const char *const *)record->cards.items;
    report->card_count = record->cards.count;
}

bool record_is_simulated(const struct record *record)
{
    for (size_t i = 0; i < record->cards.count; i++)
        if (strncmp(record->cards.items[i], SIMULATED_CARD, strlen(SIMULATED_CARD)) == 0)
            return true;
    return false;
}

uint64_t record_processes(const struct record *record)
{
    return record->report.merged.processes ? record->report.merged.processes : 1;
}

uint64_t record_wall_ns(const struct record *record)
{
    const struct report *report = &record->report;
    return report->merged.processes ? report->merged.total_wall_ns : report->process.wall_ns;
}

double record_kind_ns(const struct record *record, const char *kind)
{
    double ns = 0;
    FOR_EACH(const struct record_row, row, record->calls)
        if (strcmp(row->kind, kind) == 0)
            ns += (double)row->histogram.total_ns;
    return ns;
}

double record_work_ns(const struct record *record)
{
    double ns = (double)record_wall_ns(record) - record_kind_ns(record, "startup");
    return ns > 0 ? ns / (double)record_processes(record) : 0;
}
