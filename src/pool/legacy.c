#include "pool/legacy.h"

#include "pool/gate.h"

POOL_STATE atomic_bool blocking_streams_exist;

void pool_stream_in_use(unsigned flags)
{
    if (!(flags & CU_STREAM_NON_BLOCKING) && !PEEK(blocking_streams_exist))
        blocking_streams_exist = true;
}

/* An event on a stream that is not capturing harms no capture. Twice, since much depends on it. */
static void stand_in_for_free(struct thread *self, struct stream *stream, CUstream handle)
{
    if (!gate_enter_relaxed(self))
        return;
    if (!stream_fence(stream, handle))
        stream_fence(stream, handle);
    gate_leave(self);
}

/* With no record the block waits for every context, which covers the blocking streams too. */
void legacy_barrier(struct thread *self, struct stream *stream)
{
    if (stream)
        stand_in_for_free(self, stream, CU_STREAM_LEGACY);
}

/* The wait vouches for no more than the newest event that is already on the stream. */
struct pool_wait legacy_before_wait(struct thread *self, struct stream *stream, CUstream handle)
{
    if (PEEK(stream->timeline.fenced) <= stream_last_stamp(stream) && !pool_is_capturing(handle))
        stand_in_for_free(self, stream, handle);
    return (struct pool_wait){&stream->timeline, atomic_load(&stream->timeline.fenced)};
}
