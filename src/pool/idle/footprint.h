/*
 * Sizes that never come again, as those of a growing buffer, would pile up until they reached the
 * idle limit. So before it grows, a cache or an arena sheds idle memory down to 1.9 times the most
 * that it has had in use, or to 64 MiB more than that. With nothing idle, the peak starts afresh.
 */
#ifndef GPUSHIM_POOL_IDLE_FOOTPRINT_H
#define GPUSHIM_POOL_IDLE_FOOTPRINT_H

#include "pool/common/state.h"

#define FOOTPRINT_TENTHS 19
#define FOOTPRINT_MARGIN (64 * MIB)

struct footprint {
    _Atomic uint64_t *peak;
    uint64_t reserved; /* with the growth */
    uint64_t idle;
};

static inline uint64_t footprint_peak(const struct footprint *footprint)
{
    uint64_t used = footprint->reserved - smaller(footprint->idle, footprint->reserved);

    return footprint->idle ? larger(used, PEEK(*footprint->peak)) : used;
}

static inline uint64_t footprint_excess(const struct footprint *footprint)
{
    uint64_t peak = footprint_peak(footprint);
    uint64_t allowed = larger(peak / 10 * FOOTPRINT_TENTHS, peak + FOOTPRINT_MARGIN);

    return footprint->reserved - smaller(allowed, footprint->reserved);
}

/* Only growth that succeeded counts: programs probe for memory with requests that fail. */
static inline void footprint_grown(const struct footprint *footprint)
{
    POKE(*footprint->peak, footprint_peak(footprint));
}

#endif
