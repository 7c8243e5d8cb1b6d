#include "hook/wiring.h"

#include "base/log.h"
#include "hook/handlers.h"
#include "launch/launch.h"

static CUresult unsupported(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* For calls that every supported driver has. With one that lacks any, calls are only measured. */
static void *required(enum call_id call)
{
    void *function = PEEK(destinations[call].next);

    if (function)
        return function;
    if (settings.pool)
        log_warn("the driver has no %s, so the pool is off", calls[call].symbol);
    settings.pool = false;
    return (void *)unsupported;
}

#define REQUIRED(id) ((id##_call *)required(CALL_##id))

void wiring_connect(void)
{
    device = (struct device_calls){
        .total_memory = REQUIRED(DeviceTotalMem_v2),
        .memory_info = REQUIRED(MemGetInfo_v2),
        .default_pool = REQUIRED(DeviceGetDefaultMemPool),
        .current_pool = REQUIRED(DeviceGetMemPool),
        .pool_attribute = REQUIRED(MemPoolGetAttribute),
        .alloc = REQUIRED(MemAlloc_v2),
        .free = REQUIRED(MemFree_v2),
        .alloc_async = REQUIRED(MemAllocAsync),
        .alloc_from_pool = REQUIRED(MemAllocFromPoolAsync),
        .free_async = REQUIRED(MemFreeAsync),
        .address_range = REQUIRED(MemGetAddressRange_v2),
        .fill = REQUIRED(MemsetD8Async),
        .context_current = REQUIRED(CtxGetCurrent),
        .context_push = REQUIRED(CtxPushCurrent_v2),
        .context_pop = REQUIRED(CtxPopCurrent_v2),
        .context_device = REQUIRED(CtxGetDevice),
        .context_flags = REQUIRED(CtxGetFlags),
        .context_sync = REQUIRED(CtxSynchronize),
        .context_record = DRIVER(CtxRecordEvent),
        .context_wait = DRIVER(CtxWaitEvent),
        .stream_create = REQUIRED(StreamCreate),
        .stream_destroy = REQUIRED(StreamDestroy_v2),
        .stream_context = REQUIRED(StreamGetCtx),
        .stream_flags = REQUIRED(StreamGetFlags),
        .stream_query = REQUIRED(StreamQuery),
        .stream_wait = REQUIRED(StreamWaitEvent),
        .stream_sync = REQUIRED(StreamSynchronize),
        .stream_capturing = REQUIRED(StreamIsCapturing),
        .exchange_capture_mode = REQUIRED(ThreadExchangeStreamCaptureMode),
        .event_create = REQUIRED(EventCreate),
        .event_record = REQUIRED(EventRecord),
        .event_query = REQUIRED(EventQuery),
        .event_sync = REQUIRED(EventSynchronize),
    };
    launch_device = (struct launch_calls){
        .function_name = DRIVER(FuncGetName),
        .kernel_name = DRIVER(KernelGetName),
        .error_name = REQUIRED(GetErrorName),
        .context_push = device.context_push,
        .context_pop = device.context_pop,
        .context_device = device.context_device,
        .stream_context = device.stream_context,
        .stream_wait = device.stream_wait,
        .stream_sync = device.stream_sync,
        .exchange_capture_mode = device.exchange_capture_mode,
        .event_create = device.event_create,
        .event_destroy = REQUIRED(EventDestroy_v2),
        .event_record = device.event_record,
        .event_query = device.event_query,
    };
}
