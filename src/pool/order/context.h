/*
 * The contexts that the pool works in. When one ends its record waits, with whatever segments
 * survive, for the next context on the same card.
 */
#ifndef GPUSHIM_POOL_ORDER_CONTEXT_H
#define GPUSHIM_POOL_ORDER_CONTEXT_H

#include "pool/common/card.h"
#include "pool/common/thread.h"
#include "pool/order/timeline.h"

struct context {
    _Atomic(CUcontext) handle; /* null while the record waits */
    struct card *card;
    struct context *next;
    bool primary;
    unsigned wait_flags; /* for events that must wait as the context does: spinning or asleep */
    struct timeline timeline;
    _Atomic(CUstream) own_stream; /* the pool's, for releases and fills */
    struct cache *cache;
    struct stream *closed_streams; /* oldest first; under the stream table's lock */
    _Atomic uint64_t releases_begun, releases_finished;
    _Atomic(struct stray *) strays;
};

/* The list only ever grows at its head, so it can be walked with no lock. */
struct context *context_first(void);

static inline bool context_is_live(const struct context *context)
{
    return atomic_load(&context->handle) != NULL;
}

struct context *context_find(CUcontext handle);

/* Inside the gate. Finds or adds the record; null for a context that the pool keeps out of. */
struct context *context_get(CUcontext handle);
struct context *context_current(void);

/* This context if it is live, else another on its card, else null. */
struct context *context_live_on_card(struct context *context);

/* Inside the gate. Makes the pool's own stream on first use; null on failure. */
CUstream context_own_stream(struct context *context);

/* Inside the gate. An event for this thread to record and wait on; null on failure. */
CUevent context_wait_event(struct context *context, struct thread *self);

bool context_is_alone(void);

/* Whether peers or green contexts may touch cudaMalloc memory in ways the pool cannot follow. */
bool context_memory_is_shared(void);
void context_share_memory(bool green);

/* Whether every live context has passed the stamp. */
bool contexts_passed(uint64_t stamp);

/* Inside the gate: fences, and then polls, the live contexts that have not passed the stamp. */
void contexts_fence(uint64_t stamp, const struct context *except);
void contexts_poll(uint64_t stamp);

/* Outside the gate. Waits until all work submitted so far is done, or the time is up. */
void contexts_settle(struct thread *self, uint64_t patience_ns);

/*
 * Inside the gate, for drivers with no context events. This is the one wait for the device that a
 * new capture has to sit out, as it would sit out the driver's own cuMemFree.
 */
CUresult context_sync(struct context *context);

void context_add(CUcontext handle, bool primary);
void context_close(struct context *context);

#endif
