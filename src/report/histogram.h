/* A log-linear histogram of nanoseconds.
 *
 * Values below 128 have a bucket each; every later power of two is cut into 64 equal buckets, so
 * a bucket's middle is within 0.8% of anything in it. The bounds are the same in every process,
 * which makes merging exact. The last bucket also takes whatever exceeds 73 minutes.
 *
 * All zeros is the empty histogram. Otherwise `count` is the sum of the buckets, and only those
 * from `min_ns` to `max_ns` are in use.
 */
#ifndef GPUSHIM_REPORT_HISTOGRAM_H
#define GPUSHIM_REPORT_HISTOGRAM_H

#include "base/compiler.h"

#include <stddef.h>
#include <stdint.h>

#define HISTOGRAM_STEP_BITS 6
#define HISTOGRAM_RANGE_BITS 42
#define HISTOGRAM_TOP_NS ((1ULL << HISTOGRAM_RANGE_BITS) - 1)
#define HISTOGRAM_BUCKETS ((HISTOGRAM_RANGE_BITS - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS)

struct histogram {
    uint64_t count;
    uint64_t total_ns;
    uint64_t min_ns;
    uint64_t max_ns;
    unsigned __int128 squares; /* the sum of each sample's square */
    uint64_t buckets[HISTOGRAM_BUCKETS];
};

/* For values up to HISTOGRAM_TOP_NS. */
ALWAYS_INLINE size_t histogram_bucket_in_range(uint64_t ns)
{
    size_t top_bit = 63 ^ (size_t)__builtin_clzll(ns | 1U << HISTOGRAM_STEP_BITS);
    size_t shift = top_bit - HISTOGRAM_STEP_BITS;
    return (shift << HISTOGRAM_STEP_BITS) + (ns >> shift);
}

ALWAYS_INLINE size_t histogram_bucket(uint64_t ns)
{
    return histogram_bucket_in_range(ns < HISTOGRAM_TOP_NS ? ns : HISTOGRAM_TOP_NS);
}

/* The least and the greatest value of a bucket. */
uint64_t histogram_bucket_low(size_t bucket);
uint64_t histogram_bucket_high(size_t bucket);

/* What stands for a bucket's samples: its middle, kept within the histogram's extremes. */
uint64_t histogram_bucket_value(const struct histogram *histogram, size_t bucket);

uint64_t histogram_mean(const struct histogram *histogram);
uint64_t histogram_deviation(const struct histogram *histogram); /* of a sample: over n - 1 */

/* The least value that at least `per_mille` thousandths of the samples do not exceed. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned per_mille);

#endif
