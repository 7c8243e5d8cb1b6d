/*
 * Live bytes and their peak, without a counter that all threads write.
 *
 * Each arena keeps its own live bytes and a ceiling below which they cannot make a new peak. Only
 * on passing it are all the figures added up and the ceilings set anew. When threads keep lowering
 * each other's ceilings that is given up for a while, and the peak may then be slightly low.
 */
#ifndef GPUSHIM_POOL_COMMON_USAGE_H
#define GPUSHIM_POOL_COMMON_USAGE_H

#include "pool/common/ledger.h"

struct usage {
    _Atomic uint64_t live;
    _Atomic uint64_t ceiling;
    struct ledger *ledger;
    struct usage *next;
};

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

uint64_t ledger_live(const struct ledger *ledger);
void ledger_reset_peaks(struct ledger *ledger);

#endif
