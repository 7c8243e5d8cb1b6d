/* The pool's record of a calling thread. A new thread takes over the record of one that ended. */
#ifndef GPUSHIM_POOL_COMMON_THREAD_H
#define GPUSHIM_POOL_COMMON_THREAD_H

#include "pool/common/bias.h"
#include "pool/common/state.h"

/* What a stream handle meant when this thread last used it (route.h). */
struct route {
    CUstream handle;
    CUcontext context; /* for a default stream, the context that was current; else null */
    struct stream *stream;
    uint64_t generation; /* the route holds while the stream's is the same */
    CUmemoryPool pool;   /* named by the last request; null for the device's current pool */
    struct arena *arena; /* that served it, or null */
};

#define ROUTE_SETS 16
#define ROUTE_WAYS 4

struct counters {
    _Atomic uint64_t reuse[REUSE_KIND_COUNT];
    _Atomic uint64_t frees;
    _Atomic uint64_t misses;
    _Atomic uint64_t failures;
    _Atomic uint64_t driver_allocations;
    _Atomic uint64_t driver_frees;
    _Atomic uint64_t retries;
    _Atomic uint64_t forwarded[FORWARD_REASON_COUNT];
};

/* The event on which a thread's cudaFree waits in one context. */
struct wait_event {
    const struct context *context;
    _Atomic(CUevent) event; /* null until needed, and again when the context ends */
    struct wait_event *next;
};

struct thread {
    _Alignas(CACHE_LINE) struct route *route; /* the one used last */
    struct bias_holder holder;
    struct counters counters;

    atomic_int gate;                  /* enum gate_state */
    CUstreamCaptureMode capture_mode; /* the program's, while the gate has it relaxed */

    struct stream *own_streams; /* its per-thread default streams; under the stream table's lock */
    _Atomic(struct wait_event *) wait_events; /* only ever grows at its head */
    unsigned next_way;
    unsigned last_forward; /* an enum served, for observe.c */
    atomic_bool in_use;
    struct thread *next;
    struct route routes[ROUTE_SETS][ROUTE_WAYS];
};

extern HIDDEN THREAD_LOCAL struct thread *this_thread;

struct thread *thread_attach(void);
void thread_forget(void);

/* The list only ever grows at its head, so it can be walked with no lock. */
struct thread *thread_first(void);

/* Null when the host is out of memory. */
static inline struct thread *thread_self(void)
{
    return LIKELY(this_thread) ? this_thread : thread_attach();
}

#endif
