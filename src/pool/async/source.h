/* The driver pools that segments may be taken from: default pools, and plain ones like them. */
#ifndef GPUSHIM_POOL_ASYNC_SOURCE_H
#define GPUSHIM_POOL_ASYNC_SOURCE_H

#include "pool/common/usage.h"

struct source {
    _Atomic(CUmemoryPool) handle; /* null once destroyed; its live blocks stay valid */
    CUdevice ordinal;
    struct ledger ledger;
    struct source *next;
};

struct source *source_find(CUmemoryPool pool);

bool source_is_default(CUmemoryPool pool, CUdevice ordinal);

/* The source for a request on this device; pool is null for its current one. Null: forward it. */
struct source *source_for(CUmemoryPool pool, CUdevice ordinal);

static inline bool source_is_open(const struct source *source)
{
    return atomic_load(&source->handle) != NULL;
}

#endif
