/* How a run fails: by a wrong result, or by standing still. */
#include "model.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WATCH_PERIOD_US 200
#define HANG_SECONDS 60

static atomic_uint_fast64_t calls_left;
static _Atomic(const char *) victim;

/* These two only put back a thread's own state, and nobody could recover from their failure. */
static CUresult count_down(const char *name)
{
    if (!strcmp(name, "cuCtxPopCurrent") || !strcmp(name, "cuThreadExchangeStreamCaptureMode") ||
        atomic_fetch_sub(&calls_left, 1) != 1)
        return CUDA_SUCCESS;
    victim = name;
    return (CUresult)options.inject;
}

void inject_into(uint64_t nth)
{
    calls_left = nth;
    sim->observe(count_down);
}

bool has_injected(void)
{
    return victim;
}

void fail(const char *format, ...)
{
    char message[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    const char *call = victim;
    fprintf(stderr, "model: seed %" PRIu64 ", phase %" PRIu64 ": %s%s%s\n", options.seed,
            phase.number, message, call ? "; an error was injected into " : "", call ? call : "");
    abort();
}

/* If the error keeps the library from making room, the program sees a lack of memory. */
static bool is_injected(CUresult result)
{
    static atomic_bool seen;
    return (result == options.inject || result == CUDA_ERROR_OUT_OF_MEMORY) && victim &&
           !atomic_exchange(&seen, true);
}

bool went_as(CUresult result, CUresult wanted, const char *call)
{
    if (result != wanted && !is_injected(result))
        fail("%s gave %d, not %d", call, result, wanted);
    return result == wanted;
}

bool went_or_lacked_memory(CUresult result, const char *call)
{
    return (phase.tight && result == CUDA_ERROR_OUT_OF_MEMORY) ||
           went_as(result, CUDA_SUCCESS, call);
}

void expect_equal(uint64_t value, uint64_t wanted, const char *what)
{
    if (value != wanted)
        fail("%s is %#" PRIx64 ", not %#" PRIx64, what, value, wanted);
}

/* Relaxed, so that being watched hides no race from ThreadSanitizer. */
void count_operation(struct worker *worker)
{
    atomic_store_explicit(&worker->heartbeat, ++worker->operations, memory_order_relaxed);
}

void release_hold(struct worker *worker)
{
    if (!atomic_load_explicit(&worker->hold, memory_order_relaxed))
        return;
    struct sim_hold *hold = atomic_exchange(&worker->hold, NULL);
    if (hold)
        sim->release(hold);
}

void holds_release(void)
{
    for (size_t i = 0; i < options.workers; i++)
        release_hold(&workers[i]);
}

static void *watch(void *unused)
{
    uint64_t last[MOST_WORKERS] = {0};
    time_t last_progress = time(NULL);
    for (;;) {
        usleep(WATCH_PERIOD_US);
        for (size_t i = 0; i < options.workers; i++) {
            uint64_t beat = atomic_load_explicit(&workers[i].heartbeat, memory_order_relaxed);
            if (beat == last[i])
                release_hold(&workers[i]);
            else
                last_progress = time(NULL);
            last[i] = beat;
        }
        if (time(NULL) - last_progress > HANG_SECONDS)
            fail("no operation has ended for %d seconds", HANG_SECONDS);
    }
    return unused;
}

void watch_start(void)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, watch, NULL), 0);
    pthread_detach(thread);
}
