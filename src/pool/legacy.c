#include "pool/legacy.h"

#include "pool/gate.h"

POOL_STATE atomic_bool blocking_streams_exist;

void pool_stream_in_use(unsigned flags)
{
    if (!(flags & CU_STREAM_NON_BLOCKING) && !PEEK(blocking_streams_exist))
        blocking_streams_exist = true;
}

/* Each step has two tries, since the program's results may depend on it. */
static void stand_in_for_free(struct stream *stream, CUstream handle)
{
    if (!stream_fence(stream, handle))
        stream_fence(stream, handle);
}

/* With no record the block waits for every context, which covers the blocking streams too. */
void legacy_barrier(struct thread *self, struct stream *stream)
{
    if (!stream || !gate_enter_relaxed(self))
        return;
    stand_in_for_free(stream, CU_STREAM_LEGACY);
    gate_leave(self);
}

/* The event comes after the legacy stream's work, but a sync passes it by unless the stream is made
 * to wait for it. Neither harms a capture on another stream. */
struct pool_wait legacy_before_wait(struct thread *self, struct stream *stream, CUstream handle)
{
    uint64_t ticket = ticket_take();

    if (stream_last_stamp(stream) < PEEK(stream->ordered_below))
        return (struct pool_wait){&stream->timeline, ticket};
    if (pool_is_capturing(handle) || !gate_enter_relaxed(self))
        return (struct pool_wait){0};
    if (PEEK(stream->timeline.fenced) <= stream_last_stamp(stream))
        stand_in_for_free(stream, handle);
    ticket = timeline_join(&stream->timeline, handle);
    if (!ticket)
        ticket = timeline_join(&stream->timeline, handle);
    gate_leave(self);
    atomic_raise(&stream->ordered_below, ticket);
    return (struct pool_wait){&stream->timeline, ticket};
}
