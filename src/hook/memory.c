/* Hooks of the calls that allocate and free device memory. */
#include "hook/handlers.h"

/* The fill is part of the call that the program waits for, so it is timed with it. */
ALWAYS_INLINE CUresult filled(CUresult result, const CUdeviceptr *address, size_t size,
                              CUstream stream)
{
    if (UNLIKELY(settings.fill != FILL_NONE) && result == CUDA_SUCCESS && address)
        pool_fill(*address, size, stream);
    return result;
}

CUresult on_malloc(enum call_id call, CUdeviceptr *address, size_t size)
{
    uint64_t start = timing_begin(ROW_MALLOC);

    (void)call;
    return finish(ROW_MALLOC, start, filled(pool_malloc(address, size), address, size, NULL));
}

CUresult on_free(enum call_id call, CUdeviceptr address)
{
    uint64_t start = timing_begin(ROW_FREE);
    uint64_t waited = 0;
    CUresult result = pool_free(address, start ? &waited : NULL);

    (void)call;
    result = finish(ROW_FREE, start + waited, result);
    if (waited)
        stats_record(ROW_FREE_WAIT, waited);
    return result;
}

CUresult on_malloc_async(enum call_id call, CUdeviceptr *address, size_t size, CUstream stream)
{
    stream = call_stream(call, stream);

    uint64_t start = timing_begin(ROW_MALLOC_ASYNC);
    CUresult result = pool_malloc_async(address, size, stream);
    return finish(ROW_MALLOC_ASYNC, start, filled(result, address, size, stream));
}

CUresult on_malloc_from_pool(enum call_id call, CUdeviceptr *address, size_t size,
                             CUmemoryPool pool, CUstream stream)
{
    stream = call_stream(call, stream);

    uint64_t start = timing_begin(ROW_MALLOC_FROM_POOL);
    CUresult result = pool_malloc_from(address, size, pool, stream);
    return finish(ROW_MALLOC_FROM_POOL, start, filled(result, address, size, stream));
}

CUresult on_free_async(enum call_id call, CUdeviceptr address, CUstream stream)
{
    stream = call_stream(call, stream);

    uint64_t start = timing_begin(ROW_FREE_ASYNC);
    return finish(ROW_FREE_ASYNC, start, pool_free_async(address, stream));
}

CUresult on_malloc_pitch(enum call_id call, CUdeviceptr *address, size_t *pitch, size_t width,
                         size_t height, unsigned element)
{
    uint64_t start = timing_begin(ROW_MALLOC_PITCH);
    CUresult result;

    WITH_MEMORY(result, NEXT(MemAllocPitch_v2, call)(address, pitch, width, height, element));
    if (result == CUDA_SUCCESS && pitch)
        filled(result, address, *pitch * height, NULL);
    return finish(ROW_MALLOC_PITCH, start, result);
}
