/* The handlers of the CUSTOM calls, and what all hooks share: timing, and watching for errors. */
#ifndef GPUSHIM_HOOK_HANDLERS_H
#define GPUSHIM_HOOK_HANDLERS_H

#include "base/settings.h"
#include "hook/calls.h"
#include "pool/pool.h"
#include "stats/stats.h"

#define NO_ROW ROW_COUNT

ALWAYS_INLINE uint64_t timing_begin(enum row row)
{
    return row != NO_ROW && LIKELY(settings.stats) ? clock_ticks() : 0;
}

ALWAYS_INLINE void timing_end(enum row row, uint64_t start)
{
    if (row != NO_ROW && LIKELY(start))
        stats_record(row, clock_ticks() - start);
}

static NOINLINE __attribute__((cold, unused)) CUresult failed(CUresult result)
{
    pool_note_error(result);
    return result;
}

/* The end of a hook that takes no timing here. Nothing has to be saved across a call. */
ALWAYS_INLINE CUresult noted(CUresult result)
{
    return LIKELY(result == CUDA_SUCCESS) ? result : failed(result);
}

/* The end of a timed hook. */
ALWAYS_INLINE CUresult finish(enum row row, uint64_t start, CUresult result)
{
    timing_end(row, start);
    return noted(result);
}

/* Sets `result`, giving up idle memory for as long as that may help the call. */
#define WITH_MEMORY(result, call)                     \
    do {                                              \
        struct pool_retry retry = pool_retry_begin(); \
        do                                            \
            (result) = (call);                        \
        while (pool_retry(&retry, (result)));         \
    } while (0)

/* A handler takes the call's id, then the call's own arguments. */
#define ID_AND(...) (enum call_id call, __VA_ARGS__)
#define DECLARE_TIMED(handler, parameters)
#define DECLARE_QUEUED(handler, parameters)
#define DECLARE_NEEDY(handler, parameters)
#define DECLARE_USED(handler, parameters)
#define DECLARE_CUSTOM(handler, parameters) CUresult handler ID_AND parameters;
#define DECLARE_PLAIN(handler, parameters) CUresult handler(enum call_id call);
#define ENTRY(class, id, name, version, per_thread, use, parameters, arguments) \
    DECLARE_##class(use, parameters)
#include "hook/each_call.h"

#endif
