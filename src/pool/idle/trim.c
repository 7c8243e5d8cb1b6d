#include "pool/idle/trim.h"

#include "base/clock.h"
#include "base/settings.h"
#include "pool/gate/gate.h"
#include "pool/idle/idle.h"
#include "pool/idle/release.h"
#include "pool/observe.h"
#include "pool/whole/cache.h"

/* Time for a fence on an idle device, which the program may have waited for by unseen means. */
#define GLANCE_NS (1 * NS_PER_MS)
#define ON_REQUEST_NS (1 * NS_PER_S)
#define TEARDOWN_NS (100 * NS_PER_MS)

/* The alternative is failure. Still bounded: a kernel may be waiting for this very thread. */
#define OUT_OF_MEMORY_NS (10 * NS_PER_S)

/* For other threads to finish releases that they have begun. */
#define OTHERS_NS (20 * NS_PER_MS)

#define MOST_ATTEMPTS 8

#define SHORTEST_PERIOD_NS (5 * NS_PER_MS)
#define LONGEST_PERIOD_NS (250 * NS_PER_MS)

static const struct sweep everything = {.before = UINT64_MAX, .largest_block = LARGEST_REQUEST};

static bool sweep_now(struct thread *self, const struct sweep *sweep)
{
    if (!self || !gate_enter(self))
        return false;

    bool held_up = idle_sweep(self, sweep);
    gate_leave(self);
    return held_up;
}

static void trim(const struct sweep *sweep, uint64_t patience_ns)
{
    struct thread *self = PEEK(total_ledger.reserved) ? thread_self() : NULL;

    if (!sweep_now(self, sweep))
        return;
    contexts_settle(self, patience_ns);
    sweep_now(self, sweep);
}

/* An argument of null stands for any source. */
static bool is_source(const struct source *source, const void *argument)
{
    return !argument || source == argument;
}

static bool driver_would_release(const struct source *source, const void *argument)
{
    CUmemoryPool pool = atomic_load(&source->handle);
    cuuint64_t threshold = 0;

    if (!is_source(source, argument))
        return false;
    if (pool)
        device.pool_attribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
    return threshold < PEEK(source->ledger.reserved);
}

static bool no_source(const struct source *source, const void *argument)
{
    (void)source;
    (void)argument;
    return false;
}

void trim_source(const struct source *source)
{
    trim(&(struct sweep){UINT64_MAX, 0, is_source, source}, GLANCE_NS);
}

void trim_source_as_driver_would(const struct source *source)
{
    trim(&(struct sweep){UINT64_MAX, 0, driver_would_release, source}, GLANCE_NS);
}

void trim_blocks(void)
{
    trim(&(struct sweep){UINT64_MAX, LARGEST_REQUEST, no_source, NULL}, GLANCE_NS);
}

bool pool_trim(uint64_t *released_bytes)
{
    uint64_t before = PEEK(total_ledger.reserved);

    if (before && gate_settled_halts())
        return false;
    trim(&everything, ON_REQUEST_NS);
    *released_bytes = before - smaller(PEEK(total_ledger.reserved), before);
    return true;
}

void trim_before_teardown(void)
{
    trim(&(struct sweep){.before = UINT64_MAX}, TEARDOWN_NS);
}

/*
 * What a packed block or a segment would give the card depends on its neighbours, so those are
 * really released. A large block gives exactly its capacity, and can stay.
 */
uint64_t pool_prepare_memory_info(void)
{
    pool_tell(NEWS_MEMORY_INFO, 0, 0);
    trim(&(struct sweep){UINT64_MAX, LARGEST_PACKED, driver_would_release, NULL}, GLANCE_NS);
    return pool_releasable_bytes();
}

uint64_t pool_releasable_bytes(void)
{
    CUcontext handle;
    uint64_t bytes = 0;

    if (!context_first() || gate_halts() || device.context_current(&handle) != CUDA_SUCCESS)
        return 0;

    const struct context *current = context_find(handle);
    for (struct context *context = context_first(); current && context; context = context->next)
        if (context->card == current->card)
            bytes += cache_bytes_above(context->cache, LARGEST_PACKED);
    return bytes;
}

struct pool_retry pool_retry_begin(void)
{
    return (struct pool_retry){.releases = release_count()};
}

void trim_wait_for_device(struct thread *self, uint64_t since_ns)
{
    if (device.context_record) {
        contexts_settle(self,
                        OUT_OF_MEMORY_NS - smaller(clock_now_ns() - since_ns, OUT_OF_MEMORY_NS));
    } else if (gate_enter(self)) {
        for (struct context *context = context_first(); context; context = context->next)
            if (context_is_live(context))
                pool_note_error(context_sync(context));
        gate_leave(self);
    }
}

static void release_everything(struct thread *self, const struct pool_retry *retry)
{
    bool held_up = sweep_now(self, &everything);

    gate_drain(GATE_RELAXED, OTHERS_NS);

    /* Waiting is the last resort: only once what came free at no cost has been tried. */
    bool tried = release_count() == retry->releases || retry->attempts > 1;
    if (tried && (held_up || release_unfinished())) {
        trim_wait_for_device(self, clock_now_ns());
        sweep_now(self, &everything);
    }
}

bool pool_make_room(struct pool_retry *retry)
{
    struct thread *self = PEEK(total_ledger.peak_reserved) ? thread_self() : NULL;

    if (retry->attempts == 0)
        pool_tell(NEWS_OUT_OF_MEMORY, 0, 0);
    if (!self || PEEK(self->gate) != GATE_OUTSIDE || retry->attempts++ == MOST_ATTEMPTS)
        return false;
    if (!gate_settled_halts()) {
        release_everything(self, retry);
    } else if (retry->despite_capture && gate_enter_relaxed(self)) {
        /* A sweep makes no context-wide call, so it harms no capture. */
        idle_sweep(self, &everything);
        gate_leave(self);
    } else {
        return false;
    }
    if (release_count() == retry->releases)
        return false;
    retry->releases = release_count();
    BUMP(self->counters.retries, 1);
    return true;
}

uint64_t pool_housekeeping_period(uint64_t wanted_ns)
{
    uint64_t period = smaller(wanted_ns, LONGEST_PERIOD_NS);

    if (settings.pool)
        period = smaller(period, settings.pool_decay_ns / 4);
    return larger(period, SHORTEST_PERIOD_NS);
}

void pool_housekeep(uint64_t now_ns, uint64_t period_ns)
{
    /* Idle memory is dated by the round before it fell idle, so is up to a period younger. */
    uint64_t age = settings.pool_decay_ns + period_ns;
    bool decays = settings.pool_decay_ns != DURATION_OFF && now_ns > age;
    struct sweep old = {.before = decays ? now_ns - age + 1 : 0, .largest_block = LARGEST_REQUEST};

    POKE(coarse_now, now_ns);
    usage_renew_allowance();

    struct thread *self =
        PEEK(total_ledger.reserved) || release_unfinished() ? thread_self() : NULL;
    if (sweep_now(self, &old) && gate_enter(self)) {
        contexts_fence(ticket_stamp(), NULL);
        gate_leave(self);
    }
}
