#include "pool/order/context.h"

#include "base/clock.h"
#include "pool/gate/gate.h"
#include "pool/whole/cache.h"

POOL_STATE static struct lock contexts_lock;
POOL_STATE static _Atomic(struct context *) contexts;
POOL_STATE static atomic_uint live_count;
POOL_STATE static atomic_bool memory_shared;
POOL_STATE static atomic_bool greens_exist;

struct context *context_first(void)
{
    return atomic_load(&contexts);
}

struct context *context_find(CUcontext handle)
{
    for (struct context *context = context_first(); handle && context; context = context->next)
        if (atomic_load(&context->handle) == handle)
            return context;
    return NULL;
}

static struct card *card_get(CUdevice ordinal)
{
    for (struct context *context = context_first(); context; context = context->next)
        if (context->card->ordinal == ordinal)
            return context->card;
    return card_create(ordinal);
}

static struct context *vacant_record(CUdevice ordinal)
{
    for (struct context *context = context_first(); context; context = context->next)
        if (context->card->ordinal == ordinal && !context_is_live(context))
            return context;

    struct context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->cache = cache_create();
    context->card = context->cache ? card_get(ordinal) : NULL;
    if (!context->card) {
        free(context->cache);
        free(context);
        return NULL;
    }
    context->next = context_first();
    atomic_store(&contexts, context);
    return context;
}

static bool describe(CUcontext handle, CUdevice *ordinal, unsigned *flags)
{
    if (device.context_push(handle) != CUDA_SUCCESS)
        return false;

    bool known = device.context_device(ordinal) == CUDA_SUCCESS &&
                 device.context_flags(flags) == CUDA_SUCCESS;
    device.context_pop(&handle);
    return known;
}

static bool open_record(CUcontext handle, bool primary, CUstream own_stream)
{
    CUdevice ordinal;
    unsigned flags;
    struct context *context = describe(handle, &ordinal, &flags) ? vacant_record(ordinal) : NULL;

    if (!context)
        return false;
    context->primary = primary;
    context->wait_flags = flags & CU_CTX_SCHED_BLOCKING_SYNC ? CU_EVENT_BLOCKING_SYNC : 0;
    atomic_store(&context->own_stream, own_stream);
    timeline_retire(&context->timeline, ticket_take());
    atomic_fetch_add(&live_count, 1);
    atomic_store(&context->handle, handle);
    return true;
}

static CUstream stream_create_in(CUcontext handle)
{
    CUstream stream;

    if (device.context_push(handle) != CUDA_SUCCESS)
        return NULL;
    if (device.stream_create(&stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS)
        stream = NULL;
    device.context_pop(&handle);
    return stream;
}

void context_add(CUcontext handle, bool primary)
{
    lock_acquire(&contexts_lock);
    /* Work in a context with no record could not be waited for. */
    if (!context_find(handle) && !open_record(handle, primary, NULL))
        context_share_memory(false);
    lock_release(&contexts_lock);
}

struct context *context_get(CUcontext handle)
{
    struct context *context = context_find(handle);

    if (context || !handle || greens_exist)
        return context;

    /*
     * Not seen being made, so it is a primary context that the runtime woke by its private means,
     * or one that is current but has ended. Only a live one can make a stream.
     */
    lock_acquire(&contexts_lock);
    CUstream own_stream = context_find(handle) ? NULL : stream_create_in(handle);
    if (own_stream)
        open_record(handle, true, own_stream);
    lock_release(&contexts_lock);
    return context_find(handle);
}

struct context *context_current(void)
{
    CUcontext handle;

    return device.context_current(&handle) == CUDA_SUCCESS ? context_get(handle) : NULL;
}

static struct wait_event *find_wait_event(const struct thread *thread,
                                          const struct context *context)
{
    struct wait_event *wait = atomic_load(&thread->wait_events);

    while (wait && wait->context != context)
        wait = wait->next;
    return wait;
}

void context_close(struct context *context)
{
    lock_acquire(&contexts_lock);
    timeline_abandon(&context->timeline);
    for (struct thread *thread = thread_first(); thread; thread = thread->next) {
        struct wait_event *wait = find_wait_event(thread, context);

        if (wait)
            atomic_store(&wait->event, NULL);
    }
    atomic_store(&context->own_stream, NULL);
    atomic_store(&context->handle, NULL);
    if (atomic_fetch_sub(&live_count, 1) == 1) {
        greens_exist = false;
        memory_shared = false;
    }
    lock_release(&contexts_lock);
}

struct context *context_live_on_card(struct context *context)
{
    if (context_is_live(context))
        return context;
    for (struct context *other = context_first(); other; other = other->next)
        if (other->card == context->card && context_is_live(other))
            return other;
    return NULL;
}

CUstream context_own_stream(struct context *context)
{
    if (!atomic_load(&context->own_stream)) {
        lock_acquire(&contexts_lock);
        if (!context->own_stream && context_is_live(context))
            context->own_stream = stream_create_in(context->handle);
        lock_release(&contexts_lock);
    }
    return atomic_load(&context->own_stream);
}

CUevent context_wait_event(struct context *context, struct thread *self)
{
    struct wait_event *wait = find_wait_event(self, context);
    CUevent event;

    if (UNLIKELY(!wait)) {
        wait = malloc(sizeof *wait);
        if (!wait)
            return NULL;
        *wait = (struct wait_event){context, NULL, atomic_load(&self->wait_events)};
        atomic_store(&self->wait_events, wait);
    }
    if (UNLIKELY(!atomic_load(&wait->event)) && context_is_live(context) &&
        event_create_in(context->handle, context->wait_flags, &event) == CUDA_SUCCESS)
        atomic_store(&wait->event, event);
    return atomic_load(&wait->event);
}

bool context_is_alone(void)
{
    return atomic_load(&live_count) <= 1;
}

bool context_memory_is_shared(void)
{
    return atomic_load(&memory_shared);
}

void context_share_memory(bool green)
{
    memory_shared = true;
    if (green)
        greens_exist = true;
}

static bool is_behind(const struct context *context, uint64_t stamp)
{
    return context_is_live(context) && !timeline_passed(&context->timeline, stamp);
}

bool contexts_passed(uint64_t stamp)
{
    for (struct context *context = context_first(); context; context = context->next)
        if (is_behind(context, stamp))
            return false;
    return true;
}

void contexts_fence(uint64_t stamp, const struct context *except)
{
    for (struct context *context = context_first(); context; context = context->next)
        if (context != except && is_behind(context, stamp) &&
            PEEK(context->timeline.fenced) <= stamp)
            timeline_fence(&context->timeline, context->handle, NULL);
}

void contexts_poll(uint64_t stamp)
{
    for (struct context *context = context_first(); context; context = context->next)
        if (is_behind(context, stamp))
            timeline_poll(&context->timeline);
}

/* Polls instead of waiting, so that the gate is free in between and the wait has an end. */
void contexts_settle(struct thread *self, uint64_t patience_ns)
{
    uint64_t stamp = ticket_stamp();
    uint64_t start = clock_now_ns();

    for (unsigned round = 0; device.context_record && gate_enter(self); lock_pause(&round)) {
        contexts_fence(stamp, NULL);
        contexts_poll(stamp);
        gate_leave(self);
        if (contexts_passed(stamp) || clock_now_ns() - start >= patience_ns)
            return;
    }
}

CUresult context_sync(struct context *context)
{
    CUcontext handle = atomic_load(&context->handle);
    uint64_t ticket = ticket_take();
    CUresult result = device.context_push(handle);

    if (result != CUDA_SUCCESS)
        return result;
    result = device.context_sync();
    device.context_pop(&handle);
    if (result == CUDA_SUCCESS)
        timeline_retire(&context->timeline, ticket);
    return result;
}
