#include "cli/trace/model.h"

#include "cli/trace/table.h"

#define FIRST_ADDRESS (1ULL << 40)
#define LAST_ADDRESS (1ULL << 63)
#define ALIGNMENT (2 * MIB)
#define OWN_STREAM ((CUstream)8)

struct model model;

struct allocation {
    struct entry entry;
    uint64_t size;
    struct model_card *card;
    CUcontext ends_with; /* NULL if it is stream-ordered */
};

struct figure {
    struct entry entry;
    uint64_t value;
};

struct mark {
    struct entry entry;
    CUstream stream; /* NULL for a whole context */
    uint64_t time_ns;
};

struct pace {
    struct entry entry;
    uint64_t lag_ns, waited_ns;
};

static struct {
    struct table allocations, ordinals, thresholds, own_marks, seen_marks, paces;
    CUdeviceptr next_address;
    uint64_t events_made, waited_ns;
    CUcontext pushed_over;
} state;

static uint64_t figure_of(const struct table *table, uint64_t key)
{
    const struct figure *figure = table_find(table, key);
    return figure ? figure->value : 0;
}

static void set_figure(struct table *table, uint64_t key, uint64_t value)
{
    ((struct figure *)table_get(table, key, sizeof(struct figure)))->value = value;
}

static CUdevice current_ordinal(void)
{
    return (CUdevice)figure_of(&state.ordinals, (uintptr_t)model.context);
}

static uint64_t total_of(const struct model_card *card)
{
    return card->total_bytes ? card->total_bytes : MODEL_UNKNOWN_TOTAL;
}

static CUresult take(CUdeviceptr *address, size_t size, CUcontext ends_with)
{
    struct model_card *card = &model.cards[current_ordinal()];
    if (model.refusal != CUDA_SUCCESS)
        return model.refusal;
    *address = 0;
    if (size == 0)
        return CUDA_SUCCESS;
    if (size > total_of(card) || card->used_bytes + size > total_of(card) ||
        state.next_address > LAST_ADDRESS)
        return CUDA_ERROR_OUT_OF_MEMORY;

    struct allocation *made = table_add(&state.allocations, state.next_address, sizeof *made);
    *made = (struct allocation){made->entry, size, card, ends_with};
    card->used_bytes += size;
    *address = state.next_address;
    state.next_address += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return CUDA_SUCCESS;
}

/* An address that is not the model's is a foreign one, whose free succeeded in the recorded run. */
static CUresult give(CUdeviceptr address)
{
    struct allocation *allocation = table_find(&state.allocations, address);
    if (allocation) {
        allocation->card->used_bytes -= allocation->size;
        table_remove(&state.allocations, allocation);
    }
    return CUDA_SUCCESS;
}

static void set_mark(struct table *marks, uint64_t event, CUstream stream)
{
    struct mark *mark = table_get(marks, event, sizeof *mark);
    mark->stream = stream;
    mark->time_ns = model.now_ns;
}

static struct pace *pace_of(CUstream stream)
{
    return table_find(&state.paces, (uintptr_t)stream);
}

static bool has_passed(CUevent event)
{
    const struct mark *mark = table_find(&state.own_marks, (uintptr_t)event);
    const struct pace *pace = mark ? pace_of(mark->stream) : NULL;
    return !pace || mark->time_ns + pace->lag_ns <= model.before_ns || !pace->lag_ns ||
           mark->time_ns < pace->waited_ns || mark->time_ns < state.waited_ns;
}

static CUmemoryPool default_pool_of(CUdevice ordinal)
{
    uint64_t pool = model.cards[ordinal].default_pool;
    return (CUmemoryPool)(pool ? pool : (uint64_t)ordinal + 1);
}

static CUmemoryPool current_pool_of(CUdevice ordinal)
{
    uint64_t pool = model.cards[ordinal].current_pool;
    return pool ? (CUmemoryPool)pool : default_pool_of(ordinal);
}

static uint64_t attribute_of(CUmemoryPool pool, CUmemPool_attribute attribute)
{
    if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        return figure_of(&state.thresholds, (uintptr_t)pool);
    return model.cards[current_ordinal()].used_bytes;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` is a list in parentheses
#define RETURNS(name, parameters, result) \
    static CUresult name parameters       \
    {                                     \
        return (result);                  \
    }
#define DOES(name, parameters, ...) RETURNS(name, parameters, ((__VA_ARGS__), CUDA_SUCCESS))
// NOLINTEND(bugprone-macro-parentheses)

/* clang-format off */
DOES(total_memory, (size_t *bytes, CUdevice ordinal), *bytes = total_of(&model.cards[ordinal]))
DOES(default_pool, (CUmemoryPool *pool, CUdevice ordinal), *pool = default_pool_of(ordinal))
DOES(current_pool, (CUmemoryPool *pool, CUdevice ordinal), *pool = current_pool_of(ordinal))
DOES(pool_attribute, (CUmemoryPool pool, CUmemPool_attribute attribute, void *value),
     *(cuuint64_t *)value = attribute_of(pool, attribute))
RETURNS(alloc, (CUdeviceptr *address, size_t size), take(address, size, model.context))
RETURNS(alloc_async, (CUdeviceptr *address, size_t size, CUstream stream),
        take(address, size, NULL))
RETURNS(alloc_from_pool, (CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream),
        take(address, size, NULL))
RETURNS(free_async, (CUdeviceptr address, CUstream stream), give(address))
RETURNS(address_range, (CUdeviceptr *base, size_t *size, CUdeviceptr address), CUDA_ERROR_NOT_FOUND)
DOES(context_current, (CUcontext *context), *context = model.context)
DOES(context_push, (CUcontext context), state.pushed_over = model.context, model.context = context)
DOES(context_pop, (CUcontext *context), *context = model.context, model.context = state.pushed_over)
DOES(context_device, (CUdevice *ordinal), *ordinal = current_ordinal())
DOES(context_flags, (unsigned *flags), *flags = 0)
DOES(context_record, (CUcontext context, CUevent event),
     set_mark(&state.own_marks, (uintptr_t)event, NULL))
RETURNS(context_sync, (void), CUDA_SUCCESS)
RETURNS(context_wait, (CUcontext context, CUevent event), CUDA_SUCCESS)
DOES(stream_create, (CUstream *stream, unsigned flags), *stream = OWN_STREAM)
DOES(stream_context, (CUstream stream, CUcontext *context), *context = model.context)
DOES(stream_flags, (CUstream stream, unsigned *flags), *flags = CU_STREAM_NON_BLOCKING)
RETURNS(stream_wait, (CUstream stream, CUevent event, unsigned flags), CUDA_SUCCESS)
RETURNS(stream_is_done, (CUstream stream), CUDA_SUCCESS)
DOES(stream_capturing, (CUstream stream, CUstreamCaptureStatus *status),
     *status = CU_STREAM_CAPTURE_STATUS_NONE)
RETURNS(exchange_capture_mode, (CUstreamCaptureMode *mode), CUDA_SUCCESS)
DOES(event_create, (CUevent *event, unsigned flags), *event = (CUevent)++state.events_made)
DOES(event_record, (CUevent event, CUstream stream),
     set_mark(&state.own_marks, (uintptr_t)event, stream))
RETURNS(event_query, (CUevent event), has_passed(event) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY)
RETURNS(event_sync, (CUevent event), CUDA_SUCCESS)
/* clang-format on */

void model_start(void)
{
    struct table *tables[] = {&state.allocations, &state.ordinals,   &state.thresholds,
                              &state.own_marks,   &state.seen_marks, &state.paces};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_free(tables[i]);
    state.next_address = FIRST_ADDRESS;
    state.waited_ns = 0;
    model = (struct model){0};
    device = (struct device_calls){
        .total_memory = total_memory,
        .default_pool = default_pool,
        .current_pool = current_pool,
        .pool_attribute = pool_attribute,
        .alloc = alloc,
        .free = give,
        .alloc_async = alloc_async,
        .alloc_from_pool = alloc_from_pool,
        .free_async = free_async,
        .address_range = address_range,
        .context_current = context_current,
        .context_push = context_push,
        .context_pop = context_pop,
        .context_device = context_device,
        .context_flags = context_flags,
        .context_sync = context_sync,
        .context_record = context_record,
        .context_wait = context_wait,
        .stream_create = stream_create,
        .stream_destroy = stream_is_done,
        .stream_context = stream_context,
        .stream_flags = stream_flags,
        .stream_query = stream_is_done,
        .stream_wait = stream_wait,
        .stream_sync = stream_is_done,
        .stream_capturing = stream_capturing,
        .exchange_capture_mode = exchange_capture_mode,
        .event_create = event_create,
        .event_record = event_record,
        .event_query = event_query,
        .event_sync = event_sync,
    };
}

bool model_enter(uint64_t context, CUdevice ordinal)
{
    if (context == (uintptr_t)model.context)
        return false;
    model.context = (CUcontext)context;
    if (!context || table_find(&state.ordinals, context))
        return false;
    set_figure(&state.ordinals, context, (uint64_t)ordinal);
    return true;
}

void model_end_context(uint64_t context)
{
    struct figure *known = table_find(&state.ordinals, context);
    if (!known)
        return;
    table_remove(&state.ordinals, known);
    model.context = NULL;
    TABLE_FOREACH(struct allocation, allocation, &state.allocations)
        if ((uintptr_t)allocation->ends_with == context)
            give(allocation->entry.key);
}

void model_set_threshold(uint64_t pool, uint64_t bytes)
{
    set_figure(&state.thresholds, pool, bytes);
}

void model_saw_fence(uint64_t event, CUstream stream)
{
    set_mark(&state.seen_marks, event, stream);
}

void model_saw_poll(uint64_t event, bool passed)
{
    const struct mark *mark = table_find(&state.seen_marks, event);
    if (!mark || !mark->stream || (passed && !pace_of(mark->stream)))
        return;
    struct pace *pace = table_get(&state.paces, (uintptr_t)mark->stream, sizeof *pace);
    uint64_t age = model.now_ns - mark->time_ns;
    if (passed && age < pace->lag_ns)
        pace->lag_ns = age;
    if (!passed && age >= pace->lag_ns)
        pace->lag_ns = 2 * age + 1;
}

void model_saw_wait(CUstream stream)
{
    struct pace *pace = pace_of(stream);
    if (pace)
        pace->waited_ns = model.now_ns;
    if (!stream)
        state.waited_ns = model.now_ns;
}

void model_forget_stream(CUstream stream)
{
    struct pace *pace = pace_of(stream);
    if (pace)
        table_remove(&state.paces, pace);
}
