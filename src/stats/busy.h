/* The length of a union of intervals that arrive in any order, in bounded memory.
 *
 * The latest BUSY_RECENT / 2 disjoint intervals, at least, are kept as they are. Older ones lie
 * before the horizon, and are kept only as the busy time in each of BUSY_BINS equal bins. So the
 * length is exact, unless an interval arrives that late. It is then taken to fill the idle part of
 * a bin in proportion, which is still exact for the bins that it covers.
 */
#ifndef GPUSHIM_STATS_BUSY_H
#define GPUSHIM_STATS_BUSY_H

#include <stddef.h>
#include <stdint.h>

#define BUSY_RECENT 131072
#define BUSY_BINS 4096

struct interval {
    uint64_t start;
    uint64_t end;
};

/* Starts as all zeros but for `origin`. */
struct busy {
    uint64_t origin; /* what lies before it is left out; the times below count from it */
    uint64_t length; /* up to date after busy_settle() */
    struct interval extent;

    uint64_t horizon;
    unsigned bin_shift;
    uint64_t bins[BUSY_BINS];

    size_t settled; /* this many of `recent` are in order and disjoint */
    size_t count;
    struct interval recent[BUSY_RECENT];
};

void busy_add(struct busy *busy, uint64_t start, uint64_t end);
void busy_settle(struct busy *busy);

#endif
