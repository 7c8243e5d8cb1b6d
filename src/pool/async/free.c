/* Frees of arena blocks that come from elsewhere: another stream, cudaFree, or a halted pool. */
#include "pool/async/async.h"
#include "pool/gate/gate.h"
#include "pool/idle/idle.h"
#include "pool/order/legacy.h"
#include "pool/order/route.h"
#include "pool/whole/whole.h"

/*
 * Recording an event and asking about it cost as much as dozens of hits, so one event covers a
 * batch of frees: this many bytes, this many blocks, or half the idle limit. A sync or a context's
 * fence covers the rest.
 */
#define BATCH_BYTES (32 * MIB)
#define BATCH_BLOCKS 128

static struct route *open_route(struct thread *self, CUstream handle)
{
    if (!gate_enter(self))
        return gate_halts() & HALT_TEARDOWNS ? NULL : route_find(self, handle);

    struct route *route = route_open(self, handle);
    gate_leave(self);
    return route;
}

/* The live block at the address, with its arena locked; or null. */
static struct block *lock_block(struct thread *self, CUdeviceptr address, struct arena *owner)
{
    arena_lock(owner, self);

    struct block *block = arena_find(owner, address);
    if (!block)
        arena_unlock(owner, self);
    return block;
}

/* An owner past the limit has its requests forwarded, so no more frees would fill the batch. */
static void add_to_batch(struct thread *self, const struct arena *owner, struct stream *stream,
                         CUstream handle, uint64_t size)
{
    uint64_t limit = arena_card(owner)->idle_limit;

    /* Threads that share the stream may lose each other's counts, which only delays a fence. */
    BUMP(stream->unfenced_bytes, larger(size, BATCH_BYTES / BATCH_BLOCKS));

    bool full = PEEK(stream->unfenced_bytes) >= smaller(BATCH_BYTES, limit / 2);
    if ((full || PEEK(owner->pending_bytes) > limit) && gate_enter_relaxed(self)) {
        stream_fence(stream, handle);
        gate_leave(self);
    }
}

static bool is_too_large_to_hold(const struct arena *owner, const struct block *block)
{
    return block->segment->kind == SEGMENT_SINGLE &&
           PEEK(owner->pending_bytes) + block->size > arena_card(owner)->idle_limit;
}

/* Ends the hold on the owner. A null stream is one that the pool has no record of. */
static void put(struct thread *self, struct arena *owner, struct block *block,
                struct stream *stream, CUstream handle)
{
    if (stream == owner->stream) {
        arena_put(owner, block);
        arena_unlock(owner, self);
        if (arena_over_lease(owner))
            idle_settle(self, owner, handle);
        return;
    }

    uint64_t size = block->size;
    uint64_t stamp = ticket_stamp();
    arena_put_pending(owner, block, stream, stamp);
    arena_unlock(owner, self);
    if (stream) {
        atomic_raise(&stream->foreign_stamp, stamp);
        add_to_batch(self, owner, stream, handle, size);
    }
}

/* Ends the hold on the owner. The segment goes back as the block would have without the pool. */
static CUresult give_back(struct thread *self, struct arena *owner, struct block *block,
                          CUstream handle)
{
    struct segment *segment = block->segment;
    struct ledger *ledger = owner->usage.ledger;
    CUdeviceptr address = segment->base;

    arena_put_finished(owner, block);
    arena_remove_segment(owner, segment);
    arena_unlock(owner, self);
    segment_map_remove(segment);
    ledger_change_begin(ledger);
    ledger_unreserve(ledger, address, segment->size);
    free(segment);

    CUresult result = request_forward_free(self, address, handle, FORWARD_LIMIT);
    ledger_change_end(ledger);
    return result;
}

CUresult async_free_elsewhere(struct thread *self, struct route *route, CUdeviceptr address,
                              CUstream handle)
{
    gate_settled_halts();

    struct arena *owner = segment_map_find(address);
    if (!owner)
        return whole_free_async(self, address, handle);
    if (!route) {
        CUresult result = request_check_free(handle);

        if (result != CUDA_SUCCESS)
            return result;
        route = open_route(self, handle);
    }

    /* With no stream the block waits for every context, which covers the blocking streams too. */
    struct stream *stream = route ? route->stream : NULL;
    if (stream && legacy_needs_barrier(handle) && !legacy_barrier(self, stream))
        stream = NULL;

    struct block *block = lock_block(self, address, owner);
    if (!block)
        return CUDA_ERROR_INVALID_VALUE;
    if (stream != owner->stream && is_too_large_to_hold(owner, block))
        return give_back(self, owner, block, handle);
    put(self, owner, block, stream, handle);
    return CUDA_SUCCESS;
}

CUresult async_free_finished(struct thread *self, struct arena *arena, CUdeviceptr address)
{
    CUresult result = request_check_free(NULL);

    if (result != CUDA_SUCCESS)
        return result;

    struct block *block = lock_block(self, address, arena);
    if (!block)
        return CUDA_ERROR_INVALID_VALUE;
    arena_put_finished(arena, block);
    arena_unlock(arena, self);
    if (arena_over_lease(arena))
        idle_settle(self, arena, NULL);
    return CUDA_SUCCESS;
}
