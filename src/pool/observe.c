#include "pool/observe.h"

#include "pool/context.h"
#include "pool/gate.h"
#include "pool/legacy.h"

void (*pool_observer)(enum pool_news news, uint64_t subject, uint64_t figure);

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
