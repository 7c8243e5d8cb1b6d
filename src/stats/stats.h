/* Records how long calls take.
 *
 * A shard holds one histogram per row. One thread at a time owns it and is its only writer, so
 * recording needs no lock and no atomic read-modify-write; readers add up all the shards at any
 * time. A shard is never freed or cleared: when its thread ends, the next new thread carries on
 * in it. Its pages cost memory only once a sample lands in them.
 */
#ifndef GPUSHIM_STATS_STATS_H
#define GPUSHIM_STATS_STATS_H

#include "base/clock.h"
#include "base/lock.h"
#include "report/histogram.h"
#include "stats/rows.h"

#include <stdatomic.h>

struct shard_totals {
    _Atomic uint64_t total_ns;
    _Atomic uint64_t min_ns; /* above max_ns while the row is empty */
    _Atomic uint64_t max_ns;
    _Atomic uint64_t squares_low;
};

struct shard {
    struct shard_totals totals[ROW_COUNT];
    _Atomic uint64_t squares_high[ROW_COUNT];
    struct shard *next;
    atomic_bool owned;
    /* A count is split so that the half which is hardly ever written takes no memory. */
    _Atomic uint32_t buckets[ROW_COUNT][HISTOGRAM_BUCKETS];
    _Atomic uint32_t buckets_high[ROW_COUNT][HISTOGRAM_BUCKETS];
};

struct recorder {
    /* Fewer ticks than this are under 2^32 ns, so 64 bits hold their product and square. It is 0
     * while the thread has no shard, or has `totals`: one comparison finds every unusual case. */
    uint64_t tick_limit;
    struct shard *shard;
    struct row_total *totals;
    bool thread_is_ending;
};

extern HIDDEN THREAD_LOCAL struct recorder stats_recorder;

/* After clock_init(), and before the first sample. */
void stats_init(void);

/* In a forked child: forgets every sample. */
void stats_after_fork(void);

/* Adds up a row over all threads, past and present. Safe in a signal handler. A sample that is
 * being recorded meanwhile may show in only some of the figures. */
void stats_read(enum row row, struct histogram *sum);

/* From now on, a row is read without the samples that it has so far; those of start-up stay. Any
 * thread may be recording, but only one may reset, and only the last report may be reading. */
void stats_reset(void);

const char *stats_row_name(enum row row);
enum row_kind stats_row_kind(enum row row);

/* Also adds this thread's samples to totals[row], until it is called with NULL. At any time. */
void stats_total_into(struct row_total *totals);

__attribute__((cold)) void stats_record_slowly(enum row row, uint64_t ticks);

/* Adding to a counter, and learning whether it wrapped. Compilers spend three instructions on the
 * portable form, where x86 needs one; but ThreadSanitizer sees only the portable form. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define DEFINE_ADD(name, type)                                                              \
    ALWAYS_INLINE bool name(_Atomic(type) *counter, type amount)                            \
    {                                                                                       \
        bool wrapped;                                                                       \
        __asm__("add%z0 %2, %0" : "+m"(*(type *)counter), "=@ccc"(wrapped) : "er"(amount)); \
        return wrapped;                                                                     \
    }
#else
#define DEFINE_ADD(name, type)                                   \
    ALWAYS_INLINE bool name(_Atomic(type) *counter, type amount) \
    {                                                            \
        type sum = PEEK(*counter) + amount;                      \
        POKE(*counter, sum);                                     \
        return sum < amount;                                     \
    }
#endif

DEFINE_ADD(shard_add, uint64_t)
DEFINE_ADD(shard_add_half, uint32_t)
#undef DEFINE_ADD

/* Records all but the upper 64 bits of the sample's square. */
ALWAYS_INLINE void shard_record(struct shard *shard, enum row row, size_t bucket, uint64_t ns)
{
    struct shard_totals *totals = &shard->totals[row];
    if (UNLIKELY(shard_add_half(&shard->buckets[row][bucket], 1)))
        shard_add_half(&shard->buckets_high[row][bucket], 1);
    shard_add(&totals->total_ns, ns);
    if (UNLIKELY(ns < PEEK(totals->min_ns)))
        POKE(totals->min_ns, ns);
    if (UNLIKELY(ns > PEEK(totals->max_ns)))
        POKE(totals->max_ns, ns);
    if (UNLIKELY(shard_add(&totals->squares_low, ns * ns)))
        shard_add(&shard->squares_high[row], 1);
}

/* `ticks` is the difference of two clock_ticks() readings. */
ALWAYS_INLINE void stats_record(enum row row, uint64_t ticks)
{
    if (UNLIKELY(ticks >= stats_recorder.tick_limit)) {
        stats_record_slowly(row, ticks);
        return;
    }
    uint64_t ns = ticks * tick_source.scale >> CLOCK_SCALE_BITS;
    shard_record(stats_recorder.shard, row, histogram_bucket_in_range(ns), ns);
}

#endif
