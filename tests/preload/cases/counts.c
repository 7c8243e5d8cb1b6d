/* A report counts exactly the calls that the program made, and none of the library's own. */
#include "../harness.h"

CASE(counts_of_launches_and_syncs)
{
    CUfunction noop = kernel("noop");
    CUlaunchConfig config = one_thread_on(work);
    CUevent event = new_event();
    CUgraph graph;
    CUgraphExec replay;
    OK(cuStreamBeginCapture(work, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(launch_noop(work));
    OK(cuStreamEndCapture(work, &graph));
    OK(cuGraphInstantiateWithFlags(&replay, graph, 0));

    for (int i = 0; i < 5; i++) {
        OK(launch_noop(work));
        OK(cuEventRecord(event, work));
        if (i < 4)
            OK(cuLaunchKernelEx(&config, noop, NULL, NULL));
        if (i < 3) {
            OK(cuLaunchCooperativeKernel(noop, 1, 1, 1, 1, 1, 1, 0, work, NULL));
            OK(cuStreamSynchronize(work));
        }
        if (i < 2) {
            OK(cuGraphLaunch(replay, work));
            OK(cuEventSynchronize(event));
        }
        warm(PLAIN, 4096);
    }
    OK(cuCtxSynchronize());
    OK(cuGraphExecDestroy(replay));
    OK(cuGraphDestroy(graph));

    expect_calls("captured launch", 1);
    expect_calls("cudaLaunchKernel", 5);
    expect_calls("cudaLaunchKernelEx", 4);
    expect_calls("cudaLaunchCooperativeKernel", 3);
    expect_calls("cudaGraphLaunch", 2);
    expect_calls("cudaStreamSynchronize", 3);
    expect_calls("cudaEventSynchronize", 2);
    expect_calls("cudaDeviceSynchronize", 1);
    expect_calls("cudaFree device wait", 5);
    expect_calls("driver start-up", 1);
    expect_calls("context start-up", 1);
}

CASE(counts_of_copies_and_memsets)
{
    unsigned words[4] = {0};
    CUdeviceptr a = take(PLAIN, sizeof words), b = take(PLAIN, sizeof words);
    CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = a,
                          .srcPitch = 8,
                          .dstMemoryType = CU_MEMORYTYPE_HOST,
                          .dstHost = words,
                          .dstPitch = 8,
                          .WidthInBytes = 8,
                          .Height = 2};
    OK(cuMemcpyHtoD(a, words, sizeof words));
    OK(cuMemsetD8(a, 1, 16));
    OK(cuMemsetD16(a + 4, 2, 6));
    OK(cuMemsetD32(a + 8, 3, 2));
    OK(cuMemsetD32Async(a + 12, 4, 1, 0));
    OK(cuMemcpyDtoD(b, a, sizeof words));
    OK(cuMemcpy(a, b, sizeof words));
    OK(cuMemcpyAsync(b, a, sizeof words, 0));
    OK(cuMemcpyDtoDAsync(a, b, sizeof words, 0));
    OK(cuMemcpyPeer(b, primary, a, primary, sizeof words));
    OK(cuMemcpyPeerAsync(a, primary, b, primary, sizeof words, 0));
    OK(cuMemcpy2DAsync(&rows, 0));
    OK(cuMemcpy2D(&rows));
    OK(cuMemcpyDtoH(words, a, sizeof words));
    CHECK(!memcmp(words, (unsigned[]){0x01010101, 0x00020002, 3, 4}, sizeof words));

    expect_calls("cudaMemcpy", 4);
    expect_calls("cudaMemcpyAsync", 2);
    expect_calls("cudaMemcpyPeer", 1);
    expect_calls("cudaMemcpyPeerAsync", 1);
    expect_calls("cudaMemcpy2D", 1);
    expect_calls("cudaMemcpy2DAsync", 1);
    expect_calls("cudaMemset", 3);
    expect_calls("cudaMemsetAsync", 1);
}

CASE(counts_of_other_allocations)
{
    static _Alignas(4096) char page[4096];
    CUdeviceptr pitched, managed, pooled;
    void *pinned[2];
    size_t pitch;
    OK(cuMemAllocPitch(&pitched, &pitch, 1000, 10, 4));
    OK(cuMemAllocManaged(&managed, 4096, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemAllocFromPoolAsync(&pooled, 4096, default_pool(), work));
    OK(cuMemAllocHost(&pinned[0], 4096));
    OK(cuMemHostAlloc(&pinned[1], 4096, 0));
    OK(cuMemHostRegister(page, sizeof page, 0));
    OK(cuMemHostUnregister(page));
    OK(cuMemFreeHost(pinned[0]));
    OK(cuMemFreeHost(pinned[1]));
    give(PLAIN, pitched);
    give(PLAIN, managed);
    give(ASYNC, pooled);

    expect_calls("cudaMalloc", 0);
    expect_calls("cudaMallocAsync", 0);
    expect_calls("cudaMallocPitch", 1);
    expect_calls("cudaMallocManaged", 1);
    expect_calls("cudaMallocFromPoolAsync", 1);
    expect_calls("cudaHostAlloc", 2);
    expect_calls("cudaFreeHost", 2);
    expect_calls("cudaHostRegister", 1);
    expect_calls("cudaHostUnregister", 1);
    expect_calls("cudaFree", 2);
    expect_figure("foreign_pointer", 2, 2);
}

static void make_hundred_pairs(void *unused)
{
    (void)unused;
    for (int i = 0; i < 100; i++) {
        warm(PLAIN, 4096);
        warm(ASYNC, 4096);
    }
}

/* Each of the driver's frees waits for its turn on the card, which other cases make very long. */
CASE(counts_of_threads_that_have_ended, .traits = WHOLE_CARD)
{
    pthread_t threads[4];
    for (int wave = 0; wave < 3; wave++) {
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            threads[i] = start_thread(make_hundred_pairs, NULL);
        for (size_t i = 0; i < COUNT_OF(threads); i++)
            pthread_join(threads[i], NULL);
    }
    expect_calls("cudaMalloc", 1200);
    expect_calls("cudaFreeAsync", 1200);
    expect_figure("requests", 2400, 2400);
    expect_figure("frees", 2400, 2400);
    expect_figure("live_bytes", 0, 0);
}

CASE(pool_off_only_measures, .traits = PRELOADED, .settings = "GPUSHIM_POOL=off")
{
    make_hundred_pairs(NULL);
    if (sim)
        EXPECT(sim->count("cuMemAlloc") + sim->count("cuMemAllocAsync"), 200);
    expect_calls("cudaMalloc", 100);
    expect_figure("hits", 0, 0);
    expect_figure("peak_reserved_bytes", 0, 0);
}

CASE(stats_off_still_pools, .traits = PRELOADED, .settings = "GPUSHIM_STATS=off")
{
    make_hundred_pairs(NULL);
    expect_calls("cudaMalloc", 0);
    expect_figure("hits", 198, 198);
}
