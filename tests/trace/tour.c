/* Brings about every kind of event. It needs the simulated driver. */
#include "workload.h"

#include <pthread.h>

static void *use_own_stream(void *unused)
{
    CUdeviceptr block;
    OK(cuCtxSetCurrent(primary));
    OK(cuMemAllocAsync(&block, 3000, CU_STREAM_PER_THREAD));
    OK(cuMemFreeAsync(block, CU_STREAM_PER_THREAD));
    OK(cuStreamSynchronize(CU_STREAM_PER_THREAD));
    return unused;
}

static void tour_plain_memory(void)
{
    CUdeviceptr block;
    size_t pitch, available, total;
    CUipcMemHandle handle;
    for (int i = 0; i < 2; i++) {
        OK(cuMemAlloc(&block, 3 * MIB));
        OK(cuMemFree(block));
    }
    OK(cuMemAlloc(&block, 3 * MIB));
    OK(cuIpcGetMemHandle(&handle, block));
    OK(cuMemFree(block));
    OK(cuMemAllocPitch(&block, &pitch, 512, 10, 4));
    OK(cuMemFree(block));
    OK(cuMemAllocManaged(&block, 7000, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemFree(block));
    OK(cuMemFree(block) != CUDA_ERROR_INVALID_VALUE);
    OK(cuMemAlloc(&block, 1024 * GIB) != CUDA_ERROR_OUT_OF_MEMORY);
    for (int i = 0; i < 2; i++) {
        OK(cuMemAlloc(&block, 20 * MIB));
        OK(cuMemFree(block));
        sim_find()->fail("cuStreamCreate", 1, CUDA_ERROR_OUT_OF_MEMORY);
        cuStreamCreate(&(CUstream){0}, CU_STREAM_NON_BLOCKING);
    }
    OK(cuMemGetInfo(&available, &total));
}

static void tour_streams(void)
{
    CUstream one = new_stream(), other = new_stream();
    CUdeviceptr block;
    CUgraph graph;
    pthread_t thread;
    for (int i = 0; i < 2; i++) {
        OK(cuMemAllocAsync(&block, 40 * MIB, one));
        OK(cuStreamSynchronize(one));
        OK(cuMemFreeAsync(block, i ? one : other));
    }
    OK(cuStreamQuery(other));
    OK(cuStreamBeginCapture(other, CU_STREAM_CAPTURE_MODE_RELAXED));
    OK(cuMemAlloc(&block, 1000));
    OK(cuStreamEndCapture(other, &graph));
    OK(cuMemFree(block));
    OK(cuStreamDestroy(one));
    OK(cuStreamDestroy(other));
    OK(pthread_create(&thread, NULL, use_own_stream, NULL));
    OK(pthread_join(thread, NULL));
}

static void tour_driver_pools(void)
{
    CUmemoryPool pool;
    CUdeviceptr block;
    cuuint64_t figure = UINT64_MAX;
    OK(cuMemPoolCreate(&pool, &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                .location.type = CU_MEM_LOCATION_TYPE_DEVICE}));
    OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &figure));
    OK(cuDeviceSetMemPool(0, pool));
    for (int i = 0; i < 3; i++) {
        OK(i ? cuMemAllocFromPoolAsync(&block, 5000, pool, NULL)
             : cuMemAllocAsync(&block, 5000, NULL));
        OK(cuMemFreeAsync(block, NULL));
        OK(cuCtxSynchronize());
        OK(i ? cuMemPoolTrimTo(pool, 0)
             : cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &figure));
    }
    OK(cuMemPoolDestroy(pool));
}

/* The cudaMalloc blocks end with their contexts, and the stream-ordered one is never freed. */
static void tour_contexts(void)
{
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = dlsym(RTLD_DEFAULT, "cuCtxCreate_v2");
    CUcontext context;
    CUdeviceptr block;
    OK(create(&context, 0, 1));
    OK(cuMemAlloc(&block, 6 * MIB));
    OK(cuCtxDestroy(context));
    OK(cuMemAlloc(&block, 10 * MIB));
    OK(cuMemAllocAsync(&block, 12345, NULL));
    OK(cuDevicePrimaryCtxReset(0));
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuCtxSetCurrent(primary));
}

void run_tour(long rounds)
{
    for (; rounds > 0; rounds--) {
        tour_plain_memory();
        tour_streams();
        tour_driver_pools();
        tour_contexts();
    }
}
