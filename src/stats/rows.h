/* The rows of a report: one histogram each. Several driver calls may share a row. */
#ifndef GPUSHIM_STATS_ROWS_H
#define GPUSHIM_STATS_ROWS_H

#include "base/compiler.h"

#include <stdint.h>

/* A KIND_WAIT row is time the shim spent waiting for a call, and is left out of that call's row. */
enum row_kind {
    KIND_STARTUP,
    KIND_ALLOCATE,
    KIND_FREE,
    KIND_LAUNCH,
    KIND_SYNC,
    KIND_COPY,
    KIND_WAIT,
};

static inline const char *row_kind_name(enum row_kind kind)
{
    static const char *const names[] = {
        [KIND_STARTUP] = "startup", [KIND_ALLOCATE] = "allocate", [KIND_FREE] = "free",
        [KIND_LAUNCH] = "launch",   [KIND_SYNC] = "sync",         [KIND_COPY] = "copy",
        [KIND_WAIT] = "wait",
    };
    return names[kind];
}

#define ROWS(X)                                                           \
    X(ROW_MALLOC, "cudaMalloc", KIND_ALLOCATE)                            \
    X(ROW_FREE, "cudaFree", KIND_FREE)                                    \
    X(ROW_MALLOC_ASYNC, "cudaMallocAsync", KIND_ALLOCATE)                 \
    X(ROW_MALLOC_FROM_POOL, "cudaMallocFromPoolAsync", KIND_ALLOCATE)     \
    X(ROW_FREE_ASYNC, "cudaFreeAsync", KIND_FREE)                         \
    X(ROW_MALLOC_PITCH, "cudaMallocPitch", KIND_ALLOCATE)                 \
    X(ROW_MALLOC_MANAGED, "cudaMallocManaged", KIND_ALLOCATE)             \
    X(ROW_HOST_ALLOC, "cudaHostAlloc", KIND_ALLOCATE)                     \
    X(ROW_FREE_HOST, "cudaFreeHost", KIND_FREE)                           \
    X(ROW_HOST_REGISTER, "cudaHostRegister", KIND_ALLOCATE)               \
    X(ROW_HOST_UNREGISTER, "cudaHostUnregister", KIND_FREE)               \
    X(ROW_LAUNCH, "cudaLaunchKernel", KIND_LAUNCH)                        \
    X(ROW_LAUNCH_EX, "cudaLaunchKernelEx", KIND_LAUNCH)                   \
    X(ROW_LAUNCH_COOPERATIVE, "cudaLaunchCooperativeKernel", KIND_LAUNCH) \
    X(ROW_GRAPH_LAUNCH, "cudaGraphLaunch", KIND_LAUNCH)                   \
    X(ROW_LAUNCH_CAPTURED, "captured launch", KIND_LAUNCH)                \
    X(ROW_STREAM_SYNC, "cudaStreamSynchronize", KIND_SYNC)                \
    X(ROW_EVENT_SYNC, "cudaEventSynchronize", KIND_SYNC)                  \
    X(ROW_DEVICE_SYNC, "cudaDeviceSynchronize", KIND_SYNC)                \
    X(ROW_MEMCPY, "cudaMemcpy", KIND_COPY)                                \
    X(ROW_MEMCPY_ASYNC, "cudaMemcpyAsync", KIND_COPY)                     \
    X(ROW_MEMCPY_2D, "cudaMemcpy2D", KIND_COPY)                           \
    X(ROW_MEMCPY_2D_ASYNC, "cudaMemcpy2DAsync", KIND_COPY)                \
    X(ROW_MEMCPY_3D, "cudaMemcpy3D", KIND_COPY)                           \
    X(ROW_MEMCPY_3D_ASYNC, "cudaMemcpy3DAsync", KIND_COPY)                \
    X(ROW_MEMCPY_PEER, "cudaMemcpyPeer", KIND_COPY)                       \
    X(ROW_MEMCPY_PEER_ASYNC, "cudaMemcpyPeerAsync", KIND_COPY)            \
    X(ROW_MEMCPY_BATCH, "cudaMemcpyBatchAsync", KIND_COPY)                \
    X(ROW_MEMSET, "cudaMemset", KIND_COPY)                                \
    X(ROW_MEMSET_ASYNC, "cudaMemsetAsync", KIND_COPY)                     \
    X(ROW_DRIVER_START, "driver start-up", KIND_STARTUP)                  \
    X(ROW_CONTEXT_START, "context start-up", KIND_STARTUP)                \
    X(ROW_CUPTI_START, "CUPTI start-up", KIND_STARTUP)                    \
    X(ROW_FREE_WAIT, "cudaFree device wait", KIND_WAIT)                   \
    X(ROW_LAUNCH_WAIT, "launch lock wait", KIND_WAIT)                     \
    X(ROW_KERNEL_WAIT, "launch device wait", KIND_WAIT)

enum row {
    ROWS(ENUMERATOR) ROW_COUNT
};

struct row_total {
    uint64_t count;
    uint64_t ns;
};

#endif
