#include "pool/common/request.h"

#include "pool/gate/exit.h"
#include "pool/gate/gate.h"
#include "pool/observe.h"
#include "pool/order/context.h"

static CUresult ask_driver(const struct request *request)
{
    if (!request->handle)
        return device.alloc(request->address, request->size);
    if (request->names_pool)
        return device.alloc_from_pool(request->address, request->size, request->pool,
                                      request->handle);
    return device.alloc_async(request->address, request->size, request->handle);
}

static const char *name_of(const struct request *request)
{
    if (!request->handle)
        return "cudaMalloc";
    return request->names_pool ? "cudaMallocFromPoolAsync" : "cudaMallocAsync";
}

static void count_forward(struct thread *self, enum forward_reason reason)
{
    BUMP(self->counters.forwarded[reason], 1);
    self->last_forward = SERVED_FORWARDED + reason;
}

CUresult request_ask(const struct request *request)
{
    struct pool_retry retry = pool_retry_begin();
    CUresult result;

    retry.despite_capture = !request->handle;
    do
        result = ask_driver(request);
    while (request->size <= LARGEST_REQUEST && pool_retry(&retry, result));
    return result;
}

CUresult request_conclude(struct thread *self, const struct request *request,
                          enum forward_reason reason, CUresult result)
{
    BUMP(self->counters.misses, 1);
    count_forward(self, reason);
    if (result != CUDA_SUCCESS)
        BUMP(self->counters.failures, 1);
    if (result == CUDA_ERROR_OUT_OF_MEMORY && pool_on_shortage)
        pool_on_shortage(name_of(request), request->size);
    BUMP(self->counters.driver_allocations, 1);
    exit_sit_out();
    return result;
}

CUresult request_forward(struct thread *self, const struct request *request,
                         enum forward_reason reason)
{
    return request_conclude(self, request, reason, request_ask(request));
}

CUresult request_forward_free(struct thread *self, CUdeviceptr address, CUstream handle,
                              enum forward_reason reason)
{
    CUresult result = handle ? device.free_async(address, handle) : device.free(address);

    if (gate_halts() & HALT_OFF)
        reason = FORWARD_POOL_OFF;
    else if (!address)
        reason = FORWARD_EMPTY;
    count_forward(self, reason);
    BUMP(self->counters.driver_frees, 1);
    exit_sit_out();
    return result;
}

static CUresult check_stream(CUstream handle)
{
    CUstreamCaptureStatus status;
    CUresult result = device.stream_capturing(handle, &status);

    if (result == CUDA_SUCCESS && status == CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDA_ERROR_INVALID_VALUE;
    if (result == CUDA_SUCCESS && status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;

    CUresult refusal = gate_halts() ? device.free_async(0, handle) : CUDA_SUCCESS;
    return result != CUDA_SUCCESS ? result : refusal;
}

static CUresult check_thread(void)
{
    CUcontext current = NULL;

    device.context_current(&current);
    if (!current || (!gate_halts() && context_find(current)))
        return CUDA_SUCCESS;
    return device.free(0);
}

/* Freeing nothing fails, and spoils a capture, as freeing anything would. */
CUresult request_check_free(CUstream handle)
{
    return handle ? check_stream(handle) : check_thread();
}

bool request_is_unusual(const struct request *request, enum forward_reason *reason)
{
    if (gate_settled_halts())
        *reason = gate_reason();
    else if (!request->address || !request->size || (request->names_pool && !request->pool))
        *reason = FORWARD_EMPTY;
    else if (request->size > LARGEST_REQUEST)
        *reason = FORWARD_NO_GROWTH;
    else
        return false;
    return true;
}
