#include "../unit/seeded.h"
#include "workload.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

#define LIVE 256
#define STEPS_PER_PHASE 2000
#define STEPS_PER_SYNC 500
#define THREADS 4
#define COST_ROUNDS 21

/* Log-uniform from 256 B to 16 MiB. */
static size_t random_size(uint64_t *seed)
{
    size_t least = (size_t)256 << seeded_next(seed) % 16;
    return least + seeded_next(seed) % least;
}

/* These two use the stream-ordered calls, unless `stream` is null. */
static void take(CUdeviceptr *block, size_t size, CUstream stream)
{
    OK(stream ? cuMemAllocAsync(block, size, stream) : cuMemAlloc(block, size));
}

static void give_back(CUdeviceptr *block, CUstream stream)
{
    if (*block)
        OK(stream ? cuMemFreeAsync(*block, stream) : cuMemFree(*block));
    *block = 0;
}

/* Each phase ends with everything freed, so that the limit decides what the next one finds. */
static void churn(long steps, CUstream stream)
{
    CUdeviceptr blocks[LIVE] = {0};
    uint64_t seed = 1;
    for (long step = 1; step <= steps; step++) {
        CUdeviceptr *block = &blocks[seeded_next(&seed) % LIVE];
        size_t size = random_size(&seed);
        give_back(block, stream);
        take(block, size, stream);
        for (size_t i = 0; (step % STEPS_PER_PHASE == 0 || step == steps) && i < LIVE; i++)
            give_back(&blocks[i], stream);
    }
    OK(cuCtxSynchronize());
}

void run_plain(long steps)
{
    churn(steps, NULL);
}

void run_mix(long steps)
{
    churn(steps, new_stream());
}

enum consumer {
    RACING,  /* runs as fast as the device does */
    PACED,   /* is waited for after each free, by an event, which tells the pool nothing */
    LAGGING, /* runs only at each sync; needs the simulated driver */
};

/* One stream allocates, and another uses and frees. */
static void pipeline(long steps, enum consumer kind)
{
    const struct sim_controls *sim = sim_find();
    CUstream producer = new_stream(), consumer = new_stream();
    struct sim_hold *held = kind == LAGGING ? sim->hold(consumer) : NULL;
    long steps_per_sync = kind == LAGGING ? STEPS_PER_SYNC / 5 : STEPS_PER_SYNC;
    uint64_t seed = 2;
    CUevent event;
    OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    for (long step = 1; step <= steps; step++) {
        CUdeviceptr block;
        size_t size = random_size(&seed);
        OK(cuMemAllocAsync(&block, size, producer));
        OK(cuEventRecord(event, producer));
        OK(cuStreamWaitEvent(consumer, event, 0));
        OK(cuMemsetD8Async(block, 1, sim ? 1 : size, consumer));
        OK(cuMemFreeAsync(block, consumer));
        if (kind == PACED) {
            OK(cuEventRecord(event, consumer));
            OK(cuEventSynchronize(event));
        }
        if (step % steps_per_sync != 0 && step != steps)
            continue;
        if (held)
            sim->release(held);
        OK(cuStreamSynchronize(consumer));
        held = held && step != steps ? sim->hold(consumer) : NULL;
    }
}

void run_cross(long steps)
{
    pipeline(steps, RACING);
}

void run_paced(long steps)
{
    pipeline(steps, PACED);
}

void run_lagging(long steps)
{
    OK(!sim_find());
    pipeline(steps, LAGGING);
}

void run_pauses(long rounds)
{
    for (CUdeviceptr block; rounds > 0; rounds--) {
        OK(cuMemAlloc(&block, 8 * MIB));
        OK(cuMemFree(block));
        sleep_ms(100);
    }
}

static _Atomic CUdeviceptr on_offer;

static void *swap_blocks(void *steps)
{
    OK(cuCtxSetCurrent(primary));
    for (long step = *(long *)steps; step > 0; step--) {
        CUdeviceptr block;
        OK(cuMemAlloc(&block, 4 * KIB));
        block = atomic_exchange(&on_offer, block);
        give_back(&block, NULL);
    }
    return NULL;
}

/* A few addresses go round among the threads, each freed by whichever comes next. Twice over. */
void run_handover(long steps)
{
    pthread_t threads[THREADS];
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < THREADS; i++)
            OK(pthread_create(&threads[i], NULL, swap_blocks, &steps));
        for (size_t i = 0; i < THREADS; i++)
            OK(pthread_join(threads[i], NULL));
    }
    OK(cuMemFree(on_offer));
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void cost_round(long steps, CUdeviceptr *blocks, bool mixed, CUstream stream, uint64_t *seed)
{
    for (long step = 0; step < steps; step++) {
        CUdeviceptr *block = &blocks[mixed ? seeded_next(seed) % LIVE : 0];
        size_t size = mixed ? random_size(seed) : 4 * KIB;
        give_back(block, stream);
        take(block, size, stream);
    }
}

/* Prints each round's nanoseconds for one call, with every write of the trace in them. */
void run_cost(long steps)
{
    const char *const names[] = {"async-4KiB", "async-mix", "cudaMalloc-4KiB"};
    for (size_t kind = 0; kind < COUNT_OF(names); kind++) {
        CUstream stream = kind < 2 ? new_stream() : NULL;
        CUdeviceptr blocks[LIVE] = {0};
        uint64_t seed = 3;
        printf("%s", names[kind]);
        for (int round = 0; round < COST_ROUNDS; round++) {
            double start = now_ns();
            cost_round(steps, blocks, kind == 1, stream, &seed);
            printf(" %.1f", (now_ns() - start) / (double)steps / 2);
        }
        printf("\n");
    }
}
