/* How much memory the pool holds from the driver. What is live within it is in usage.h. */
#ifndef GPUSHIM_POOL_COMMON_LEDGER_H
#define GPUSHIM_POOL_COMMON_LEDGER_H

#include "pool/common/state.h"

/* The memory of one source, of all whole blocks, or of everything. */
struct ledger {
    _Atomic uint64_t reserved;
    _Atomic uint64_t peak_reserved;
    _Atomic uint64_t peak_live;

    /* While these differ, `reserved` may not agree with what the driver has handed out. */
    _Atomic uint64_t changes_begun, changes_ended;
    atomic_uint kept_waiting; /* readers, for whom new changes hold back */
};

/* The sum of all others. */
extern HIDDEN struct ledger total_ledger;

void ledger_reserve(struct ledger *ledger, CUdeviceptr address, uint64_t bytes);
void ledger_unreserve(struct ledger *ledger, CUdeviceptr address, uint64_t bytes);

/* Around a driver call that takes or returns a segment, together with its entry in the ledger. */
void ledger_change_begin(struct ledger *ledger);
void ledger_change_end(struct ledger *ledger);

/* Calls `step` until it has run between changes, within reason, or has returned false. */
void ledger_between_changes(struct ledger *ledger, bool (*step)(void *), void *argument);

#endif
