#include "pool/order/legacy.h"

#include "base/log.h"
#include "pool/gate/gate.h"

POOL_STATE atomic_bool blocking_streams_exist;

void pool_stream_in_use(unsigned flags)
{
    if (!(flags & CU_STREAM_NON_BLOCKING) && !PEEK(blocking_streams_exist))
        blocking_streams_exist = true;
}

bool legacy_barrier(struct thread *self, struct stream *stream)
{
    if (!gate_enter_relaxed(self))
        return false;

    bool recorded = stream_fence(stream, CU_STREAM_LEGACY);
    gate_leave(self);
    return recorded;
}

/* The event comes after the legacy stream's work, but a sync passes it by unless the stream is made
 * to wait for it. Neither harms a capture on another stream. Returns the event's ticket, or 0. */
static uint64_t stand_in_for_frees(struct stream *stream, CUstream handle)
{
    if (PEEK(stream->timeline.fenced) <= stream_last_stamp(stream) && !stream_fence(stream, handle))
        return 0;
    return timeline_join(&stream->timeline, handle);
}

/* The block may have a new user by now, so there is nothing left to hold back. */
static void warn_of_lost_order(void)
{
    static atomic_bool warned;

    if (!(gate_halts() & HALT_FAULT) && !atomic_exchange(&warned, true))
        log_warn("the driver refused an event, so a wait for a blocking stream may not cover the "
                 "legacy stream's work on memory that was freed there");
}

struct pool_wait legacy_before_wait(struct thread *self, struct stream *stream, CUstream handle)
{
    uint64_t ticket = ticket_take();

    if (stream_last_stamp(stream) < PEEK(stream->ordered_below))
        return (struct pool_wait){&stream->timeline, ticket};
    if (pool_is_capturing(handle) || !gate_enter_relaxed(self))
        return (struct pool_wait){0};
    ticket = stand_in_for_frees(stream, handle);
    if (!ticket)
        ticket = stand_in_for_frees(stream, handle);
    gate_leave(self);
    if (!ticket)
        warn_of_lost_order();
    atomic_raise(&stream->ordered_below, ticket);
    return (struct pool_wait){&stream->timeline, ticket};
}
