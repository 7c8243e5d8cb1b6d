/* Hooks of the calls that allocate and free device memory. */
#include "hook/handlers.h"
#include "hook/handlers/observed.h"
#include "hook/handlers/shortage.h"

/* A hook's whole body. The one test that a hit pays for also decides whether it is timed. */
#define ANSWER(row, pool_call, observed)          \
    if (LIKELY(attention == ATTENTION_TIMED)) {   \
        uint64_t start = clock_ticks();           \
        CUresult result = (pool_call);            \
        stats_record(row, clock_ticks() - start); \
        return noted(result);                     \
    }                                             \
    if (UNLIKELY(attention < ATTENTION_TIMED))    \
        return (observed);                        \
    return noted((pool_call))

/* These two keep a struct memory_call out of the hooks' stack frames. */
static NOINLINE CUresult observe_allocation(CUdeviceptr *address, size_t size, CUstream stream,
                                            CUmemoryPool pool, enum trace_kind kind)
{
    return observed_call(&(struct memory_call){kind, address, size, stream, pool, NULL});
}

static NOINLINE CUresult observe_free(CUdeviceptr address, CUstream stream, enum trace_kind kind)
{
    return observed_call(&(struct memory_call){kind, &address, 0, stream, NULL, NULL});
}

CUresult on_malloc(enum call_id call, CUdeviceptr *address, size_t size)
{
    (void)call;
    ANSWER(ROW_MALLOC, pool_malloc(address, size),
           observe_allocation(address, size, NULL, NULL, TRACE_MALLOC));
}

CUresult on_free(enum call_id call, CUdeviceptr address)
{
    (void)call;
    if (UNLIKELY(attention < ATTENTION_TIMED))
        return observe_free(address, NULL, TRACE_FREE);
    if (UNLIKELY(attention != ATTENTION_TIMED))
        return noted(pool_free(address, NULL));

    uint64_t start = clock_ticks();
    uint64_t waited = 0;
    CUresult result = pool_free(address, &waited);

    stats_record(ROW_FREE, clock_ticks() - start - waited);
    if (waited)
        stats_record(ROW_FREE_WAIT, waited);
    return noted(result);
}

CUresult on_malloc_async(enum call_id call, CUdeviceptr *address, size_t size, CUstream stream)
{
    stream = call_stream(call, stream);
    ANSWER(ROW_MALLOC_ASYNC, pool_malloc_async(address, size, stream),
           observe_allocation(address, size, stream, NULL, TRACE_MALLOC_ASYNC));
}

CUresult on_malloc_from_pool(enum call_id call, CUdeviceptr *address, size_t size,
                             CUmemoryPool pool, CUstream stream)
{
    stream = call_stream(call, stream);
    ANSWER(ROW_MALLOC_FROM_POOL, pool_malloc_from(address, size, pool, stream),
           observe_allocation(address, size, stream, pool, TRACE_MALLOC_FROM_POOL));
}

CUresult on_free_async(enum call_id call, CUdeviceptr address, CUstream stream)
{
    stream = call_stream(call, stream);
    ANSWER(ROW_FREE_ASYNC, pool_free_async(address, stream),
           observe_free(address, stream, TRACE_FREE_ASYNC));
}

/* The calls below always reach the driver, so the slow way costs them nothing that shows. */
struct unpooled_call {
    struct memory_call call;
    enum call_id id;
    size_t *pitch;
    size_t width, height;
    unsigned option;
};

static CUresult allocate_pitched(struct memory_call *call)
{
    const struct unpooled_call *asked = (const struct unpooled_call *)call;
    CUresult result = NEXT(MemAllocPitch_v2, asked->id)(call->address, asked->pitch, asked->width,
                                                        asked->height, asked->option);

    if (result == CUDA_SUCCESS && asked->pitch)
        call->size = *asked->pitch * asked->height;
    return result;
}

CUresult on_malloc_pitch(enum call_id call, CUdeviceptr *address, size_t *pitch, size_t width,
                         size_t height, unsigned element)
{
    struct unpooled_call asked = {
        {TRACE_MALLOC_PITCH, address, width * height, NULL, NULL, allocate_pitched},
        call,
        pitch,
        width,
        height,
        element};

    return observed_call(&asked.call);
}

static CUresult allocate_managed(struct memory_call *call)
{
    const struct unpooled_call *asked = (const struct unpooled_call *)call;

    return NEXT(MemAllocManaged, asked->id)(call->address, call->size, asked->option);
}

CUresult on_malloc_managed(enum call_id call, CUdeviceptr *address, size_t size, unsigned flags)
{
    struct unpooled_call asked = {
        {TRACE_MALLOC_MANAGED, address, size, NULL, NULL, allocate_managed}, call, .option = flags};

    return observed_call(&asked.call);
}

CUresult on_memory_create(enum call_id call, CUmemGenericAllocationHandle *handle, size_t size,
                          const CUmemAllocationProp *properties, unsigned long long flags)
{
    CUresult result;

    WITH_MEMORY(result, NEXT(MemCreate, call)(handle, size, properties, flags));
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        shortage_report("cuMemCreate", size);
    return noted(result);
}
