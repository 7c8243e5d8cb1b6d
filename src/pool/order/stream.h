/*
 * The pool's record of a stream. It is tied to a handle only until that stream is destroyed, so a
 * handle that comes back gets a record afresh. A closed record keeps its arenas, and passes to a
 * new stream of the same context once the old one's frees are complete.
 */
#ifndef GPUSHIM_POOL_ORDER_STREAM_H
#define GPUSHIM_POOL_ORDER_STREAM_H

#include "pool/order/context.h"

struct stream_key {
    CUstream handle;
    CUcontext context;     /* for the default streams, which each context has */
    struct thread *thread; /* for the per-thread one */
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): every hit reads the first line
struct stream {
    _Alignas(CACHE_LINE) _Atomic uint64_t generation; /* moves when routes to it must be dropped */
    struct context *context;
    atomic_bool blocking;           /* ordered with the legacy stream (legacy.h) */
    _Atomic(struct arena *) arenas; /* only ever grows at its head */

    _Alignas(CACHE_LINE) struct timeline timeline;
    _Atomic uint64_t ordered_below; /* frees with lower stamps have a real item behind them */

    /* Blocks of other arenas that were freed on this stream. */
    _Atomic uint64_t foreign_stamp;
    _Atomic uint64_t unfenced_bytes;

    /* Under the table's lock. */
    struct stream_key key;
    UT_hash_handle hh;
    struct stream *prev, *next; /* in its thread's list, or its context's when closed */
};

static inline bool stream_is_default(CUstream handle)
{
    return (uintptr_t)handle <= (uintptr_t)CU_STREAM_PER_THREAD;
}

/* A null stream stands for one that the pool has no record of. */
static inline bool stream_passed(const struct stream *stream, uint64_t stamp)
{
    if (!stream)
        return contexts_passed(stamp);
    return timeline_passed(&stream->timeline, stamp) ||
           timeline_passed(&stream->context->timeline, stamp);
}

uint64_t stream_last_stamp(const struct stream *stream);

/* Whether every free on the stream is known to be complete. */
bool stream_is_settled(const struct stream *stream);

/* Inside the gate. Asks the driver about the fences that are there. */
void stream_poll(struct stream *stream, uint64_t stamp);

/* Inside the gate, in a call that names the handle. */
bool stream_fence(struct stream *stream, CUstream handle);

/* Both give the generation that goes with the answer. */
struct stream *stream_find(const struct stream_key *key, uint64_t *generation);
struct stream *stream_open(const struct stream_key *key, uint64_t *generation); /* in the gate */

struct source;
struct arena *stream_arena(struct stream *stream, struct source *source);

bool stream_any_open(void);
void stream_drop_all_routes(void);

void stream_close(struct stream *stream);
void stream_close_own(struct thread *thread);
void stream_close_context(struct context *context);

#endif
