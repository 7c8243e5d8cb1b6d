/* Allocates from known places, which the tests find by the comments on their lines.
 *
 *     sites known|deep|many|reset|fork|threads|cost
 */
#include "base/compiler.h"

#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME NOINLINE __attribute__((used))

static CUcontext context;

static void check(CUresult result)
{
    if (result != CUDA_SUCCESS)
        exit(EXIT_FAILURE);
}

static void enter(void)
{
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
}

/* These two stand in for a statically linked runtime. */
static OWN_FRAME void runtime_inside(CUdeviceptr *block, size_t size)
{
    check(cuMemAlloc(block, size));
}

static OWN_FRAME CUdeviceptr cudaMalloc(size_t size)
{
    CUdeviceptr block;
    runtime_inside(&block, size);
    return block;
}

ALWAYS_INLINE CUdeviceptr inlined(size_t size)
{
    return cudaMalloc(size); /* site: inlined */
}

static OWN_FRAME void *often(void *unused)
{
    check(cuCtxSetCurrent(context));
    for (int i = 0; i < 100; i++) {
        CUdeviceptr block;
        check(cuMemAllocAsync(&block, 1000, NULL)); /* site: often */
        check(cuMemFreeAsync(block, NULL));
    }
    return unused;
}

static OWN_FRAME void known(void)
{
    CUdeviceptr leaked, late;
    often(NULL);
    check(cuMemAlloc(&leaked, 3000));      /* site: leaked */
    CUdeviceptr large = inlined(64 * MIB); /* site: large */
    check(cuMemFree(large));
    check(cuMemAllocManaged(&late, 5000, CU_MEM_ATTACH_GLOBAL)); /* site: late */
    check(cuMemAlloc(&large, 1ULL << 40) == CUDA_SUCCESS);       /* site: failed */

    /* A free that the driver refuses leaves its block unfreed. */
    CUstream stream;
    CUgraph graph;
    check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    check(cuMemFreeAsync(leaked, stream) == CUDA_SUCCESS);
    check(cuStreamEndCapture(stream, &graph));
}

/* Each `path` is a stack of its own. */
// NOLINTNEXTLINE(misc-no-recursion): that is what it is for
static OWN_FRAME void descend(unsigned path, int depth)
{
    static volatile int turns[2];
    if (depth == 0) {
        check(cuMemFree(cudaMalloc(512)));
    } else if (path & 1) {
        descend(path >> 1, depth - 1);
        turns[0]++;
    } else {
        descend(path >> 1, depth - 1);
        turns[1]--;
    }
}

static void deep(void)
{
    descend(0, 200);
}

static void many(void)
{
    for (unsigned path = 0; path < 5000; path++)
        descend(path, 13);
}

static void reset(void)
{
    cudaMalloc(8 * MIB);
    check(cuDevicePrimaryCtxReset(0));
    enter();
    check(cuMemFree(cudaMalloc(KIB)));
    cudaMalloc(16 * MIB);
}

/* The child's call fails, as CUDA does not survive a fork. */
static void forks(void)
{
    CUdeviceptr block;
    often(NULL);
    if (fork() == 0)
        exit(cuMemAlloc(&block, 1) == CUDA_SUCCESS);
    wait(NULL);
}

static void threads(void)
{
    pthread_t started[4];
    for (size_t i = 0; i < COUNT_OF(started); i++)
        pthread_create(&started[i], NULL, often, NULL);
    for (size_t i = 0; i < COUNT_OF(started); i++)
        pthread_join(started[i], NULL);
}

static void cost(void)
{
    struct timespec start, end;
    often(NULL);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (int i = 0; i < 1000; i++)
        often(NULL);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    printf("%ld ns a pair\n",
           ((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec) / 100000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"known", known}, {"deep", deep},       {"many", many}, {"reset", reset},
                     {"fork", forks},  {"threads", threads}, {"cost", cost}};
    check(cuInit(0));
    enter();
    for (size_t i = 0; argc == 2 && i < COUNT_OF(scenarios); i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return EXIT_SUCCESS;
        }
    }
    return 2;
}
