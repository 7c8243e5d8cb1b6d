/*
 * The paths that almost every async call takes: same stream as last time, memory at hand.
 *
 * The outer functions serve a free, and a request for the size that was just freed, for the thread
 * that owns the arena's lock. They call nothing and use no atomic read-modify-write.
 */
#include "pool/async/async.h"
#include "pool/gate/gate.h"
#include "pool/idle/idle.h"
#include "pool/order/legacy.h"
#include "pool/order/route.h"

static NOINLINE CUresult malloc_from_arena(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                           CUstream handle)
{
    struct thread *self = thread_self();

    if (UNLIKELY(!self))
        return CUDA_ERROR_OUT_OF_MEMORY;

    bool usual = !gate_halts() && address && size - 1 < LARGEST_REQUEST;
    struct route *route = usual ? route_find(self, handle) : NULL;
    if (LIKELY(route && route->arena && route->pool == pool)) {
        struct block *block = async_take(self, route->arena, size);

        if (LIKELY(block)) {
            BUMP(self->counters.reuse[block->reuse], 1);
            *address = block->address;
            return CUDA_SUCCESS;
        }
    }
    return async_miss(self, &(struct request){address, size, handle, pool != NULL, pool});
}

/* The arena that this thread last used, entered, if it is the right one and the thread's own. */
ALWAYS_INLINE struct arena *enter_last_arena(struct thread *self, CUstream handle)
{
    const struct route *route = self->route;

    if (UNLIKELY(!route_leads_to(route, handle, NULL) || !route->arena || gate_halts()))
        return NULL;
    return LIKELY(bias_enter(&route->arena->lock, &self->holder)) ? route->arena : NULL;
}

ALWAYS_INLINE CUresult malloc_recent(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                     CUstream handle)
{
    struct thread *self = this_thread;
    struct arena *arena = LIKELY(self && address) ? enter_last_arena(self, handle) : NULL;

    if (UNLIKELY(!arena))
        return malloc_from_arena(address, size, pool, handle);

    struct block *block = PEEK(arena->recent);
    if (UNLIKELY(!block || block->size - size >= GRAIN || self->route->pool != pool ||
                 PEEK(arena->usage.live) + size > PEEK(arena->usage.ceiling))) {
        bias_leave(&self->holder);
        return malloc_from_arena(address, size, pool, handle);
    }
    POKE(arena->recent, NULL);
    arena_make_live(arena, block, size);
    *address = block->address;
    bias_leave(&self->holder);
    BUMP(self->counters.reuse[REUSE_SAME_STREAM], 1);
    return CUDA_SUCCESS;
}

CUresult pool_malloc_async(CUdeviceptr *address, size_t size, CUstream handle)
{
    return malloc_recent(address, size, NULL, handle);
}

CUresult pool_malloc_from(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream handle)
{
    if (LIKELY(pool))
        return malloc_recent(address, size, pool, handle);

    struct thread *self = thread_self();
    if (!self)
        return CUDA_ERROR_OUT_OF_MEMORY;
    return async_miss(self, &(struct request){address, size, handle, true, NULL});
}

static NOINLINE CUresult free_to_arena(CUdeviceptr address, CUstream handle)
{
    struct thread *self = thread_self();

    if (UNLIKELY(!self))
        return CUDA_ERROR_OUT_OF_MEMORY;
    BUMP(self->counters.frees, 1);

    struct route *route = gate_halts() ? NULL : route_find(self, handle);
    struct arena *arena = route ? route->arena : NULL;
    if (UNLIKELY(!arena || legacy_needs_barrier(handle)))
        return async_free_elsewhere(self, route, address, handle);

    arena_lock(arena, self);
    struct block *block = arena_find(arena, address);
    if (LIKELY(block))
        arena_put(arena, block);
    arena_unlock(arena, self);
    if (UNLIKELY(!block))
        return async_free_elsewhere(self, route, address, handle);
    if (UNLIKELY(arena_over_lease(arena)))
        idle_settle(self, arena, handle);
    return CUDA_SUCCESS;
}

CUresult pool_free_async(CUdeviceptr address, CUstream handle)
{
    struct thread *self = this_thread;
    struct arena *arena = LIKELY(self) ? enter_last_arena(self, handle) : NULL;

    if (UNLIKELY(!arena))
        return free_to_arena(address, handle);

    struct block *block = arena_find(arena, address);
    if (UNLIKELY(!block || !arena_can_keep(arena, block))) {
        bias_leave(&self->holder);
        return free_to_arena(address, handle);
    }
    arena_keep(arena, block);
    bias_leave(&self->holder);
    BUMP(self->counters.frees, 1);
    return CUDA_SUCCESS;
}
