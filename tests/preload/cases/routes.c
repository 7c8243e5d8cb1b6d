/* Every way of finding the driver leads to the same hooks, and finds what it would without them. */
#include "../harness.h"

#include <stdio.h>

#define ROUNDS 20

typedef CUresult look_up_v1(const char *, void **, int, uint64_t);
typedef CUresult look_up_v2(const char *, void **, int, uint64_t, int *status);

struct route {
    __typeof__(&cuMemAlloc) allocate;
    __typeof__(&cuMemFree) free;
    __typeof__(&cuMemAllocAsync) allocate_async;
    __typeof__(&cuMemFreeAsync) free_async;
    __typeof__(&cuLaunchKernel) launch;
    __typeof__(&cuStreamSynchronize) synchronize;
};

static void run_rounds(struct route route)
{
    CUdeviceptr block;
    for (int i = 0; i < ROUNDS; i++) {
        OK(route.allocate(&block, 4096));
        OK(route.free(block));
        OK(route.allocate_async(&block, 4096, 0));
        OK(route.launch(kernel("noop"), 1, 1, 1, 1, 1, 1, 0, 0, NULL, NULL));
        OK(route.free_async(block, 0));
    }
    OK(route.synchronize(0));
}

static void expect_rounds(uint64_t runs)
{
    const char *rows[] = {"cudaMalloc", "cudaFree", "cudaMallocAsync", "cudaFreeAsync",
                          "cudaLaunchKernel"};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        expect_calls(rows[i], runs * ROUNDS);
    expect_calls("cudaStreamSynchronize", runs);
    expect_figure("requests", runs * 2 * ROUNDS, runs * 2 * ROUNDS);
    expect_figure("hits", runs * 2 * (ROUNDS - 1), runs * 2 * ROUNDS - 2);
    if (sim)
        EXPECT(sim->count("cuLaunchKernel_ptsz"), (runs - 1) * ROUNDS);
}

CASE(route_by_linking)
{
    run_rounds((struct route){cuMemAlloc, cuMemFree, cuMemAllocAsync, cuMemFreeAsync,
                              cuLaunchKernel, cuStreamSynchronize});
    expect_rounds(1);
}

static void *twin(const char *name, const char *suffix)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s%s", name, suffix);
    return driver_symbol(symbol);
}

CASE(route_by_dlsym)
{
    const char *suffixes[] = {"", "_ptsz"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        run_rounds((struct route){
            driver_symbol("cuMemAlloc_v2"), driver_symbol("cuMemFree_v2"),
            twin("cuMemAllocAsync", suffixes[i]), twin("cuMemFreeAsync", suffixes[i]),
            twin("cuLaunchKernel", suffixes[i]), twin("cuStreamSynchronize", suffixes[i])});
    expect_rounds(2);
}

static void *ask(void *look_up, bool is_v2, const char *name, int version, uint64_t flags)
{
    void *call = NULL;
    if (is_v2)
        OK(((look_up_v2 *)look_up)(name, &call, version, flags, NULL));
    else
        OK(((look_up_v1 *)look_up)(name, &call, version, flags));
    return call;
}

/* As a runtime does: ask the look-up for itself, then ask the answer for each ABI's own version. */
static void run_like_a_runtime(bool is_v2)
{
    void *first = driver_symbol(is_v2 ? "cuGetProcAddress_v2" : "cuGetProcAddress");
    void *second = ask(first, is_v2, "cuGetProcAddress", is_v2 ? 12000 : 11030, 0);
    for (uint64_t flags = 0; flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM; flags += 2)
        run_rounds(
            (struct route){ask(second, is_v2, "cuMemAlloc", 3020, flags),
                           ask(second, is_v2, "cuMemFree", 3020, flags),
                           ask(second, is_v2, "cuMemAllocAsync", 11020, flags),
                           ask(second, is_v2, "cuMemFreeAsync", 11020, flags),
                           ask(second, is_v2, "cuLaunchKernel", flags ? 7000 : 4000, flags),
                           ask(second, is_v2, "cuStreamSynchronize", flags ? 7000 : 2000, flags)});
    expect_rounds(2);
}

CASE(route_by_proc_address_v1)
{
    run_like_a_runtime(false);
}

CASE(route_by_proc_address_v2, .since = 12000)
{
    run_like_a_runtime(true);
}

CASE(look_ups_agree_with_exports, .since = 12000)
{
    look_up_v2 *look_up = driver_symbol("cuGetProcAddress_v2");
    const char *unknown[] = {"", "cuNoSuchCall", "cuMemAlloc_v2"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        void *call = &call;
        int status = -1;
        doing("\"%s\"", unknown[i]);
        OK(look_up(unknown[i], &call, 12000, 0, &status));
        EXPECT(call, NULL);
        EXPECT(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    }
    doing("known names");
    EXPECT(driver_call("cuMemAlloc", 3020), driver_symbol("cuMemAlloc_v2"));
    EXPECT(driver_call("cuMemAlloc", 12000), driver_symbol("cuMemAlloc_v2"));
    CHECK(driver_call("cuMemAlloc", 2000) != driver_symbol("cuMemAlloc_v2"));

    void *call = &call;
    int status = -1;
    OK(look_up("cuMemAllocAsync", &call, 11000, 0, &status));
    EXPECT(call, NULL);
    EXPECT(status, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
}

CASE(calls_that_the_driver_lacks_are_not_offered)
{
    static const struct {
        const char *symbol;
        int since;
    } calls[] = {{"cuMemAllocAsync", 11020},    {"cuGetProcAddress_v2", 12000},
                 {"cuLibraryLoadData", 12000},  {"cuStreamBeginCaptureToGraph", 12030},
                 {"cuGreenCtxCreate", 12040},   {"cuCtxCreate_v4", 12050},
                 {"cuCtxSynchronize_v2", 13000}};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        doing("%s", calls[i].symbol);
        EXPECT(driver_symbol(calls[i].symbol) != NULL, driver_version >= calls[i].since);
    }
    look_up_v1 *look_up = driver_symbol("cuGetProcAddress");
    void *call = NULL;
    EXPECT(look_up("cuNoSuchCall", &call, 11030, 0), CUDA_ERROR_NOT_FOUND);
}

CASE(newer_abi_gets_its_own_arguments, .since = 13000)
{
    CUresult (*synchronize_current)(void) = driver_call("cuCtxSynchronize", 2000);
    CUresult (*synchronize)(CUcontext) = driver_call("cuCtxSynchronize", 13000);
    struct hold *held = hold(work);
    release_soon(held);
    OK(cuCtxSetCurrent(NULL));
    EXPECT(synchronize_current(), CUDA_ERROR_INVALID_CONTEXT);
    OK(synchronize(primary));
    CHECK(held->released);
    expect_calls("cudaDeviceSynchronize", 2);
}

CASE(unknown_abi_passes_through, .traits = SIMULATED, .since = 14000)
{
    CUresult (*allocate)(size_t, unsigned, CUdeviceptr *) = driver_call("cuMemAlloc", 14000);
    CUdeviceptr block = 0;
    EXPECT(allocate, driver_symbol("cuMemAlloc_v3"));
    OK(allocate(4096, 0, &block));
    give(PLAIN, block);
    EXPECT(sim->usage().blocks, 0);
    expect_calls("cudaMalloc", 0);
}
