/* The pool as a whole: its start, its figures, and the events that concern all its parts. */
#include "pool/pool.h"

#include "base/clock.h"
#include "base/settings.h"
#include "pool/async/arena.h"
#include "pool/gate/capture.h"
#include "pool/gate/fault.h"
#include "pool/gate/gate.h"
#include "pool/idle/release.h"
#include "pool/idle/trim.h"
#include "pool/observe.h"
#include "pool/order/stream.h"
#include "pool/whole/barrier.h"
#include "pool/whole/whole.h"

/* How long teardown waits for threads that are themselves waiting for the device. */
#define TEARDOWN_PATIENCE_NS (2 * NS_PER_S)

struct device_calls device;
POOL_STATE _Atomic uint64_t coarse_now;

/* The linker's names for the ends of the POOL_STATE section. */
extern HIDDEN char __start_gpushim_pool[], __stop_gpushim_pool[];

void pool_init(void)
{
    POKE(coarse_now, clock_now_ns());
    whole_init();
    if (settings.pool)
        bias_init();
    else
        atomic_fetch_or(&halts.reasons, HALT_OFF);
}

/* The old records are never freed, since other threads may have been changing them. A copy of the
 * state keeps them reachable, or a leak checker in the program would fail the child. */
void pool_forget(void)
{
    static struct remains {
        struct remains *earlier;
        char state[];
    } *volatile kept;
    size_t size = (uintptr_t)__stop_gpushim_pool - (uintptr_t)__start_gpushim_pool;
    struct remains *remains = malloc(sizeof *remains + size);

    if (remains) {
        remains->earlier = kept;
        memcpy(remains->state, __start_gpushim_pool, size);
        kept = remains;
    }
    memset(__start_gpushim_pool, 0, size);
    thread_forget();
}

void pool_context_created(CUcontext handle, bool primary)
{
    if (context_find(handle))
        return;
    barriers_finish(thread_self());
    context_add(handle, primary);
    pool_tell(NEWS_CONTEXT_BEGIN, (uintptr_t)handle, primary);
}

static void share_memory(bool green)
{
    context_share_memory(green);
    barriers_finish(thread_self());
    trim_blocks();
}

void pool_peer_access_enabled(void)
{
    share_memory(false);
}

void pool_green_context_created(void)
{
    share_memory(true);
}

void pool_teardown_begin(bool likely)
{
    if (likely)
        trim_before_teardown();
    gate_teardown_begin();
    if (likely && !(gate_halts() & HALT_EXIT))
        gate_drain(GATE_RELAXED, TEARDOWN_PATIENCE_NS);
}

static void end_context(struct context *context)
{
    gate_drain(GATE_HELD, UINT64_MAX);
    whole_forget_context(context);
    release_forget_context(context);
    stream_close_context(context);
    context_close(context);
    fault_recheck();
}

void pool_context_ended(CUcontext handle)
{
    struct context *context = context_find(handle);

    pool_tell(NEWS_CONTEXT_END, (uintptr_t)handle, 0);
    capture_drop_context(handle);
    if (context)
        end_context(context);
}

CUcontext pool_primary_context(CUdevice ordinal)
{
    for (struct context *context = context_first(); context; context = context->next)
        if (context_is_live(context) && context->primary && context->card->ordinal == ordinal)
            return atomic_load(&context->handle);
    return NULL;
}

void pool_teardown_end(void)
{
    gate_teardown_end();
}

void pool_source_switched(void)
{
    stream_drop_all_routes();
}

/* Before the driver's call: afterwards, another thread's new pool could have the same handle. The
 * driver will refuse a default pool. */
void pool_source_destroying(CUmemoryPool pool)
{
    struct source *source = source_find(pool);

    if (!source || source_is_default(pool, source->ordinal))
        return;
    atomic_store(&source->handle, NULL);
    stream_drop_all_routes();
    trim_source(source);
}

void pool_source_trim(CUmemoryPool pool, size_t keep)
{
    const struct source *source = source_find(pool);
    cuuint64_t reserved = UINT64_MAX;

    if (source && keep)
        device.pool_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved);
    if (source && reserved > keep)
        trim_source(source);
}

static void add_counters(struct pool_figures *figures, const struct counters *counters)
{
    for (size_t kind = 0; kind < REUSE_KIND_COUNT; kind++) {
        uint64_t count = PEEK(counters->reuse[kind]);

        figures->reuse[kind] += count;
        figures->hits += count;
        figures->requests += count;
    }
    for (size_t reason = 0; reason < FORWARD_REASON_COUNT; reason++)
        figures->forwarded[reason] += PEEK(counters->forwarded[reason]);
    figures->requests += PEEK(counters->misses);
    figures->failures += PEEK(counters->failures);
    figures->frees += PEEK(counters->frees);
    figures->driver_allocations += PEEK(counters->driver_allocations);
    figures->driver_frees += PEEK(counters->driver_frees);
    figures->retries += PEEK(counters->retries);
}

void pool_read_figures(struct pool_figures *figures)
{
    *figures = (struct pool_figures){0};
    for (const struct thread *thread = thread_first(); thread; thread = thread->next)
        add_counters(figures, &thread->counters);
    figures->live_bytes = ledger_live(&total_ledger);
    figures->reserved_bytes = PEEK(total_ledger.reserved);
    figures->peak_live_bytes = larger(PEEK(total_ledger.peak_live), figures->live_bytes);
    figures->peak_reserved_bytes = PEEK(total_ledger.peak_reserved);
}
