/* Hooks of the calls that make streams, wait for their work, and destroy them. */
#include "hook/handlers.h"
#include "trace/trace.h"

CUstream call_default_stream(enum call_id call, CUstream stream)
{
    if (!stream)
        stream = calls[call].per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    if (stream == CU_STREAM_PER_THREAD)
        pool_stream_in_use(CU_STREAM_DEFAULT);
    return stream;
}

CUresult on_stream_create(enum call_id call, CUstream *stream, unsigned flags)
{
    CUresult result;

    pool_stream_in_use(flags);
    WITH_MEMORY(result, NEXT(StreamCreate, call)(stream, flags));
    return noted(result);
}

CUresult on_stream_create_with_priority(enum call_id call, CUstream *stream, unsigned flags,
                                        int priority)
{
    CUresult result;

    pool_stream_in_use(flags);
    WITH_MEMORY(result, NEXT(StreamCreateWithPriority, call)(stream, flags, priority));
    return noted(result);
}

static CUresult waited(enum row row, uint64_t start, struct pool_wait wait, CUresult result)
{
    pool_wait_end(wait, result);
    return finish(row, start, result);
}

static CUresult wait_for_stream(enum row row, enum call_id call, CUstream stream)
{
    uint64_t start = timing_begin(row);
    struct pool_wait wait = pool_stream_wait_begin(call_stream(call, stream));
    CUresult result = waited(row, start, wait, NEXT(StreamSynchronize, call)(stream));

    if (UNLIKELY(tracing) && result == CUDA_SUCCESS)
        trace_wait(row == NO_ROW ? TRACE_STREAM_QUERY : TRACE_STREAM_SYNC, start, NULL,
                   call_stream(call, stream));
    return result;
}

CUresult on_stream_sync(enum call_id call, CUstream stream)
{
    return wait_for_stream(ROW_STREAM_SYNC, call, stream);
}

CUresult on_stream_query(enum call_id call, CUstream stream)
{
    return wait_for_stream(NO_ROW, call, stream);
}

static CUresult waited_for_context(CUcontext context, uint64_t start, struct pool_wait wait,
                                   CUresult result)
{
    waited(ROW_DEVICE_SYNC, start, wait, result);
    if (UNLIKELY(tracing) && result == CUDA_SUCCESS)
        trace_wait(TRACE_CONTEXT_SYNC, start, context, NULL);
    return result;
}

CUresult on_context_sync(enum call_id call)
{
    uint64_t start = timing_begin(ROW_DEVICE_SYNC);
    struct pool_wait wait = pool_context_wait_begin(NULL);

    return waited_for_context(NULL, start, wait, NEXT(CtxSynchronize, call)());
}

CUresult on_context_sync_v2(enum call_id call, CUcontext context)
{
    uint64_t start = timing_begin(ROW_DEVICE_SYNC);
    struct pool_wait wait = pool_context_wait_begin(context);

    return waited_for_context(context, start, wait, NEXT(CtxSynchronize_v2, call)(context));
}

CUresult on_stream_destroy(enum call_id call, CUstream stream)
{
    bool capturing = pool_is_capturing(call_stream(call, stream));

    if (UNLIKELY(tracing))
        trace_stream_destroying(stream);
    pool_stream_destroying(stream);

    CUresult result = NEXT(StreamDestroy, call)(stream);
    if (result == CUDA_SUCCESS && capturing)
        pool_stream_destroyed(stream);
    return noted(result);
}
