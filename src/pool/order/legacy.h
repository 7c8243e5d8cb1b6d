/*
 * The implicit order between the legacy stream and blocking streams, per-thread ones included.
 *
 * The driver's free is an item on its stream, so it comes after earlier work on the other side. A
 * pooled free puts nothing there. The next item on that stream makes up for it, except in two
 * cases, where an event stands in for the free:
 *
 *   - The free was on the legacy stream, and the block's next user is on a blocking stream.
 *   - The free was on a blocking stream, and the program next waits for that stream.
 */
#ifndef GPUSHIM_POOL_ORDER_LEGACY_H
#define GPUSHIM_POOL_ORDER_LEGACY_H

#include "pool/order/stream.h"

extern HIDDEN atomic_bool blocking_streams_exist;

ALWAYS_INLINE bool legacy_needs_barrier(CUstream handle)
{
    return handle == CU_STREAM_LEGACY && PEEK(blocking_streams_exist);
}

/* Outside the gate, before a free on the legacy stream. False if no event could be recorded. */
bool legacy_barrier(struct thread *self, struct stream *stream);

/* Outside the gate, before a wait for a blocking stream whose frees are not known to be done. */
struct pool_wait legacy_before_wait(struct thread *self, struct stream *stream, CUstream handle);

#endif
