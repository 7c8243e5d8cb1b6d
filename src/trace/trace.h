/*
 * GPUSHIM_TRACE: records what happens to device memory.
 *
 * Threads share no counter; time alone orders their events. A free is dated before the pool hears
 * of it, and an allocation after the pool has answered. So on whatever threads they happen, an
 * address reads back as allocated, freed, and only then allocated again.
 */
#ifndef GPUSHIM_TRACE_TRACE_H
#define GPUSHIM_TRACE_TRACE_H

#include <cuda.h>

#include "base/clock.h"
#include "trace/format.h"

/* A counter that is slower than this could give a hand-over between threads no time at all. */
#define TRACE_FINE_SCALE (2ULL << CLOCK_SCALE_BITS)

extern HIDDEN bool tracing;

/* These do nothing where there is no trace. The start comes after pool_init() and dump_init(). */
void trace_start(void);
void trace_flush(void);
void trace_finish(void); /* safe in a signal handler */
void trace_after_fork(void);
void trace_pool(enum trace_kind kind, CUmemoryPool pool, uint64_t size);
void trace_pool_chosen(CUmemoryPool pool, CUdevice ordinal);
void trace_primary_ended(CUdevice ordinal);

/* A reading that is later than that of any thread whose work this one has seen. */
ALWAYS_INLINE uint64_t trace_ordered_ticks(void)
{
#if defined(__x86_64__)
    __builtin_ia32_lfence();
#elif defined(__aarch64__)
    __asm__ volatile("dsb ld; isb" ::: "memory");
#endif
    uint64_t ticks = clock_ticks();

    if (UNLIKELY(tick_source.scale > TRACE_FINE_SCALE))
        while (clock_ticks() == ticks)
            continue;
    return ticks;
}

/* The rest are only for when `tracing` is set. */

struct trace_place {
    CUcontext context;
    uint64_t device; /* as in an event */
};

/* That of the stream, unless it is null or a default one; else the context's, or the current. */
struct trace_place trace_locate(CUcontext context, CUstream stream);

/* An allocation or a free. Fills in its thread and its time. */
void trace_record(struct trace_event *event, uint64_t ticks);

/* After a wait or a query that succeeded. `start_ticks` is 0 if it was not timed. */
void trace_wait(enum trace_kind kind, uint64_t start_ticks, CUcontext context, CUstream stream);

void trace_stream_destroying(CUstream stream);

#endif
