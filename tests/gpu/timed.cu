// GPU work whose amount is known beforehand, for the checks of GPUSHIM_KERNELS.
#include "pattern.cuh"

#include <cstring>
#include <nvtx3/nvToolsExt.h>
#include <thread>
#include <unistd.h>
#include <vector>

template <int MICROSECONDS> __global__ void spin()
{
    for (auto end = device_ns() + MICROSECONDS * 1000ULL; device_ns() < end;)
        continue;
}

template <typename Work> static cudaGraphExec_t capture(cudaStream_t stream, Work work)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

template <int MICROSECONDS> static void launch(int times, cudaStream_t stream)
{
    for (int i = 0; i < times; i++)
        spin<MICROSECONDS><<<1, 1, 0, stream>>>();
    CHECK(cudaGetLastError());
}

// Prints the kernel's period by events, when all its launches were queued before the first began.
template <int MICROSECONDS> static void time_kernel(int times)
{
    cudaStream_t stream = create_stream();
    cudaEvent_t start, end;
    float ms;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    cudaGraphExec_t graph = capture(stream, [=] { launch<MICROSECONDS>(times, stream); });
    launch<MICROSECONDS>(times, stream);
    launch<5000>(1, stream);
    CHECK(cudaEventRecord(start, stream));
    CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaEventRecord(end, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaEventElapsedTime(&ms, start, end));
    printf("%d %.0f\n", MICROSECONDS, ms * 1e6 / times);
}

static void durations()
{
    time_kernel<0>(200);
    time_kernel<10>(200);
    time_kernel<30>(200);
    time_kernel<100>(100);
    time_kernel<1000>(20);
    time_kernel<10000>(5);
}

// The capture stays open across several of the library's flushes.
static void graphs()
{
    cudaStream_t stream = create_stream();
    void *block;
    CHECK(cudaMalloc(&block, 4096));
    launch<10>(1, stream);
    cudaGraphExec_t graph = capture(stream, [=] {
        launch<100>(3, stream);
        usleep(600000);
        CHECK(cudaMemsetAsync(block, 0, 4096, stream));
    });
    for (int i = 0; i < 20; i++)
        CHECK(cudaGraphLaunch(graph, stream));
    CHECK(cudaStreamSynchronize(stream));
}

static void overlap()
{
    cudaStream_t streams[] = {create_stream(), create_stream(), create_stream(), create_stream()};
    for (cudaStream_t stream : streams)
        launch<10000>(10, stream);
    CHECK(cudaDeviceSynchronize());
}

static void copies()
{
    constexpr size_t BYTES = 64 << 20;
    void *host, *first, *second;
    CHECK(cudaMallocHost(&host, BYTES));
    CHECK(cudaMalloc(&first, BYTES));
    CHECK(cudaMallocAsync(&second, BYTES, 0));
    CHECK(cudaMemsetAsync(first, 0, BYTES));
    for (int i = 0; i < 40; i++)
        CHECK(cudaMemcpyAsync(first, host, BYTES, cudaMemcpyHostToDevice));
    for (int i = 0; i < 3; i++)
        CHECK(cudaMemcpyAsync(second, first, BYTES, cudaMemcpyDeviceToDevice));
    for (int i = 0; i < 2; i++)
        CHECK(cudaMemcpyAsync(host, second, BYTES, cudaMemcpyDeviceToHost));
    CHECK(cudaDeviceSynchronize());
}

static void allocations()
{
    for (int i = 0; i < 500; i++) {
        void *block;
        CHECK(cudaMalloc(&block, 8 << 20));
        launch<0>(1, 0);
        CHECK(cudaFree(block));
    }
}

// The first range opens before CUDA starts.
static void ranges()
{
    nvtxRangePushA("warm-up");
    launch<10>(5, 0);
    CHECK(cudaDeviceSynchronize());
    nvtxRangePop();
    nvtxRangePushA("measured");
    launch<10>(100, 0);
    CHECK(cudaDeviceSynchronize());
    nvtxRangePop();
}

static void resets()
{
    for (int i = 0; i < 2; i++) {
        launch<100>(10, 0);
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaDeviceReset());
    }
}

static void threads()
{
    std::vector<std::thread> workers;
    for (int i = 0; i < 8; i++)
        workers.emplace_back([] { launch<0>(25000, create_stream()); });
    for (std::thread &worker : workers)
        worker.join();
    CHECK(cudaDeviceSynchronize());
}

static void unfinished()
{
    launch<10>(10, 0);
    CHECK(cudaDeviceSynchronize());
    launch<500000>(1, 0);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)();
    } jobs[] = {{"durations", durations}, {"graphs", graphs},           {"overlap", overlap},
                {"copies", copies},       {"allocations", allocations}, {"ranges", ranges},
                {"resets", resets},       {"threads", threads},         {"unfinished", unfinished}};
    for (const auto &job : jobs) {
        if (argc == 2 && strcmp(argv[1], job.name) == 0) {
            job.run();
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "usage: timed JOB\n");
    return 2;
}
