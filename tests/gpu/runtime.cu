// What a program sees through the runtime API when things go wrong or come to an end. Each case
// prints every answer it gets, so that a preloaded run can be compared with a bare one.
#include "pattern.cuh"

#include <atomic>
#include <cstring>
#include <thread>

constexpr size_t MIB = 1 << 20;

#define SHOW(call) show_result((call), #call)

static void show_result(cudaError_t result, const char *call)
{
    printf("%s: %s, last error %s\n", call, cudaGetErrorName(result),
           cudaGetErrorName(cudaGetLastError()));
}

// Leaves idle memory of both families in the pool.
static void warm_pool(size_t bytes)
{
    void *block;
    for (int i = 0; i < 2; i++) {
        CHECK(cudaMalloc(&block, bytes));
        CHECK(cudaFree(block));
        CHECK(cudaMallocAsync(&block, bytes, 0));
        CHECK(cudaFreeAsync(block, 0));
    }
    CHECK(cudaDeviceSynchronize());
}

// Asks for so much that it fits only once the pool has given up what it holds.
static void retry()
{
    size_t available, total, pitch;
    void *block = nullptr;
    warm_pool(MIB);
    CHECK(cudaMemGetInfo(&available, &total));
    size_t idle = total / 32, most = (available - idle / 2) / MIB * MIB;

    warm_pool(idle);
    SHOW(cudaMalloc(&block, most));
    SHOW(cudaFree(block));
    warm_pool(idle);
    SHOW(cudaMallocPitch(&block, &pitch, MIB, most / MIB));
    SHOW(cudaFree(block));
    warm_pool(idle);
    SHOW(cudaMallocAsync(&block, most, 0));
    SHOW(cudaFreeAsync(block, 0));
    SHOW(cudaStreamSynchronize(0)); // until then, the driver keeps the memory from cudaMalloc
    warm_pool(idle);
    SHOW(cudaMalloc(&block, total));
    SHOW(cudaMalloc(&block, MIB));
}

static void reset()
{
    Block ordered = {nullptr, MIB, 1}, fresh = {nullptr, MIB / sizeof(unsigned), 2};
    void *lost;
    warm_pool(MIB);
    CHECK(cudaMalloc(&lost, 8 * MIB));
    CHECK(cudaMallocAsync(&ordered.words, ordered.count * sizeof(unsigned), 0));
    Checker().write(ordered, 0);
    CHECK(cudaDeviceSynchronize());

    SHOW(cudaDeviceReset());
    SHOW(cudaFree(lost));
    Checker checker;
    SHOW(cudaMalloc(&fresh.words, MIB));
    checker.write(fresh, 0);
    checker.check(fresh, 0);
    checker.check(ordered, 0);
    printf("%llu words wrong\n", checker.wrong_words());
    SHOW(cudaFree(fresh.words));
    SHOW(cudaFreeAsync(ordered.words, 0));
    warm_pool(MIB);
    SHOW(cudaDeviceReset());
}

static __global__ void crash()
{
    __trap();
}

static void fault()
{
    void *plain, *ordered, *block;
    CHECK(cudaMalloc(&plain, MIB));
    CHECK(cudaMallocAsync(&ordered, MIB, 0));
    warm_pool(MIB);
    crash<<<1, 1>>>();
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaMalloc(&block, MIB));
    SHOW(cudaMallocAsync(&block, MIB, 0));
    SHOW(cudaFree(plain));
    SHOW(cudaFreeAsync(ordered, 0));
}

struct Buffers {
    void *plain = nullptr, *ordered = nullptr;

    void allocate()
    {
        CHECK(cudaMalloc(&plain, MIB));
        CHECK(cudaMallocAsync(&ordered, MIB, 0));
    }

    ~Buffers()
    {
        if (!plain)
            return;
        SHOW(cudaFree(plain));
        SHOW(cudaFreeAsync(ordered, 0));
        SHOW(cudaMalloc(&plain, MIB));
    }
};

static Buffers destroyed_after_cuda;

static void destructors()
{
    warm_pool(MIB);
    destroyed_after_cuda.allocate();
    static Buffers destroyed_before_cuda;
    destroyed_before_cuda.allocate();
}

static std::atomic<int> rounds;

// Errors are expected here, once the runtime has shut down.
static void allocate_and_launch_forever(cudaStream_t stream, bool stream_ordered)
{
    for (Block block = {nullptr, 1024, 0};; rounds++) {
        size_t bytes = block.count * sizeof(unsigned);
        if (stream_ordered ? cudaMallocAsync(&block.words, bytes, stream)
                           : cudaMalloc(&block.words, bytes))
            continue;
        write_pattern<<<1, PATTERN_BLOCK, 0, stream>>>(block);
        stream_ordered ? cudaFreeAsync(block.words, stream) : cudaFree(block.words);
    }
}

static void busy_exit()
{
    for (int i = 0; i < 4; i++)
        std::thread(allocate_and_launch_forever, create_stream(), i > 0).detach();
    while (rounds < 2000)
        std::this_thread::yield();
    exit(7);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)();
    } cases[] = {{"retry", retry},
                 {"reset", reset},
                 {"fault", fault},
                 {"destructors", destructors},
                 {"busy-exit", busy_exit}};
    for (auto &one : cases)
        if (argc == 2 && strcmp(argv[1], one.name) == 0) {
            one.run();
            return EXIT_SUCCESS;
        }
    fprintf(stderr, "usage: %s CASE, which is one of:\n", argv[0]);
    for (auto &one : cases)
        fprintf(stderr, "  %s\n", one.name);
    return 2;
}
