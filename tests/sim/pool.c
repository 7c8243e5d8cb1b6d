/* The driver's memory pools, as counters. A destroyed pool lasts until its last block is freed;
 * then the next new pool gets its handle. */
#include "driver.h"

#define POOL_STEP (32 * MIB)

static CUmemoryPool pools, spare_pools;
static CUmemoryPool default_pools[SIM_DEVICES], chosen_pools[SIM_DEVICES];

static CUmemoryPool open_pool(CUdevice device)
{
    CUmemoryPool pool = spare_pools;
    if (pool)
        spare_pools = pool->next;
    else
        pool = zeroed(sizeof *pool);
    *pool = (struct CUmemPoolHandle_st){.device = device, .reuse_policy = {1, 1, 1}};
    DL_APPEND(pools, pool);
    return pool;
}

static CUmemoryPool default_pool(CUdevice device)
{
    if (!default_pools[device])
        default_pools[device] = open_pool(device);
    return default_pools[device];
}

static CUresult pool_check(CUmemoryPool pool)
{
    return pool && !pool->destroyed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUmemoryPool pool_current(CUdevice device)
{
    return chosen_pools[device] ? chosen_pools[device] : default_pool(device);
}

CUresult pool_get(CUmemoryPool *out, CUdevice device, bool want_default)
{
    TRY(device_check(device));
    return ANSWER(out, want_default ? default_pool(device) : pool_current(device));
}

CUresult pool_set_current(CUdevice device, CUmemoryPool pool)
{
    TRY(device_check(device));
    TRY(pool_check(pool));
    if (pool->device != device)
        return CUDA_ERROR_INVALID_VALUE;
    chosen_pools[device] = pool;
    return CUDA_SUCCESS;
}

CUresult pool_create(CUmemoryPool *out, const CUmemPoolProps *properties)
{
    if (!out || !properties || properties->allocType == CU_MEM_ALLOCATION_TYPE_INVALID)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(device_check(properties->location.id));
    *out = open_pool(properties->location.id);
#if CUDA_VERSION >= 12020
    (*out)->max_size = properties->maxSize;
#endif
    usage.pools++;
    return CUDA_SUCCESS;
}

static void shrink(CUmemoryPool pool, uint64_t keep)
{
    if (keep >= pool->reserved)
        return;
    uint64_t kept = MIN(pool->reserved, roundup(MAX(keep, pool->occupied), POOL_STEP));
    device_give(pool->device, pool->reserved - kept);
    pool->reserved = kept;
}

static void close_if_finished(CUmemoryPool pool)
{
    if (!pool->destroyed || pool->occupied)
        return;
    shrink(pool, 0);
    DL_DELETE(pools, pool);
    LL_PREPEND(spare_pools, pool);
}

CUresult pool_destroy(CUmemoryPool pool)
{
    TRY(pool_check(pool));
    if (pool == default_pools[pool->device])
        return CUDA_ERROR_INVALID_VALUE;
    if (pool == chosen_pools[pool->device])
        chosen_pools[pool->device] = NULL;
    pool->destroyed = true;
    usage.pools--;
    close_if_finished(pool);
    return CUDA_SUCCESS;
}

CUresult pool_trim(CUmemoryPool pool, size_t keep)
{
    TRY(pool_check(pool));
    TRY(capture_check_unsafe_call());
    shrink(pool, keep);
    return CUDA_SUCCESS;
}

void pools_trim(CUdevice device, bool keep_threshold)
{
    CUmemoryPool pool;
    DL_FOREACH(pools, pool)
        if (pool->device == device)
            shrink(pool, keep_threshold ? pool->threshold : 0);
}

/* Memory whose free is still on its way counts as reusable: the driver would insert the wait. */
CUresult pool_take(CUmemoryPool pool, size_t size)
{
    uint64_t needed = roundup(pool->used + block_footprint(BLOCK_POOLED, size), POOL_STEP);
    if (pool->max_size && needed > roundup(pool->max_size, POOL_STEP))
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (needed > pool->reserved) {
        shrink(pool, 0);
        TRY(device_take(pool->device, needed - pool->reserved));
        pool->reserved = needed;
    }
    pool->used += size;
    pool->occupied += size;
    pool->used_high = MAX(pool->used_high, pool->used);
    pool->reserved_high = MAX(pool->reserved_high, pool->reserved);
    return CUDA_SUCCESS;
}

void pool_give(CUmemoryPool pool, size_t size)
{
    pool->occupied -= size;
    close_if_finished(pool);
}

static int *policy_of(CUmemoryPool pool, CUmemPool_attribute attribute)
{
    size_t index = (size_t)attribute - CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES;
    return index < COUNT_OF(pool->reuse_policy) ? &pool->reuse_policy[index] : NULL;
}

CUresult pool_get_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    uint64_t *number = value;
    TRY(pool_check(pool));
    TRY(capture_check_unsafe_call());
    if (policy_of(pool, attribute))
        return ANSWER((int *)value, *policy_of(pool, attribute));
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        return ANSWER(number, pool->threshold);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
        return ANSWER(number, pool->reserved);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
        return ANSWER(number, pool->reserved_high);
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
        return ANSWER(number, pool->used);
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        return ANSWER(number, pool->used_high);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult pool_set_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, const void *value)
{
    const uint64_t *number = value;
    TRY(pool_check(value ? pool : NULL));
    if (policy_of(pool, attribute))
        *policy_of(pool, attribute) = *(const int *)value;
    else if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->threshold = *number;
    else if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH && *number == 0)
        pool->reserved_high = pool->reserved;
    else if (attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH && *number == 0)
        pool->used_high = pool->used;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

CUresult pool_set_access(CUmemoryPool pool, const CUmemAccessDesc *list, size_t count)
{
    TRY(pool_check(list ? pool : NULL));
    for (size_t i = 0; i < count; i++) {
        TRY(device_check(list[i].location.id));
        unsigned bit = 1U << list[i].location.id;
        pool->readers = list[i].flags ? pool->readers | bit : pool->readers & ~bit;
    }
    return CUDA_SUCCESS;
}
