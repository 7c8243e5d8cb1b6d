/* What the runtime API examples share: an error check, streams and pools, and a stopwatch. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CHECK(call) check_result((call), #call, __FILE__, __LINE__)

inline void check_result(cudaError_t error, const char *call, const char *file, int line)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, cudaGetErrorString(error));
    exit(EXIT_FAILURE);
}

inline cudaStream_t create_stream()
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// A pool on device 0 that keeps its memory when streams are synchronized.
inline cudaMemPool_t create_device_pool()
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t pool;
    CHECK(cudaMemPoolCreate(&pool, &properties));
    unsigned long long keep = -1ULL;
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
    return pool;
}

inline double now_ms()
{
    auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(now).count();
}

/* Times go to stderr, so that stdout is the same on every run. */
inline void print_loop_time(double ms)
{
    fprintf(stderr, "loop time: %.3f ms\n", ms);
}

#endif
