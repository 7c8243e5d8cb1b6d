#include "fake_device.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/settings.h"
#include "unit.h"

#define CONTEXT ((CUcontext)0x10)
#define POOL ((CUmemoryPool)0x20)
#define FIRST_ADDRESS (1ULL << 40)

struct fake_device fake;

static struct allocation {
    CUdeviceptr address;
    size_t size;
} allocations[1 << 16];
static size_t allocation_count;
static CUdeviceptr next_address;

/* Allocations touch, so that a merge across segments would show. */
static CUresult allocate(CUdeviceptr *address, size_t size)
{
    if (size > FAKE_MEMORY - fake.allocated_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    assert_true(allocation_count < COUNT_OF(allocations));
    *address = next_address;
    allocations[allocation_count++] = (struct allocation){next_address, size};
    next_address += (size + 511) / 512 * 512;
    fake.allocated_bytes += size;
    fake.allocations++;
    return CUDA_SUCCESS;
}

static CUresult release(CUdeviceptr address)
{
    for (size_t i = allocation_count; i-- > 0;) {
        if (allocations[i].address == address) {
            fake.allocated_bytes -= allocations[i].size;
            allocations[i] = allocations[--allocation_count];
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static CUresult allocate_async(CUdeviceptr *address, size_t size, CUstream stream)
{
    return allocate(address, size);
}

static CUresult allocate_from(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream)
{
    return allocate(address, size);
}

static CUresult release_async(CUdeviceptr address, CUstream stream)
{
    return release(address);
}

static CUresult record(CUevent event, CUstream stream)
{
    fake.events_recorded++;
    return CUDA_SUCCESS;
}

static CUresult query(CUevent event)
{
    return fake.busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` is a list in parentheses
#define ANSWER(name, parameters, statement) \
    static CUresult name parameters         \
    {                                       \
        statement;                          \
        return CUDA_SUCCESS;                \
    }
// NOLINTEND(bugprone-macro-parentheses)

ANSWER(total_memory, (size_t * bytes, CUdevice ordinal), *bytes = FAKE_MEMORY)
ANSWER(the_pool, (CUmemoryPool * pool, CUdevice ordinal), *pool = POOL)
ANSWER(the_context, (CUcontext * context), *context = CONTEXT)
ANSWER(the_device, (CUdevice * ordinal), *ordinal = 0)
ANSWER(no_flags, (unsigned *flags), *flags = 0)
ANSWER(push, (CUcontext context), )
ANSWER(record_context, (CUcontext context, CUevent event), )
ANSWER(new_stream, (CUstream * stream, unsigned flags), *stream = FAKE_STREAM(999))
ANSWER(stream_context, (CUstream stream, CUcontext *context), *context = CONTEXT)
ANSWER(stream_flags, (CUstream stream, unsigned *flags), *flags = CU_STREAM_NON_BLOCKING)
ANSWER(stream_done, (CUstream stream), )
ANSWER(not_capturing, (CUstream stream, CUstreamCaptureStatus *status), *status = 0)
ANSWER(exchange_mode, (CUstreamCaptureMode * mode), )
ANSWER(new_event, (CUevent * event, unsigned flags), *event = (CUevent)0x30)
ANSWER(event_done, (CUevent event), )

void fake_device_start(char *setting)
{
    fake = (struct fake_device){0};
    allocation_count = 0;
    next_address = FIRST_ADDRESS;
    device = (struct device_calls){
        .total_memory = total_memory,
        .default_pool = the_pool,
        .current_pool = the_pool,
        .alloc = allocate,
        .free = release,
        .alloc_async = allocate_async,
        .alloc_from_pool = allocate_from,
        .free_async = release_async,
        .context_current = the_context,
        .context_push = push,
        .context_pop = the_context,
        .context_device = the_device,
        .context_flags = no_flags,
        .context_record = record_context,
        .stream_create = new_stream,
        .stream_context = stream_context,
        .stream_flags = stream_flags,
        .stream_query = stream_done,
        .stream_sync = stream_done,
        .stream_capturing = not_capturing,
        .exchange_capture_mode = exchange_mode,
        .event_create = new_event,
        .event_record = record,
        .event_query = query,
        .event_sync = event_done,
    };
    settings_load_from((char *[]){setting, NULL});
    clock_init();
    pool_forget();
    pool_init();
}

struct pool_figures figures_now(void)
{
    struct pool_figures figures;

    pool_read_figures(&figures);
    return figures;
}
