#include "report/histogram.h"

uint64_t histogram_bucket_low(size_t bucket)
{
    size_t octave = bucket >> HISTOGRAM_STEP_BITS;
    size_t shift = octave > 0 ? octave - 1 : 0;
    return (uint64_t)(bucket - (shift << HISTOGRAM_STEP_BITS)) << shift;
}

uint64_t histogram_bucket_high(size_t bucket)
{
    return histogram_bucket_low(bucket + 1) - 1;
}

uint64_t histogram_bucket_value(const struct histogram *histogram, size_t bucket)
{
    uint64_t middle = (histogram_bucket_low(bucket) + histogram_bucket_high(bucket) + 1) / 2;
    if (middle < histogram->min_ns)
        return histogram->min_ns;
    return middle > histogram->max_ns ? histogram->max_ns : middle;
}

uint64_t histogram_mean(const struct histogram *histogram)
{
    if (histogram->count == 0)
        return 0;
    return (histogram->total_ns + histogram->count / 2) / histogram->count;
}

static uint64_t square_root(unsigned __int128 square)
{
    uint64_t root = 0;
    for (uint64_t bit = 1ULL << 63; bit; bit >>= 1)
        if ((unsigned __int128)(root | bit) * (root | bit) <= square)
            root |= bit;
    return root;
}

uint64_t histogram_deviation(const struct histogram *histogram)
{
    if (histogram->count < 2)
        return 0;
    unsigned __int128 total = histogram->total_ns;
    unsigned __int128 from_mean = total * total / histogram->count;
    /* In a snapshot, the total may hold a sample whose square is still to come. */
    if (histogram->squares < from_mean)
        return 0;
    return square_root((histogram->squares - from_mean) / (histogram->count - 1));
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned per_mille)
{
    uint64_t rank = (uint64_t)(((unsigned __int128)histogram->count * per_mille + 999) / 1000);
    if (rank <= 1)
        return histogram->min_ns;
    if (rank >= histogram->count)
        return histogram->max_ns;
    uint64_t seen = 0;
    for (size_t i = histogram_bucket(histogram->min_ns); i < HISTOGRAM_BUCKETS; i++) {
        seen += histogram->buckets[i];
        if (seen >= rank)
            return histogram_bucket_value(histogram, i);
    }
    return histogram->max_ns;
}
