/* What a trace comes to, in figures whose size does not depend on its length. */
#ifndef GPUSHIM_CLI_TRACE_OVERVIEW_H
#define GPUSHIM_CLI_TRACE_OVERVIEW_H

#include "cli/trace/convert.h"

#define OVERVIEW_SLOTS 1000
#define OVERVIEW_LARGEST 100
#define OVERVIEW_WAYS 64
#define SIZE_BINS 58     /* bin n holds sizes above 2^(n-1), up to 2^n */
#define LIFETIME_BINS 20 /* bin n holds nanoseconds from 10^n, and below 10^(n+1) */
#define NEVER UINT64_MAX

struct amount {
    uint64_t count, bytes;
};

struct peak_block {
    struct live block;
    uint64_t ended_ns; /* or NEVER */
};

struct overview {
    uint64_t allocations, frees, failures, hits;
    uint64_t peak_live_bytes, peak_reserved_bytes, peak_ns, peak_event;
    bool reserved_is_partial; /* the peak is only a lower bound */
    struct amount left;       /* never freed */
    struct {
        uint64_t count, total_ns;
    } served[OVERVIEW_WAYS]; /* of allocations */
    struct amount sizes[SIZE_BINS], lifetimes[LIFETIME_BINS];

    /* Equal stretches of time, from the first allocation to the end. */
    uint64_t first_ns, slot_ns;
    size_t slot_count;
    struct slot {
        uint64_t least_live, most_live, most_reserved;
    } slots[OVERVIEW_SLOTS];

    /* The blocks that were alive at the peak. */
    struct amount sizes_at_peak[SIZE_BINS];
    struct peak_block largest[OVERVIEW_LARGEST];
    size_t largest_count;
    uint64_t blocks_at_peak;
};

/* Walks the trace twice, and adds to the notes. Complains before it returns false. */
bool overview_take(struct overview *overview, struct conversion *conversion);

#endif
