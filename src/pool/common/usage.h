/*
 * Live and reserved bytes, and their peaks, without a counter that all threads write.
 *
 * Each arena keeps its own live bytes and a ceiling below which they cannot make a new peak. Only
 * on passing it are all the figures added up and the ceilings set anew. When threads keep lowering
 * each other's ceilings that is given up for a while, and the peak may then be slightly low.
 */
#ifndef GPUSHIM_POOL_COMMON_USAGE_H
#define GPUSHIM_POOL_COMMON_USAGE_H

#include "pool/common/state.h"

/* The memory of one source, of all whole blocks, or of everything. */
struct ledger {
    _Atomic uint64_t reserved;
    _Atomic uint64_t peak_reserved;
    _Atomic uint64_t peak_live;

    /* While these differ, `reserved` may not agree with what the driver has handed out. */
    _Atomic uint64_t changes_begun, changes_ended;
};

struct usage {
    _Atomic uint64_t live;
    _Atomic uint64_t ceiling;
    struct ledger *ledger;
    struct usage *next;
};

/* The sum of all others. */
extern HIDDEN struct ledger total_ledger;

/* For ever: the memory must never be freed. */
void usage_register(struct usage *usage, struct ledger *ledger);

void usage_find_peak(struct usage *usage);

ALWAYS_INLINE void usage_check_peak(struct usage *usage, uint64_t live)
{
    if (UNLIKELY(live > PEEK(usage->ceiling)))
        usage_find_peak(usage);
}

/* Allows exact peaks again. */
void usage_renew_allowance(void);

/* Around a driver call that takes or returns a segment, together with its entry in the ledger. */
static inline void ledger_change_begin(struct ledger *ledger)
{
    atomic_fetch_add(&ledger->changes_begun, 1);
}

static inline void ledger_change_end(struct ledger *ledger)
{
    atomic_fetch_add(&ledger->changes_ended, 1);
}

uint64_t ledger_live(const struct ledger *ledger);
void ledger_reserve(struct ledger *ledger, CUdeviceptr address, uint64_t bytes);
void ledger_unreserve(struct ledger *ledger, CUdeviceptr address, uint64_t bytes);
void ledger_reset_peaks(struct ledger *ledger);

#endif
