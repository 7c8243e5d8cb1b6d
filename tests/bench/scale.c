/* How the cost of a call and the host's memory change with scale. It is written on the driver
 * API, so that callgrind can also run it over the simulated driver. It prints JSON lines.
 *
 *     scale async|malloc MOST PAIRS   PAIRS frees and allocations at 1,000 to MOST live blocks
 *     scale threads                   host memory of active threads, and of brief ones and streams
 */
#include "base/compiler.h"

#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    FEWEST_BLOCKS = 1000,
    ACTIVE_THREADS = 64,
    SHORT_LIVES = 10000,
};

#define CHECK(call) check((int)(call), #call)

static CUcontext context;
static CUstream main_stream;
static bool stream_ordered = true;

static void check(int result, const char *call)
{
    if (result == 0)
        return;
    fprintf(stderr, "%s: error %d\n", call, result);
    exit(EXIT_FAILURE);
}

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Private memory that has been touched. smaps_rollup is exact, where statm is not. */
static long long host_bytes(void)
{
    static const char field[] = "Anonymous:";
    char line[128];
    long long kib = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    CHECK(!file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtoll(line + strlen(field), NULL, 10);
    fclose(file);
    return kib * 1024;
}

static uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(state >> 32);
}

static CUdeviceptr allocate(size_t bytes, CUstream stream)
{
    CUdeviceptr block;
    CHECK(stream_ordered ? cuMemAllocAsync(&block, bytes, stream) : cuMemAlloc(&block, bytes));
    return block;
}

static void release(CUdeviceptr block, CUstream stream)
{
    CHECK(stream_ordered ? cuMemFreeAsync(block, stream) : cuMemFree(block));
}

static CUdeviceptr allocate_small(void)
{
    return allocate(next_random() % 2 ? 512 : 1024, main_stream);
}

static void replace_blocks(CUdeviceptr *blocks, long live, long pairs)
{
    for (long i = 0; i < pairs; i++) {
        CUdeviceptr *victim = &blocks[next_random() % live];
        release(*victim, main_stream);
        *victim = allocate_small();
    }
}

/* callgrind finds this by name, and counts the instructions inside it. */
EXPORT NOINLINE long long measured_pairs(CUdeviceptr *blocks, long live, long pairs)
{
    long long start = now_ns();
    replace_blocks(blocks, live, pairs);
    return now_ns() - start;
}

static void measure_blocks(long most, long pairs)
{
    CUdeviceptr *blocks = malloc(most * sizeof *blocks);
    CHECK(!blocks);
    memset(blocks, 0xff, most * sizeof *blocks);
    release(allocate_small(), main_stream);
    long long host_at_start = host_bytes();
    for (long live = 0, wanted = FEWEST_BLOCKS; wanted <= most; wanted *= 10) {
        while (live < wanted)
            blocks[live++] = allocate_small();
        replace_blocks(blocks, live, pairs);
        double ns = (double)measured_pairs(blocks, live, pairs) / (double)pairs;
        printf("{\"live\": %ld, \"ns\": %.1f, \"host_bytes\": %lld}\n", live, ns,
               host_bytes() - host_at_start);
    }
    free(blocks);
}

static void *use_stream(void *stream)
{
    CHECK(cuCtxSetCurrent(context));
    for (size_t bytes = 256; bytes <= 256 * KIB; bytes *= 4)
        release(allocate(bytes, stream), stream);
    CHECK(cuStreamSynchronize(stream));
    return NULL;
}

static pthread_barrier_t barrier;

static void *stay_active(void *stream)
{
    for (int i = 0; i < 100; i++)
        use_stream(stream);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static long long bytes_per_active_thread(void)
{
    pthread_t threads[ACTIVE_THREADS];
    CUstream streams[ACTIVE_THREADS];
    for (int i = 0; i < ACTIVE_THREADS; i++)
        CHECK(cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
    CHECK(pthread_barrier_init(&barrier, NULL, ACTIVE_THREADS + 1));

    long long before = host_bytes();
    for (int i = 0; i < ACTIVE_THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, stay_active, streams[i]));
    pthread_barrier_wait(&barrier);
    long long growth = host_bytes() - before;
    pthread_barrier_wait(&barrier);

    for (int i = 0; i < ACTIVE_THREADS; i++) {
        CHECK(pthread_join(threads[i], NULL));
        CHECK(cuStreamDestroy(streams[i]));
    }
    return growth / ACTIVE_THREADS;
}

static void short_lived_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, use_stream, main_stream));
    CHECK(pthread_join(thread, NULL));
}

static void short_lived_stream(void)
{
    CUstream stream;
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    use_stream(stream);
    CHECK(cuStreamDestroy(stream));
}

static long long growth_over(void (*one_life)(void))
{
    for (int i = 0; i < SHORT_LIVES / 20; i++)
        one_life();
    long long before = host_bytes();
    for (int i = 0; i < SHORT_LIVES; i++)
        one_life();
    return host_bytes() - before;
}

/* The short lives come first, while there is nothing left over for a leak to hide in. */
static void measure_threads(void)
{
    long long threads = growth_over(short_lived_thread);
    long long streams = growth_over(short_lived_stream);
    printf("{\"short_threads\": %lld, \"short_streams\": %lld, \"active_thread\": %lld}\n", threads,
           streams, bytes_per_active_thread());
}

int main(int argc, char **argv)
{
    bool threads = argc == 2 && strcmp(argv[1], "threads") == 0;
    bool blocks = argc == 4 && (strcmp(argv[1], "async") == 0 || strcmp(argv[1], "malloc") == 0);
    long most = blocks ? strtol(argv[2], NULL, 10) : 0;
    long pairs = blocks ? strtol(argv[3], NULL, 10) : 0;
    if (!threads && (most < FEWEST_BLOCKS || most > INT32_MAX || pairs < 1)) {
        fprintf(stderr, "usage: %s threads | async|malloc MOST PAIRS (MOST from 1000)\n", argv[0]);
        return 2;
    }
    stream_ordered = strcmp(argv[1], "malloc") != 0;

    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuStreamCreate(&main_stream, CU_STREAM_NON_BLOCKING));
    if (threads)
        measure_threads();
    else
        measure_blocks(most, pairs);
    return EXIT_SUCCESS;
}
