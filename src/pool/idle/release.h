/*
 * Giving memory back. cuMemFree would wait for every kernel and stall other threads' launches
 * meanwhile; a free on the pool's own stream does neither. All of this is for use inside the gate.
 */
#ifndef GPUSHIM_POOL_IDLE_RELEASE_H
#define GPUSHIM_POOL_IDLE_RELEASE_H

#include "pool/common/usage.h"
#include "pool/order/context.h"

struct release {
    CUdeviceptr address; /* no longer registered anywhere */
    uint64_t size;
    struct ledger *ledger;
};

/* Frees memory that no work uses. The card gets it back in release_finish. */
void release_unused(struct thread *self, struct context *context, struct release release);

/* Frees memory in the order of a stream that the present call names. */
bool release_in_order(struct thread *self, CUstream handle, struct release release);

/* Completes the releases of all contexts, where that takes no wait for other work. Relaxes the
 * gate. */
void release_finish(struct thread *self);

bool release_unfinished(void);

/* Moves each time that memory has gone back to the driver. */
uint64_t release_count(void);

void release_forget_context(struct context *context);

#endif
