#include "stats/roster.h"

#include "base/hash.h"
#include "base/lock.h"
#include "stats/busy.h"
#include "stats/stats.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DEVICES 64
#define MOST_KEPT_STRINGS (10 * MOST_NAMES_IN_SECTION)

struct entry {
    struct activity_row *row;
    UT_hash_handle hh;
    char name[];
};

struct listed_row {
    struct activity_row row;
    const struct listed_row *older;
};

struct table {
    struct entry *names;
    _Atomic(const struct listed_row *) newest;
    struct activity_row other;
};

static struct roster {
    struct roster *parents; /* keeps what a fork left behind from passing for a leak */
    struct lock lock;
    struct table tables[SECTION_COUNT];
    struct entry *symbols;
    struct entry *kept;
    uint64_t origin_ns;
    struct busy *busy[MOST_DEVICES];
    atomic_int coverage;
    atomic_bool flushed;
    GPU_TIME_SCALARS(ATOMIC_FIELD)
} roster;

static atomic_bool is_open;

static void start_afresh(void)
{
    memset(&roster, 0, sizeof roster);
    for (int section = 0; section < SECTION_COUNT; section++)
        roster.tables[section].other.name = section_words[section].other;
}

static void after_fork(void)
{
    struct roster *parents = malloc(sizeof roster);
    if (parents)
        memcpy(parents, &roster, sizeof roster);
    start_afresh();
    roster.parents = parents;
}

static void open_once(void)
{
    start_afresh();
    pthread_atfork(NULL, NULL, after_fork);
    atomic_store(&is_open, true);
}

void roster_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_once);
}

/* Hashed outside the lock, since a C++ kernel's name can run to kilobytes. */
struct key {
    const char *name;
    size_t length;
    unsigned hash;
};

static struct key key_of(const char *name)
{
    struct key key = {name, strlen(name), 0};
    HASH_VALUE(name, key.length, key.hash);
    return key;
}

static struct entry *find(struct entry *entries, struct key key)
{
    struct entry *entry;
    HASH_FIND_BYHASHVALUE(hh, entries, key.name, key.length, key.hash, entry);
    return entry;
}

/* NULL if the name is new, and there is no room for it. */
static struct entry *find_or_add(struct entry **entries, struct key key, size_t most)
{
    struct entry *entry = find(*entries, key);
    if (entry || HASH_COUNT(*entries) >= most)
        return entry;
    entry = calloc(1, sizeof *entry + key.length + 1);
    if (!entry)
        return NULL;
    memcpy(entry->name, key.name, key.length);
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, *entries, entry->name, key.length, key.hash, entry);
    if (entry->hh.tbl)
        return entry;
    free(entry);
    return NULL;
}

static struct activity_row *add_row(struct table *table, const char *name)
{
    struct listed_row *listed = calloc(1, sizeof *listed);
    if (!listed)
        return &table->other;
    listed->row.name = name;
    listed->older = PEEK(table->newest);
    atomic_store(&table->newest, listed);
    return &listed->row;
}

struct activity_row *roster_row(enum section section, const char *name)
{
    struct table *table = &roster.tables[section];
    if (strcmp(name, table->other.name) == 0)
        return &table->other;
    struct key key = key_of(name);
    lock_acquire(&roster.lock);
    struct entry *entry = find_or_add(&table->names, key, MOST_NAMES_IN_SECTION);
    if (entry && !entry->row)
        entry->row = add_row(table, entry->name);
    struct activity_row *row = entry ? entry->row : &table->other;
    lock_release(&roster.lock);
    return row;
}

struct activity_row *roster_kernel(const char *symbol, demangler *demangle)
{
    struct key key = key_of(symbol);
    lock_acquire(&roster.lock);
    struct entry *entry = find_or_add(&roster.symbols, key, MOST_NAMES_IN_SECTION);
    struct activity_row *row = entry ? entry->row : &roster.tables[SECTION_KERNELS].other;
    lock_release(&roster.lock);
    if (row || !entry)
        return row;

    char *name = demangle(symbol);
    row = roster_row(SECTION_KERNELS, name ? name : symbol);
    free(name);
    lock_acquire(&roster.lock);
    entry->row = row;
    lock_release(&roster.lock);
    return row;
}

const char *roster_keep(const char *string)
{
    struct key key = key_of(string);
    lock_acquire(&roster.lock);
    const struct entry *entry = find_or_add(&roster.kept, key, MOST_KEPT_STRINGS);
    lock_release(&roster.lock);
    return entry ? entry->name : section_words[SECTION_RANGES].other;
}

void roster_add_launch(struct activity_row *kernel, uint64_t ns)
{
    lock_acquire(&roster.lock);
    sparse_record(&kernel->launch, ns);
    lock_release(&roster.lock);
}

void roster_add_range(struct activity_row *range, uint64_t ns, const struct row_total *calls)
{
    lock_acquire(&roster.lock);
    for (int row = 0; row < ROW_COUNT; row++) {
        struct inner_call *call =
            calls[row].count ? activity_inner_call(range, stats_row_name(row)) : NULL;
        if (!call)
            continue;
        BUMP(call->count, calls[row].count);
        BUMP(call->total_ns, calls[row].ns);
    }
    sparse_record(&range->time, ns);
    lock_release(&roster.lock);
}

void roster_set_origin(uint64_t origin_ns)
{
    lock_acquire(&roster.lock);
    roster.origin_ns = origin_ns;
    lock_release(&roster.lock);
}

static struct busy *busy_of(uint32_t device)
{
    if (device >= MOST_DEVICES)
        return NULL;
    if (!roster.busy[device] && (roster.busy[device] = calloc(1, sizeof(struct busy))))
        roster.busy[device]->origin = roster.origin_ns;
    return roster.busy[device];
}

void roster_add_work(struct activity_row *row, struct gpu_work work)
{
    lock_acquire(&roster.lock);
    struct busy *busy = busy_of(work.device);
    if (busy && sparse_record(&row->time, work.end_ns - work.start_ns)) {
        BUMP(row->bytes, work.bytes);
        busy_add(busy, work.start_ns, work.end_ns);
    } else {
        atomic_fetch_add(&roster.lost_records, 1);
    }
    lock_release(&roster.lock);
}

void roster_add_lost(uint64_t records)
{
    atomic_fetch_add(&roster.lost_records, records);
}

void roster_settle(void)
{
    struct gpu_time sum = {0};
    lock_acquire(&roster.lock);
    for (size_t i = 0; i < MOST_DEVICES; i++) {
        struct busy *busy = roster.busy[i];
        if (!busy)
            continue;
        busy_settle(busy);
        sum.devices++;
        sum.busy_ns += busy->length;
        sum.span_ns += busy->extent.end - busy->extent.start;
    }
    POKE(roster.devices, sum.devices);
    POKE(roster.span_ns, sum.span_ns);
    POKE(roster.busy_ns, sum.busy_ns);
    lock_release(&roster.lock);
}

void roster_set_coverage(enum coverage coverage, bool flushed)
{
    atomic_store(&roster.coverage, coverage);
    atomic_store(&roster.flushed, flushed);
}

static struct report_section read_table(const struct table *table, struct ranked_row *rows)
{
    size_t count = 0;
    for (const struct listed_row *row = atomic_load(&table->newest); row; row = row->older)
        rows[count++].row = &row->row;
    rows[count++].row = &table->other;
    return (struct report_section){rows, activity_rank(rows, count)};
}

#define READ_FIELD(name) activity.gpu.name = PEEK(roster.name);

struct report_activity roster_read(struct roster_view *view, bool complete)
{
    struct report_activity activity = {0};
    if (!atomic_load(&is_open) || atomic_load(&roster.coverage) == COVERAGE_OFF)
        return activity;
    activity.scratch = view->scratch;
    activity.gpu.coverage = atomic_load(&roster.coverage);
    if (activity.gpu.coverage == COVERAGE_FULL && complete && !atomic_load(&roster.flushed))
        activity.gpu.coverage = COVERAGE_CUT_SHORT;
    GPU_TIME_SCALARS(READ_FIELD)
    for (int section = 0; section < SECTION_COUNT; section++)
        activity.sections[section] = read_table(&roster.tables[section], view->rows[section]);
    return activity;
}
