/* A histogram that takes memory only for the powers of two in which it has samples.
 *
 * It has the buckets of histogram.h, and is expanded into one of those to be read. All zeros is the
 * empty one. One thread at a time may add, while any number read, even from a signal handler: what
 * is being added meanwhile may then show in only some of the figures.
 */
#ifndef GPUSHIM_REPORT_SPARSE_H
#define GPUSHIM_REPORT_SPARSE_H

#include "report/histogram.h"

#include <stdatomic.h>
#include <stdbool.h>

#define SPARSE_PAGE_BUCKETS (1U << HISTOGRAM_STEP_BITS)
#define SPARSE_PAGES (HISTOGRAM_BUCKETS / SPARSE_PAGE_BUCKETS)

struct sparse_page {
    _Atomic uint64_t buckets[SPARSE_PAGE_BUCKETS];
};

struct sparse {
    _Atomic uint64_t count;
    _Atomic uint64_t total_ns;
    _Atomic uint64_t min_ns;
    _Atomic uint64_t max_ns;
    _Atomic uint64_t squares_low;
    _Atomic uint64_t squares_high;
    _Atomic(struct sparse_page *) pages[SPARSE_PAGES];
};

/* These return false, having added nothing, if there is no memory. */
bool sparse_record(struct sparse *sparse, uint64_t ns);
bool sparse_add(struct sparse *sparse, const struct histogram *part);

unsigned __int128 sparse_squares(const struct sparse *sparse);

/* `into` holds a histogram, which may be the empty one, and is returned. */
const struct histogram *sparse_expand(const struct sparse *sparse, struct histogram *into);

void sparse_free(struct sparse *sparse);

#endif
