#include "hook/handlers/observed.h"

#include "hook/handlers.h"
#include "hook/handlers/shortage.h"
#include "pool/observe.h"
#include "stats/stacks.h"

enum attention attention;

static const enum row rows[] = {
    [TRACE_MALLOC] = ROW_MALLOC,
    [TRACE_MALLOC_ASYNC] = ROW_MALLOC_ASYNC,
    [TRACE_MALLOC_FROM_POOL] = ROW_MALLOC_FROM_POOL,
    [TRACE_MALLOC_PITCH] = ROW_MALLOC_PITCH,
    [TRACE_MALLOC_MANAGED] = ROW_MALLOC_MANAGED,
    [TRACE_FREE] = ROW_FREE,
    [TRACE_FREE_ASYNC] = ROW_FREE_ASYNC,
};

void observed_init(void)
{
    if (tracing || settings.stacks || settings.fill != FILL_NONE)
        attention = ATTENTION_OBSERVED;
    else
        attention = settings.stats ? ATTENTION_TIMED : ATTENTION_NONE;
}

static CUresult ask_driver(struct memory_call *call)
{
    CUresult result;

    WITH_MEMORY(result, call->unpooled(call));
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        shortage_report(stats_row_name(rows[call->kind]), call->size);
    return result;
}

static CUresult make(struct memory_call *call, uint64_t *waited)
{
    switch (call->kind) {
    case TRACE_MALLOC:
        return pool_malloc(call->address, call->size);
    case TRACE_MALLOC_ASYNC:
        return pool_malloc_async(call->address, call->size, call->stream);
    case TRACE_MALLOC_FROM_POOL:
        return pool_malloc_from(call->address, call->size, call->pool, call->stream);
    case TRACE_FREE:
        return pool_free(*call->address, waited);
    case TRACE_FREE_ASYNC:
        return pool_free_async(*call->address, call->stream);
    default:
        return ask_driver(call);
    }
}

/* A fill would move managed memory to the device. */
static bool wants_fill(const struct memory_call *call)
{
    return settings.fill != FILL_NONE && call->kind != TRACE_MALLOC_MANAGED;
}

static void record_timing(enum trace_kind kind, uint64_t ticks, uint64_t waited)
{
    if (!settings.stats)
        return;
    stats_record(rows[kind], ticks - waited);
    if (waited)
        stats_record(ROW_FREE_WAIT, waited);
}

/* Stream-ordered memory outlives its context. */
static NOINLINE void attribute(const struct memory_call *call, bool allocated, uint64_t ticks)
{
    CUcontext context = NULL;

    if (allocated && !call->stream)
        device.context_current(&context);
    stacks_allocated(&(struct allocation){stats_row_name(rows[call->kind]),
                                          allocated ? *call->address : 0, call->size,
                                          clock_ticks_to_ns(ticks), context});
}

CUresult observed_call(struct memory_call *call)
{
    bool frees = trace_is_free(call->kind);
    struct trace_place place = tracing ? trace_locate(NULL, call->stream) : (struct trace_place){0};
    unsigned restraints = pool_restraints();
    struct pool_mark mark;
    uint64_t waited = 0;
    struct tracked_block *block = settings.stacks && frees ? stacks_freeing(*call->address) : NULL;

    pool_mark(&mark);

    uint64_t start = frees ? trace_ordered_ticks() : clock_ticks();
    CUresult result = make(call, &waited);
    bool allocated = !frees && result == CUDA_SUCCESS && call->address;

    /* The fill is part of the call that the program waits for, so it is timed with it. */
    if (allocated && wants_fill(call))
        pool_fill(*call->address, call->size, call->stream);
    uint64_t end = frees ? clock_ticks() : trace_ordered_ticks();

    record_timing(call->kind, end - start, waited);
    if (tracing) {
        unsigned served = call->unpooled ? SERVED_UNPOOLED : pool_served_since(&mark);
        struct trace_event event = {
            .kind = call->kind,
            .time = 0, /* with every member named, the compiler does not clear it first */
            .thread = 0,
            .latency = clock_ticks_to_ns(end - start),
            .address = frees || allocated ? *call->address : 0,
            .size = call->size,
            .served = served == SERVED_KEPT && result != CUDA_SUCCESS ? SERVED_NOT : served,
            .stream = (uintptr_t)call->stream,
            .result = (uint64_t)result,
            .pool = (uintptr_t)call->pool,
            .context = (uintptr_t)place.context,
            .device = place.device,
            .restraints = restraints,
        };

        trace_record(&event, frees ? start : end);
    }
    if (block)
        stacks_freed(block, result == CUDA_SUCCESS, clock_ticks_to_ns(end - start - waited));
    else if (settings.stacks && !frees)
        attribute(call, allocated, end - start);
    return noted(result);
}
