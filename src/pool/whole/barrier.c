#include "pool/whole/barrier.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/settings.h"
#include "pool/gate/gate.h"

POOL_STATE static struct {
    _Alignas(CACHE_LINE) atomic_bool since_wait;
} launches;

static bool frees_are_ordered(void)
{
    static atomic_bool noted;

    if (settings.free_mode != FREE_ORDERED)
        return false;
    if (device.context_wait && context_is_alone())
        return true;
    if (!PEEK(noted) && !atomic_exchange(&noted, true))
        log_warn("GPUSHIM_FREE=ordered needs %s, so cudaFree waits",
                 device.context_wait ? "a program with one context" : "a driver for CUDA 12.5");
    return false;
}

void pool_note_launch(void)
{
    if (!PEEK(launches.since_wait))
        POKE(launches.since_wait, true);
}

/* On the event, or on the context if there is none. Asking first is cheaper, but only a real wait
 * prints what kernels have left for printf. */
static CUresult wait_for_device(struct thread *self, struct context *context, CUevent event,
                                bool launched, uint64_t *waited_ticks)
{
    if (event && !launched && context_is_alone() && device.event_query(event) == CUDA_SUCCESS) {
        if (waited_ticks)
            *waited_ticks = 1; /* the least there is: 0 would mean that this free never waits */
        return CUDA_SUCCESS;
    }

    uint64_t start = waited_ticks ? clock_ticks() : 0;
    if (event)
        gate_wait(self);

    CUresult result = event ? device.event_sync(event) : context_sync(context);
    if (waited_ticks)
        *waited_ticks = clock_ticks() - start;
    return result;
}

/* Puts all earlier work of the context before all later work, as the driver's cudaFree does. */
static CUresult context_barrier(struct thread *self, struct context *context,
                                uint64_t *waited_ticks)
{
    bool ordered = frees_are_ordered();

    if (!device.context_record)
        return wait_for_device(self, context, NULL, true, waited_ticks);

    CUcontext handle = atomic_load(&context->handle);
    CUevent event = context_wait_event(context, self);
    bool launched = PEEK(launches.since_wait) && atomic_exchange(&launches.since_wait, false);
    uint64_t ticket = ticket_take();
    CUresult result = event ? device.context_record(handle, event) : CUDA_ERROR_OUT_OF_MEMORY;
    if (result != CUDA_SUCCESS)
        return result;
    if (ordered)
        return device.context_wait(handle, event);
    result = wait_for_device(self, context, event, launched, waited_ticks);
    if (result == CUDA_SUCCESS)
        timeline_retire(&context->timeline, ticket);
    return result;
}

CUresult barrier_pass(struct thread *self, struct whole *block, uint64_t *waited_ticks)
{
    block->stamp = ticket_stamp();
    if (!context_is_alone()) {
        if (!device.context_record)
            return CUDA_ERROR_NOT_SUPPORTED;
        contexts_fence(block->stamp, block->context);
    }
    return context_barrier(self, block->context, waited_ticks);
}

void barriers_finish(struct thread *self)
{
    if (settings.free_mode != FREE_ORDERED || !self || !gate_enter_relaxed(self))
        return;
    for (struct thread *thread = thread_first(); thread; thread = thread->next) {
        for (struct wait_event *wait = atomic_load(&thread->wait_events); wait; wait = wait->next) {
            CUevent event = atomic_load(&wait->event);

            if (event)
                pool_note_error(device.event_sync(event));
        }
    }
    gate_leave(self);
}
