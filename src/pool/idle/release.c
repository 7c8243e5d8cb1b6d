#include "pool/idle/release.h"

#include "base/clock.h"
#include "pool/gate/gate.h"
#include "pool/whole/registry.h"

/* A stream with nothing but frees on it is done at once, unless it stands behind a barrier. */
#define PATIENCE_NS 200000

/* Memory that the driver would not take back, kept for another try. */
struct stray {
    struct release release;
    struct stray *next;
};

POOL_STATE static _Atomic uint64_t count;

static void account(struct thread *self, struct release release)
{
    BUMP(self->counters.driver_frees, 1);
    ledger_unreserve(release.ledger, release.address, release.size);
    atomic_fetch_add(&count, 1);
}

bool release_in_order(struct thread *self, CUstream handle, struct release release)
{
    ledger_change_begin(release.ledger);

    CUresult result = device.free_async(release.address, handle);
    if (result == CUDA_SUCCESS)
        account(self, release);
    ledger_change_end(release.ledger);
    pool_note_error(result);
    return result == CUDA_SUCCESS;
}

static void keep_stray(struct context *context, struct release release)
{
    struct stray *stray = malloc(sizeof *stray);

    if (!stray)
        return;
    *stray = (struct stray){release, atomic_load(&context->strays)};
    while (!atomic_compare_exchange_weak(&context->strays, &stray->next, stray))
        continue;
}

void release_unused(struct thread *self, struct context *context, struct release release)
{
    CUstream stream = context_own_stream(context);

    if (stream && release_in_order(self, stream, release))
        atomic_fetch_add(&context->releases_begun, 1);
    else if (!context->card->frees_in_order && device.free(release.address) == CUDA_SUCCESS)
        account(self, release);
    else
        keep_stray(context, release);
}

static void retry_strays(struct thread *self, struct context *context)
{
    struct stray *stray = PEEK(context->strays) ? atomic_exchange(&context->strays, NULL) : NULL;

    for (struct stray *next; stray; stray = next) {
        next = stray->next;
        release_unused(self, context, stray->release);
        free(stray);
    }
}

static bool is_unfinished(const struct context *context)
{
    return atomic_load(&context->releases_begun) > atomic_load(&context->releases_finished);
}

/* It is the sync that unmaps the memory; the query only makes sure that it will not wait. */
static void finish(struct context *context)
{
    uint64_t begun = atomic_load(&context->releases_begun);
    uint64_t start = clock_now_ns();
    CUstream stream = atomic_load(&context->own_stream);
    CUresult result;

    if (!stream)
        return;
    do
        result = device.stream_query(stream);
    while (result == CUDA_ERROR_NOT_READY && clock_now_ns() - start < PATIENCE_NS);
    if (result == CUDA_SUCCESS)
        result = device.stream_sync(stream);
    pool_note_error(result);
    if (result != CUDA_SUCCESS)
        return;
    atomic_fetch_add(&count, 1);
    atomic_raise(&context->releases_finished, begun);
}

void release_finish(struct thread *self)
{
    for (struct context *context = context_first(); context; context = context->next) {
        if (!context_is_live(context))
            continue;
        retry_strays(self, context);
        if (is_unfinished(context)) {
            gate_relax(self);
            finish(context);
        }
    }
}

bool release_unfinished(void)
{
    for (struct context *context = context_first(); context; context = context->next)
        if (context_is_live(context) && (is_unfinished(context) || atomic_load(&context->strays)))
            return true;
    return false;
}

uint64_t release_count(void)
{
    return atomic_load(&count);
}

void release_forget_context(struct context *context)
{
    for (struct stray *stray = atomic_exchange(&context->strays, NULL), *next; stray;
         stray = next) {
        next = stray->next;
        if (stray->release.ledger == &whole_ledger)
            ledger_unreserve(&whole_ledger, stray->release.address, stray->release.size);
        else
            keep_stray(context, stray->release); /* a segment outlives its context */
        free(stray);
    }
    atomic_raise(&context->releases_finished, atomic_load(&context->releases_begun));
}
