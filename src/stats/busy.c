#include "stats/busy.h"

#include <stdlib.h>
#include <string.h>

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t greatest(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t length_of(const struct interval *intervals, size_t count)
{
    uint64_t length = 0;
    for (size_t i = 0; i < count; i++)
        length += intervals[i].end - intervals[i].start;
    return length;
}

static int by_start(const void *a, const void *b)
{
    uint64_t first = ((const struct interval *)a)->start;
    uint64_t second = ((const struct interval *)b)->start;
    return (first > second) - (first < second);
}

/* New intervals mostly come after the settled ones, which then need no sorting. */
static size_t first_disturbed(const struct busy *busy)
{
    uint64_t earliest = UINT64_MAX;
    for (size_t i = busy->settled; i < busy->count; i++)
        earliest = least(earliest, busy->recent[i].start);
    size_t first = busy->settled;
    while (first > 0 && busy->recent[first - 1].end >= earliest)
        first--;
    return first;
}

void busy_settle(struct busy *busy)
{
    if (busy->settled == busy->count)
        return;
    struct interval *recent = busy->recent;
    size_t first = first_disturbed(busy), last = first;
    busy->length -= length_of(recent + first, busy->settled - first);
    qsort(recent + first, busy->count - first, sizeof *recent, by_start);
    for (size_t i = first + 1; i < busy->count; i++) {
        if (recent[i].start <= recent[last].end)
            recent[last].end = greatest(recent[last].end, recent[i].end);
        else
            recent[++last] = recent[i];
    }
    busy->settled = busy->count = last + 1;
    busy->length += length_of(recent + first, busy->count - first);
}

/* The part of an interval that lies in a bin which it reaches. */
static uint64_t part_in_bin(const struct busy *busy, uint64_t bin, struct interval interval)
{
    uint64_t start = bin << busy->bin_shift, last = start + ((1ULL << busy->bin_shift) - 1);
    return least(interval.end - 1, last) + 1 - greatest(interval.start, start);
}

static uint64_t bin_of(const struct busy *busy, uint64_t time)
{
    return time >> busy->bin_shift;
}

static void add_to_bins(struct busy *busy, struct interval old)
{
    for (uint64_t bin = bin_of(busy, old.start); bin <= bin_of(busy, old.end - 1); bin++)
        busy->bins[bin] += part_in_bin(busy, bin, old);
}

static void widen_bins(struct busy *busy)
{
    for (size_t i = 0; i < BUSY_BINS; i++)
        busy->bins[i] = i < BUSY_BINS / 2 ? busy->bins[2 * i] + busy->bins[2 * i + 1] : 0;
    busy->bin_shift++;
}

static void move_horizon(struct busy *busy)
{
    size_t old = busy->count - BUSY_RECENT / 2;
    busy->horizon = busy->recent[old - 1].end;
    while (bin_of(busy, busy->horizon) >= BUSY_BINS)
        widen_bins(busy);
    for (size_t i = 0; i < old; i++)
        add_to_bins(busy, busy->recent[i]);
    busy->settled = busy->count -= old;
    memmove(busy->recent, busy->recent + old, busy->count * sizeof *busy->recent);
}

static void add_late(struct busy *busy, struct interval late)
{
    for (uint64_t bin = bin_of(busy, late.start); bin <= bin_of(busy, late.end - 1); bin++) {
        uint64_t width = part_in_bin(busy, bin, (struct interval){0, busy->horizon});
        unsigned __int128 idle = width - busy->bins[bin];
        uint64_t filled = (uint64_t)(idle * part_in_bin(busy, bin, late) / width);
        busy->bins[bin] += filled;
        busy->length += filled;
    }
}

void busy_add(struct busy *busy, uint64_t start, uint64_t end)
{
    if (end <= greatest(start, busy->origin))
        return;
    start = greatest(start, busy->origin) - busy->origin;
    end -= busy->origin;
    busy->extent.start = busy->extent.end ? least(busy->extent.start, start) : start;
    busy->extent.end = greatest(busy->extent.end, end);

    if (busy->count == BUSY_RECENT) {
        busy_settle(busy);
        if (busy->count > BUSY_RECENT / 2)
            move_horizon(busy);
    }
    if (start < busy->horizon)
        add_late(busy, (struct interval){start, least(end, busy->horizon)});
    if (end > busy->horizon)
        busy->recent[busy->count++] = (struct interval){greatest(start, busy->horizon), end};
}
