#include "trace/place.h"

#include "base/lock.h"
#include "pool/device.h"
#include "trace/lane.h"
#include "trace/trace.h"

#define REMEMBERED_BITS 3

struct answer {
    const void *handle; /* of a stream or a context */
    CUcontext context;
    uint32_t device;
    uint32_t epoch;
};

static _Alignas(CACHE_LINE) atomic_uint epoch;
static atomic_bool described[TRACE_MOST_DEVICES];
static struct lock describing;

static THREAD_LOCAL struct answer answers[1 << REMEMBERED_BITS];
static THREAD_LOCAL uint32_t last_device;

/* Under a lock, so that no thread's call on the device comes before this in the trace. */
static void describe_device(CUdevice ordinal)
{
    size_t total = 0;
    CUmemoryPool pool = NULL;

    lock_acquire(&describing);
    if (!atomic_load(&described[ordinal])) {
        device.total_memory(&total, ordinal);
        device.default_pool(&pool, ordinal);
        lane_add_shared(&(struct trace_event){.kind = TRACE_DEVICE,
                                              .device = (uint64_t)ordinal + 1,
                                              .size = total,
                                              .pool = (uintptr_t)pool});
        atomic_store(&described[ordinal], true);
    }
    lock_release(&describing);
}

static uint32_t device_of(CUcontext context)
{
    CUdevice ordinal;

    if (device.context_push(context) != CUDA_SUCCESS)
        return 0;

    CUresult result = device.context_device(&ordinal);
    device.context_pop(&context);
    if (result != CUDA_SUCCESS || ordinal < 0 || ordinal >= TRACE_MOST_DEVICES)
        return 0;
    if (!atomic_load(&described[ordinal]))
        describe_device(ordinal);
    return (uint32_t)ordinal + 1;
}

/* None of these calls harms a capture. A failure is not remembered. */
static NOINLINE void ask(struct answer *answer, CUcontext context, CUstream stream)
{
    uint32_t now = atomic_load(&epoch);

    if (stream && device.stream_context(stream, &context) != CUDA_SUCCESS)
        context = NULL;

    uint32_t found = context ? device_of(context) : 0;
    const void *handle = stream ? (const void *)stream : context;
    *answer = (struct answer){found ? handle : NULL, context, found, now};
}

struct trace_place trace_locate(CUcontext context, CUstream stream)
{
    if ((uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD)
        stream = NULL;
    if (!stream && !context && (device.context_current(&context) != CUDA_SUCCESS || !context))
        return (struct trace_place){0};

    const void *handle = stream ? (const void *)stream : context;
    struct answer *answer =
        &answers[(uintptr_t)handle * 0x9e3779b97f4a7c15ULL >> (64 - REMEMBERED_BITS)];
    if (UNLIKELY(answer->handle != handle || answer->epoch != PEEK(epoch)))
        ask(answer, context, stream);
    last_device = answer->device;
    return (struct trace_place){answer->context, answer->device};
}

void places_expire(void)
{
    atomic_fetch_add(&epoch, 1);
}

uint64_t place_last_device(void)
{
    return last_device;
}

void places_after_fork(void)
{
    places_expire();
    lock_release(&describing);
    for (size_t i = 0; i < TRACE_MOST_DEVICES; i++)
        POKE(described[i], false);
}
