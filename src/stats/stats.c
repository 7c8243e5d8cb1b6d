#include "stats/stats.h"

#include "base/log.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

THREAD_LOCAL struct recorder stats_recorder;

static _Atomic(struct shard *) shards;
static pthread_key_t thread_end_key;
static bool have_thread_end_key;

#define ROW_ENTRY(id, name, kind) {name, kind},
static const struct {
    const char *name;
    enum row_kind kind;
} rows[ROW_COUNT] = {ROWS(ROW_ENTRY)};

/* Only its owner may clear a shard, so a reset notes the sums, and readers take them off. There are
 * two sets because the last report does not wait for a reset. */
static struct histogram baselines[2][ROW_COUNT];
static _Atomic(const struct histogram *) baseline;

const char *stats_row_name(enum row row)
{
    return rows[row].name;
}

enum row_kind stats_row_kind(enum row row)
{
    return rows[row].kind;
}

static struct shard *create_shard(void)
{
    struct shard *shard =
        mmap(NULL, sizeof *shard, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (shard == MAP_FAILED) {
        static atomic_bool warned;
        if (!atomic_exchange(&warned, true))
            log_warn("no host memory for a thread's histograms; some calls are not counted");
        return NULL;
    }
    /* Neighbouring shards form one mapping, which a huge page would make wholly resident. */
    madvise(shard, sizeof *shard, MADV_NOHUGEPAGE);
    for (int row = 0; row < ROW_COUNT; row++)
        POKE(shard->totals[row].min_ns, UINT64_MAX);
    atomic_store(&shard->owned, true);
    shard->next = atomic_load(&shards);
    while (!atomic_compare_exchange_weak(&shards, &shard->next, shard))
        continue;
    return shard;
}

static struct shard *claim_shard(void)
{
    for (struct shard *shard = atomic_load(&shards); shard; shard = shard->next)
        if (!atomic_load(&shard->owned) && !atomic_exchange(&shard->owned, true))
            return shard;
    return create_shard();
}

static void on_thread_end(void *shard)
{
    stats_recorder = (struct recorder){.totals = stats_recorder.totals, .thread_is_ending = true};
    atomic_store(&((struct shard *)shard)->owned, false);
}

void stats_total_into(struct row_total *totals)
{
    stats_recorder.totals = totals;
    atomic_signal_fence(memory_order_release);
    stats_recorder.tick_limit =
        stats_recorder.shard && !totals ? UINT64_MAX / tick_source.scale : 0;
}

/* A thread keeps a shard only if it is sure to give it back. Any other borrows one per sample. */
static void try_to_keep(struct shard *shard)
{
    if (stats_recorder.thread_is_ending || !have_thread_end_key ||
        pthread_setspecific(thread_end_key, shard) != 0)
        return;
    stats_recorder.shard = shard;
    stats_total_into(stats_recorder.totals);
}

void stats_record_slowly(enum row row, uint64_t ticks)
{
    struct shard *shard = stats_recorder.shard;
    if (!shard) {
        int saved_errno = errno;
        shard = claim_shard();
        if (shard)
            try_to_keep(shard);
        errno = saved_errno;
    }
    if (!shard)
        return;

    uint64_t ns = clock_ticks_to_ns(ticks);
    if (stats_recorder.totals) {
        stats_recorder.totals[row].count++;
        stats_recorder.totals[row].ns += ns;
    }
    shard_record(shard, row, histogram_bucket(ns), ns);
    shard_add(&shard->squares_high[row], (uint64_t)((unsigned __int128)ns * ns >> 64));
    if (shard != stats_recorder.shard)
        atomic_store(&shard->owned, false);
}

void stats_init(void)
{
    if (!have_thread_end_key)
        have_thread_end_key = pthread_key_create(&thread_end_key, on_thread_end) == 0;
}

void stats_after_fork(void)
{
    atomic_store(&baseline, NULL);
    if (stats_recorder.shard)
        pthread_setspecific(thread_end_key, NULL);
    stats_recorder = (struct recorder){.totals = stats_recorder.totals};
    for (struct shard *shard = atomic_exchange(&shards, NULL), *next; shard; shard = next) {
        next = shard->next;
        munmap(shard, sizeof *shard);
    }
}

/* Samples of 0 ns, which the launch lock's row may consist of, add nothing to the total. */
static bool has_ever_recorded(const struct shard *shard, enum row row)
{
    return PEEK(shard->totals[row].total_ns) || atomic_load(&shard->buckets[row][0]) ||
           atomic_load(&shard->buckets_high[row][0]);
}

/* After a reset the extremes no longer say which buckets are in use. */
static void add_shard(const struct shard *shard, enum row row, bool was_reset,
                      struct histogram *sum)
{
    const struct shard_totals *totals = &shard->totals[row];
    uint64_t min_ns = PEEK(totals->min_ns), max_ns = PEEK(totals->max_ns);
    if (min_ns > max_ns && !(was_reset && has_ever_recorded(shard, row)))
        return;
    if (min_ns < sum->min_ns)
        sum->min_ns = min_ns;
    if (max_ns > sum->max_ns)
        sum->max_ns = max_ns;
    sum->total_ns += PEEK(totals->total_ns);
    sum->squares +=
        (unsigned __int128)PEEK(shard->squares_high[row]) << 64 | PEEK(totals->squares_low);
    size_t last = was_reset ? HISTOGRAM_BUCKETS - 1 : histogram_bucket(max_ns);
    for (size_t i = was_reset ? 0 : histogram_bucket(min_ns); i <= last; i++) {
        uint64_t count = (uint64_t)atomic_load(&shard->buckets_high[row][i]) << 32 |
                         atomic_load(&shard->buckets[row][i]);
        sum->buckets[i] += count;
        sum->count += count;
    }
}

static void add_shards(enum row row, bool was_reset, struct histogram *sum)
{
    memset(sum, 0, sizeof *sum);
    sum->min_ns = UINT64_MAX;
    for (const struct shard *shard = atomic_load(&shards); shard; shard = shard->next)
        add_shard(shard, row, was_reset, sum);
    if (sum->count == 0)
        sum->min_ns = 0;
}

#define TAKE_OFF(figure, amount) ((figure) -= (amount) < (figure) ? (amount) : (figure))

/* A sample that raced with the reset may be in the extremes but not the buckets, or the reverse. */
static void take_off(struct histogram *sum, const struct histogram *earlier)
{
    size_t first = 0, last = 0;
    sum->count = 0;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        if (TAKE_OFF(sum->buckets[i], earlier->buckets[i]) == 0)
            continue;
        first = sum->count ? first : i;
        last = i;
        sum->count += sum->buckets[i];
    }
    TAKE_OFF(sum->total_ns, earlier->total_ns);
    TAKE_OFF(sum->squares, earlier->squares);
    if (histogram_bucket(sum->min_ns) != first)
        sum->min_ns = histogram_bucket_low(first);
    if (histogram_bucket(sum->max_ns) != last || sum->max_ns < sum->min_ns)
        sum->max_ns = histogram_bucket_high(last);
}

void stats_read(enum row row, struct histogram *sum)
{
    const struct histogram *earlier =
        rows[row].kind == KIND_STARTUP ? NULL : atomic_load(&baseline);
    add_shards(row, earlier != NULL, sum);
    if (earlier)
        take_off(sum, &earlier[row]);
}

void stats_reset(void)
{
    struct histogram *next = baselines[atomic_load(&baseline) == baselines[0]];
    for (int row = 0; row < ROW_COUNT; row++) {
        if (rows[row].kind == KIND_STARTUP)
            continue;
        for (struct shard *shard = atomic_load(&shards); shard; shard = shard->next) {
            POKE(shard->totals[row].min_ns, UINT64_MAX);
            POKE(shard->totals[row].max_ns, 0);
        }
        add_shards(row, true, &next[row]);
    }
    atomic_store(&baseline, next);
}
