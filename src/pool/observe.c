#include "pool/observe.h"

#include "pool/async/arena.h"
#include "pool/gate/gate.h"
#include "pool/order/context.h"
#include "pool/order/legacy.h"
#include "pool/whole/cache.h"

void (*pool_observer)(enum pool_news news, uint64_t subject, uint64_t figure);
void (*pool_on_shortage)(const char *call, size_t size);

static void ask_device(struct pool_memory *memory)
{
    struct thread *self = thread_self();

    if (!self || !gate_enter_relaxed(self))
        return;
    if (device.context_device(&memory->ordinal) != CUDA_SUCCESS ||
        device.memory_info(&memory->device_free, &memory->device_total) != CUDA_SUCCESS)
        memory->device_total = 0;
    gate_leave(self);
}

struct pool_memory pool_survey_memory(void)
{
    struct pool_memory memory = {.live = ledger_live(&total_ledger)};
    uint64_t reserved = PEEK(total_ledger.reserved);

    for (struct context *context = context_first(); context; context = context->next)
        memory.idle += cache_bytes_above(context->cache, 0);
    for (struct arena *arena = arena_first(); arena; arena = arena->next)
        memory.idle += PEEK(arena->idle);
    memory.pinned = reserved - smaller(memory.live + memory.idle, reserved);
    ask_device(&memory);
    return memory;
}

void pool_mark(struct pool_mark *mark)
{
    struct thread *self = thread_self();

    if (!self) {
        *mark = (struct pool_mark){{0}, 0};
        return;
    }
    for (size_t kind = 0; kind < REUSE_KIND_COUNT; kind++)
        mark->reuse[kind] = PEEK(self->counters.reuse[kind]);
    mark->misses = PEEK(self->counters.misses);
    self->last_forward = SERVED_NOT;
}

unsigned pool_served_since(const struct pool_mark *mark)
{
    const struct thread *self = this_thread;

    if (!self)
        return SERVED_NOT;
    if (self->last_forward != SERVED_NOT)
        return self->last_forward;
    for (unsigned kind = 0; kind < REUSE_KIND_COUNT; kind++)
        if (PEEK(self->counters.reuse[kind]) != mark->reuse[kind])
            return SERVED_REUSED + kind;
    return PEEK(self->counters.misses) != mark->misses ? SERVED_NEW : SERVED_KEPT;
}

unsigned pool_restraints(void)
{
    uint64_t reasons = gate_halts();

    return (reasons >= HALT_CAPTURE ? RESTRAINT_CAPTURE : 0) |
           (reasons & HALT_FAULT ? RESTRAINT_FAULT : 0) |
           (reasons & HALT_EXIT ? RESTRAINT_EXIT : 0) |
           (context_memory_is_shared() ? RESTRAINT_SHARED : 0) |
           (PEEK(blocking_streams_exist) ? RESTRAINT_BLOCKING : 0);
}

void pool_restrain(unsigned restraints)
{
    atomic_store(&halts.reasons, (restraints & RESTRAINT_CAPTURE ? HALT_CAPTURE : 0) |
                                     (restraints & RESTRAINT_FAULT ? HALT_FAULT : 0) |
                                     (restraints & RESTRAINT_EXIT ? HALT_EXIT : 0));
    if (restraints & RESTRAINT_BLOCKING)
        pool_stream_in_use(CU_STREAM_DEFAULT);
    if (restraints & RESTRAINT_SHARED && !context_memory_is_shared())
        pool_peer_access_enabled();
}
