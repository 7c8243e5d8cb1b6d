/*
 * The memory pool, as the hooks see it.
 *
 * Vocabulary
 *   whole block  one cuMemAlloc, serving one cudaMalloc at a time; never split (whole/cache.h)
 *   source       a driver pool that async requests name (async/source.h)
 *   segment      one allocation from a source, cut into blocks (async/heap.h)
 *   arena        the segments of one stream and one source (async/arena.h)
 *   ticket       a point in the process's order of frees and waits (order/timeline.h)
 *   gate         keeps the pool's own driver calls clear of captures and teardown (gate/gate.h)
 *
 * Invariants
 *   - An address inside a segment, or of a cached block, never reaches the driver's free.
 *   - Free space in an arena is ready for work on that arena's stream, and for nothing else until
 *     its ticket has passed.
 *   - A program's stream is used only inside a call that names it.
 *   - No lock is held across a wait for the device.
 *   - Thread, context, stream, source and arena records are reused but never freed, so a stale
 *     pointer to one is safe to follow.
 *
 * Lock order: gate, then the table of contexts, streams or sources, then one arena, cache class or
 * timeline, then one registry shard or the segment map.
 *
 * A stream handle passed in here is never 0: the hooks spell out which default stream is meant.
 */
#ifndef GPUSHIM_POOL_POOL_H
#define GPUSHIM_POOL_POOL_H

#include <stdbool.h>

#include "base/figures.h"
#include "pool/device.h"

/* Once `device` and the settings are filled in. */
void pool_init(void);

/* Back to an empty pool, with no driver call and no lock taken: for a forked child. */
void pool_forget(void);

/* Each of these gives the final answer, forwarding to the driver where it must. */
CUresult pool_malloc(CUdeviceptr *address, size_t size);
CUresult pool_free(CUdeviceptr address, uint64_t *waited_ticks);
CUresult pool_malloc_async(CUdeviceptr *address, size_t size, CUstream handle);
CUresult pool_malloc_from(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream handle);
CUresult pool_free_async(CUdeviceptr address, CUstream handle);

/* Applies GPUSHIM_FILL to new memory: in stream order, or at once if handle is null. */
void pool_fill(CUdeviceptr address, size_t size, CUstream handle);

/* After each launch. */
void pool_note_launch(void);

/* Every error that the driver returns comes by here, so that sticky ones halt the pool. */
void pool_note_error(CUresult result);

/* Around a call that is safe to repeat:  do result = call(); while (pool_retry(&retry, result)); */
struct pool_retry {
    uint64_t releases; /* the count of releases that the last attempt could profit from */
    unsigned attempts;
    bool despite_capture; /* the call is no part of any capture that may be open */
};
struct pool_retry pool_retry_begin(void);
bool pool_make_room(struct pool_retry *retry);

static inline bool pool_retry(struct pool_retry *retry, CUresult result)
{
    return UNLIKELY(result == CUDA_ERROR_OUT_OF_MEMORY) && pool_make_room(retry);
}

/* Around a wait or query: if it succeeds, frees made before it began are complete. */
struct pool_wait {
    struct timeline *timeline;
    uint64_t ticket;
};
struct pool_wait pool_stream_wait_begin(CUstream handle);
struct pool_wait pool_context_wait_begin(CUcontext handle); /* null: the current one */
void pool_wait_end(struct pool_wait wait, CUresult result);

/* The program has a stream with these flags, other than the legacy one. */
void pool_stream_in_use(unsigned flags);

/* Around cuStreamDestroy. */
void pool_stream_destroying(CUstream handle);
void pool_stream_destroyed(CUstream handle);

/* Around a call that begins a capture, and after one that may have ended it. */
void pool_capture_beginning(void);
void pool_capture_begun(CUstream handle, CUresult result);
void pool_capture_ended(CUstream handle, CUresult result);
bool pool_is_capturing(CUstream handle);

void pool_context_created(CUcontext handle, bool primary);
CUcontext pool_primary_context(CUdevice ordinal); /* null if the pool knows of none */
void pool_peer_access_enabled(void);
void pool_green_context_created(void);

/* CUDA is about to shut down. From now on the pool makes no driver call of its own. */
void pool_exiting(void);

/* Around a call that may end a context, or likely will; in between, name each one that it ended. */
void pool_teardown_begin(bool likely);
void pool_context_ended(CUcontext handle);
void pool_teardown_end(void);

void pool_source_created(CUmemoryPool pool, const CUmemPoolProps *properties);
void pool_source_destroying(CUmemoryPool pool);
void pool_source_switched(void); /* a device's current pool may have changed */

/* What the program would see of an address without the pool. */
struct pool_range {
    enum {
        RANGE_FOREIGN, /* the driver knows best */
        RANGE_UNUSED,  /* the pool's, and not allocated */
        RANGE_LIVE,
    } state;
    CUdeviceptr base;
    size_t size;
    uint64_t id;
};
struct pool_range pool_range_of(CUdeviceptr address);

/* The block at this address is being shared outside the process, so must not be reused. */
void pool_exporting(CUdeviceptr address);

CUresult pool_source_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value);
void pool_source_trim(CUmemoryPool pool, size_t keep);

/* Resets the peak of used bytes: the pool's, and by calling `set` the driver's. */
typedef CUresult pool_attribute_setter(CUmemoryPool pool, CUmemPool_attribute attribute,
                                       void *value);
CUresult pool_source_reset_peak(CUmemoryPool pool, cuuint64_t *value, pool_attribute_setter *set);

/* Releases all idle memory, with a short wait for frees in flight. False if the pool is halted. */
bool pool_trim(uint64_t *released_bytes);

/* Before cuMemGetInfo. Returns pool_releasable_bytes, which count as free on the current device. */
uint64_t pool_prepare_memory_info(void);
uint64_t pool_releasable_bytes(void);

/* How often to keep house, for a caller whose other chores want that every wanted_ns. */
uint64_t pool_housekeeping_period(uint64_t wanted_ns);

/* Releases what has been idle for too long. Call it about every period_ns. */
void pool_housekeep(uint64_t now_ns, uint64_t period_ns);

/* Takes no lock, so it is safe in a signal handler. */
void pool_read_figures(struct pool_figures *figures);

#endif
