/* Whole blocks by address. A block is in here from cuMemAlloc until just before it goes back. */
#ifndef GPUSHIM_POOL_WHOLE_REGISTRY_H
#define GPUSHIM_POOL_WHOLE_REGISTRY_H

#include "pool/common/usage.h"
#include "pool/order/context.h"

enum whole_state {
    WHOLE_LIVE,
    WHOLE_CLAIMED, /* one thread is freeing or releasing it, and owns the record */
    WHOLE_CACHED,
    WHOLE_GONE, /* its context ended while it was claimed: only the record is left */
};

struct whole {
    CUdeviceptr address;
    uint64_t capacity;
    uint64_t requested;
    uint64_t id;    /* 0 until somebody asks */
    uint64_t stamp; /* of its last free */
    uint64_t idle_since;
    struct context *context;
    atomic_int state;
    bool exported;
    struct whole *prev, *next; /* in its class of the cache */
    UT_hash_handle hh;
};

/* Of all whole blocks. */
extern HIDDEN struct ledger whole_ledger;

bool registry_add(struct whole *block);

/* Claims the live block at the address. If there is none, *known tells whether a freed one is. */
struct whole *registry_claim(CUdeviceptr address, bool *known);

/* Drops a claimed block and frees its record. False if the memory went with its context. */
bool registry_remove(struct whole *block);

/* Runs `visit` on the block at the address, if any, while its record cannot go away. */
bool registry_visit(CUdeviceptr address, void (*visit)(struct whole *, void *), void *argument);

/* Drops all of a context's blocks except the cached ones; `end_life` is told of the live ones. */
void registry_forget(const struct context *context, void (*end_life)(struct whole *));

#endif
