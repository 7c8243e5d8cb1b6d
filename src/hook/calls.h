/* The driver calls of calls.def: their ids, their types, and where each one goes after its hook. */
#ifndef GPUSHIM_HOOK_CALLS_H
#define GPUSHIM_HOOK_CALLS_H

#include <cuda.h>
#include <stdbool.h>

#include "base/lock.h"

/* Types that older headers lack. */
struct CUctxCreateParams_st;
struct CUDA_MEMCPY3D_BATCH_OP_st;
struct CUdevResourceDesc_st;
struct CUgraphEdgeData_st;
struct CUgreenCtx_st;
struct CUmemcpyAttributes_st;
#if CUDA_VERSION >= 13030
typedef CUgraphRecaptureCallback recapture_callback;
#else
typedef void *recapture_callback;
#endif

enum call_id {
#define ENTRY(class, id, ...) CALL_##id,
#include "hook/each_call.h"
    CALL_COUNT
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): a parameter list cannot stand in more parentheses
#define ENTRY(class, id, name, version, per_thread, use, parameters, ...) \
    typedef CUresult id##_call parameters;
#include "hook/each_call.h"

struct call {
    const char *symbol;
    const char *name; /* as cuGetProcAddress knows it */
    int version;
    bool per_thread;
    void *hook;  /* the export; null for a call that is only used */
    void *relay; /* calls the other interposer's function, and notes that it is doing so */
};

extern HIDDEN const struct call calls[CALL_COUNT];

struct destination {
    _Atomic(void *) next;       /* what a hook calls: the driver's function, or the relay */
    atomic_bool direct;         /* `next` is the driver's, and the library has started */
    _Atomic(void *) interposer; /* another one, that stands between this library and the driver */
    _Atomic(void *) driver;
};

extern HIDDEN struct destination destinations[CALL_COUNT];

/* True while this thread is in another interposer's function. */
extern HIDDEN THREAD_LOCAL bool relaying;

/* Where the hook that is running goes on to. Variants and twins share the type. */
#define NEXT(type, call) ((type##_call *)PEEK(destinations[call].next))

/* For the library's own use, once it is starting. Null if the driver has no such function. */
#define DRIVER(id) NEXT(id, CALL_##id)

void *driver_resolve(enum call_id call);

/*
 * For a hook whose destination is not direct. Returns true if the hook is to do its work; if not,
 * *bypass is the function to call in its place, or null if there is none.
 */
bool driver_prepare(enum call_id call, void **bypass);

/* The driver that the program has loaded, or null. Never loads it. */
void *driver_handle(void);

/* Takes note of what a lookup answered, and returns the hook to answer with instead. */
void *driver_substitute(enum call_id call, void *answer);

CUstream call_default_stream(enum call_id call, CUstream stream);

/* Spells out which default stream a call means by 0, and tells the pool of a per-thread one. */
ALWAYS_INLINE CUstream call_stream(enum call_id call, CUstream stream)
{
    return LIKELY((uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD)
               ? stream
               : call_default_stream(call, stream);
}

#endif
