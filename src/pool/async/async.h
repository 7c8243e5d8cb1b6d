/* cudaMallocAsync and cudaFreeAsync: blocks of arenas. */
#ifndef GPUSHIM_POOL_ASYNC_ASYNC_H
#define GPUSHIM_POOL_ASYNC_ASYNC_H

#include "pool/async/arena.h"
#include "pool/common/request.h"

/* cudaFree of an address in one of this arena's segments. */
CUresult async_free_finished(struct thread *self, struct arena *arena, CUdeviceptr address);

/* A request that the calling thread's routes and arenas could not serve as they stood. */
CUresult async_miss(struct thread *self, const struct request *request);

/* cudaFreeAsync in every case but the plain one: a block of the route's own arena. */
CUresult async_free_elsewhere(struct thread *self, struct route *route, CUdeviceptr address,
                              CUstream handle);

/* Tries the arena as it stands. */
ALWAYS_INLINE struct block *async_take(struct thread *self, struct arena *arena, size_t size)
{
    arena_lock(arena, self);
    struct block *block = arena_take(arena, size);
    arena_unlock(arena, self);
    return block;
}

#endif
