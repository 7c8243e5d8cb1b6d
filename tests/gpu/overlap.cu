// Four threads launch kernels that notice each other, each on its own stream.
//
//     overlap         prints, for each kind of launch, how many kernels had company
//     overlap fault   launches a kernel that faults, and prints what the launch returned
#include "pattern.cuh"

#include <cstring>
#include <thread>
#include <vector>

constexpr int THREADS = 4;
constexpr int LAUNCHES = 50;
constexpr unsigned DURATION_NS = 200000;

__device__ unsigned running, met;

__global__ void look_around()
{
    bool company = atomicAdd(&running, 1) > 0;
    for (auto start = device_ns(); device_ns() - start < DURATION_NS;)
        ;
    company |= atomicSub(&running, 1) > 1;
    atomicAdd(&met, company);
}

namespace planted
{
template <typename T> __global__ void stray_write(T *where)
{
    *where = 1;
}
} // namespace planted

static void plain(cudaStream_t stream, cudaGraphExec_t)
{
    look_around<<<1, 1, 0, stream>>>();
    CHECK(cudaGetLastError());
}

static void extended(cudaStream_t stream, cudaGraphExec_t)
{
    cudaLaunchConfig_t config = {dim3(1), dim3(1), 0, stream, nullptr, 0};
    CHECK(cudaLaunchKernelEx(&config, look_around));
}

static void cooperative(cudaStream_t stream, cudaGraphExec_t)
{
    CHECK(cudaLaunchCooperativeKernel((void *)look_around, 1, 1, nullptr, 0, stream));
}

static void graph(cudaStream_t stream, cudaGraphExec_t replay)
{
    CHECK(cudaGraphLaunch(replay, stream));
}

static cudaGraphExec_t capture(cudaStream_t stream)
{
    cudaGraph_t captured;
    cudaGraphExec_t replay;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    plain(stream, nullptr);
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiateWithFlags(&replay, captured, 0));
    return replay;
}

static void count_company(const char *kind, void (*launch)(cudaStream_t, cudaGraphExec_t))
{
    std::vector<std::pair<cudaStream_t, cudaGraphExec_t>> lanes;
    std::vector<std::thread> threads;
    unsigned count = 0;

    for (int i = 0; i < THREADS; i++) {
        cudaStream_t stream = create_stream();
        lanes.emplace_back(stream, capture(stream));
    }
    CHECK(cudaMemcpyToSymbol(met, &count, sizeof count));
    CHECK(cudaDeviceSynchronize());
    for (auto lane : lanes)
        threads.emplace_back([=] {
            for (int i = 0; i < LAUNCHES; i++)
                launch(lane.first, lane.second);
        });
    for (auto &thread : threads)
        thread.join();
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpyFromSymbol(&count, met, sizeof count));
    printf("%s %u\n", kind, count);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "fault") == 0) {
        planted::stray_write<<<dim3(3, 2), 64, 0, create_stream()>>>((float *)16);
        puts(cudaGetErrorName(cudaGetLastError()));
        return EXIT_SUCCESS;
    }
    count_company("plain", plain);
    count_company("extended", extended);
    count_company("cooperative", cooperative);
    count_company("graph", graph);
    return EXIT_SUCCESS;
}
