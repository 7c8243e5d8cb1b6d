/* Hooks of the calls on the driver's own memory pools. */
#include "hook/handlers.h"
#include "trace/trace.h"

CUresult on_pool_create(enum call_id call, CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    CUresult result = NEXT(MemPoolCreate, call)(pool, properties);

    if (result == CUDA_SUCCESS)
        pool_source_created(*pool, properties);
    return noted(result);
}

/* After any call that may have changed a device's current pool. */
static CUresult switched(CUresult result)
{
    pool_source_switched();
    return noted(result);
}

CUresult on_pool_destroy(enum call_id call, CUmemoryPool pool)
{
    trace_pool(TRACE_POOL_DESTROY, pool, 0);
    pool_source_destroying(pool);
    return switched(NEXT(MemPoolDestroy, call)(pool));
}

CUresult on_set_device_pool(enum call_id call, CUdevice ordinal, CUmemoryPool pool)
{
    CUresult result = NEXT(DeviceSetMemPool, call)(ordinal, pool);

    if (result == CUDA_SUCCESS)
        trace_pool_chosen(pool, ordinal);
    return switched(result);
}

CUresult on_set_location_pool(enum call_id call, CUmemLocation *location, CUmemAllocationType type,
                              CUmemoryPool pool)
{
    CUresult result = NEXT(MemSetMemPool, call)(location, type, pool);

    if (result == CUDA_SUCCESS && location->type == CU_MEM_LOCATION_TYPE_DEVICE &&
        type == CU_MEM_ALLOCATION_TYPE_PINNED)
        trace_pool_chosen(pool, location->id);
    return switched(result);
}

CUresult on_pool_trim(enum call_id call, CUmemoryPool pool, size_t keep)
{
    trace_pool(TRACE_POOL_TRIM, pool, keep);
    pool_source_trim(pool, keep);
    return noted(NEXT(MemPoolTrimTo, call)(pool, keep));
}

CUresult on_pool_get(enum call_id call, CUmemoryPool pool, CUmemPool_attribute attribute,
                     void *value)
{
    (void)call;
    if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)
        trace_pool(TRACE_POOL_QUERY, pool, 0);
    return noted(pool_source_attribute(pool, attribute, value));
}

CUresult on_pool_set(enum call_id call, CUmemoryPool pool, CUmemPool_attribute attribute,
                     void *value)
{
    if (attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH)
        return noted(pool_source_reset_peak(pool, value, NEXT(MemPoolSetAttribute, call)));

    CUresult result = NEXT(MemPoolSetAttribute, call)(pool, attribute, value);
    if (result == CUDA_SUCCESS && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        trace_pool(TRACE_POOL_THRESHOLD, pool, *(const cuuint64_t *)value);
    return noted(result);
}
