/* Contexts that end, and more than one context or device. */
#include "../harness.h"

static bool is_allocated(CUdeviceptr address)
{
    unsigned type;
    return !cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
}

static void leave_idle_memory(CUstream stream)
{
    warm(PLAIN, 4096);
    warm(PLAIN, 4 * MIB);
    OK(cuMemFreeAsync(take_on(stream, 4096), stream));
    OK(cuMemFreeAsync(take_on(0, 4096), 0));
    OK(cuMemFreeAsync(take_on(CU_STREAM_PER_THREAD, 4096), CU_STREAM_PER_THREAD));
}

static void expect_memory_works_on(const CUstream *streams, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        CUdeviceptr plain = take(PLAIN, i ? 4096 : 4 * MIB), async = take_on(streams[i], 4096);
        fill_on(streams[i], async, 4096, i);
        copy_on(streams[i], plain, async, 4096);
        EXPECT_WORDS(streams[i], plain, 4096, i);
        give(PLAIN, plain);
        OK(cuMemFreeAsync(async, streams[i]));
    }
}

static void expect_working_memory(CUstream stream)
{
    expect_memory_works_on((CUstream[]){stream, 0, CU_STREAM_PER_THREAD}, 3);
}

static void end_primary_context(CUresult (*end)(CUdevice))
{
    CUcontext before = primary;
    CUdeviceptr plain = take(PLAIN, 64 * MIB), async = take(ASYNC, 4096), block;
    fill_on(work, async, 4096, 42);
    leave_idle_memory(work);
    OK(cuCtxSynchronize());
    OK(end(0));
    CHECK(!is_allocated(plain));
    EXPECT(cuMemAlloc(&block, 4096), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    EXPECT(cuMemAllocAsync(&block, 4096, 0), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    EXPECT(cuMemFree(async), CUDA_ERROR_CONTEXT_IS_DESTROYED);

    gpu_enter();
    EXPECT(primary, before);
    EXPECT(cuMemFree(plain), CUDA_ERROR_INVALID_VALUE);
    expect_working_memory(work);
    EXPECT_WORDS(work, async, 4096, 42);
    give(ASYNC, async);
}

CASE(device_reset)
{
    end_primary_context(cuDevicePrimaryCtxReset);
    doing("the runtime's ABI");
    end_primary_context(driver_call("cuDevicePrimaryCtxReset", 7000));
    expect_figure("live_bytes", 0, 0);
}

CASE(last_primary_release)
{
    end_primary_context(cuDevicePrimaryCtxRelease);
    doing("the runtime's ABI");
    end_primary_context(driver_call("cuDevicePrimaryCtxRelease", 7000));
}

CASE(an_earlier_primary_release_ends_nothing)
{
    CUdeviceptr block = take(PLAIN, 4096);
    fill_on(work, block, 4096, 42);
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuDevicePrimaryCtxRelease(0));
    EXPECT_WORDS(work, block, 4096, 42);
    give(PLAIN, block);
    warm(PLAIN, 4096);
    expect_figure("hits", 1, 1);
}

CASE(a_reset_gives_a_new_context_id, .since = 12000)
{
    unsigned long long before, after;
    OK(cuCtxGetId(primary, &before));
    OK(cuDevicePrimaryCtxReset(0));
    gpu_enter();
    OK(cuCtxGetId(primary, &after));
    CHECK(after != before);
}

CASE(a_reset_does_not_clear_a_fault)
{
    CUdeviceptr block;
    leave_idle_memory(work);
    cause_fault();
    OK(cuDevicePrimaryCtxReset(0));
    EXPECT(cuDevicePrimaryCtxRetain(&primary, 0), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuMemAlloc(&block, 4096), CUDA_ERROR_CONTEXT_IS_DESTROYED);
}

CASE(destroyed_contexts_take_their_blocks)
{
    const char *endings[] = {"cuCtxDestroy_v2", "cuCtxDetach", "cuCtxDestroy_v2"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        CUresult (*end)(CUcontext) = driver_symbol(endings[i]);
        doing("%s", endings[i]);
        CUcontext context = new_context(0);
        CUstream stream = new_stream();
        expect_working_memory(stream);
        CUdeviceptr block = take(PLAIN, 64 * MIB);
        leave_idle_memory(stream);
        OK(cuCtxSynchronize());
        OK(end(context));
        OK(cuCtxSetCurrent(primary));
        CHECK(!is_allocated(block));
        EXPECT(cuMemFree(block), CUDA_ERROR_INVALID_VALUE);
    }
    expect_working_memory(work);
    expect_figure("live_bytes", 0, 0);
}

CASE(teardown_races_with_timed_release, .traits = SIMULATED, .settings = "GPUSHIM_POOL_DECAY=1ms")
{
    for (unsigned i = 0; i < 40; i++) {
        leave_idle_memory(work);
        usleep(100 * i);
        OK(cuDevicePrimaryCtxRelease(0));
        EXPECT(sim->usage().contexts, 0);
        gpu_enter();
    }
}

static CUcontext context_of(CUdeviceptr block)
{
    CUcontext context = NULL;
    OK(cuPointerGetAttribute(&context, CU_POINTER_ATTRIBUTE_CONTEXT, block));
    return context;
}

CASE(blocks_stay_with_their_context)
{
    CUcontext contexts[] = {primary, new_context(0)};
    for (size_t round = 0; round < 6; round++) {
        OK(cuCtxSetCurrent(contexts[round % 2]));
        CUdeviceptr block = take(PLAIN, 4096);
        EXPECT(context_of(block), contexts[round % 2]);
        OK(cuCtxSetCurrent(contexts[round / 3]));
        give(PLAIN, block);
    }
}

/* A copy in one context may read another context's memory, with no peer access. The driver's own
 * free does not wait for it. */
CASE(a_block_in_use_by_another_context_is_not_reused, .traits = PRELOADED)
{
    CUdeviceptr source = take(PLAIN, 4096);
    fill_on(work, source, 4096, 1);
    OK(cuCtxSynchronize());
    CUcontext other = new_context(0);
    CUstream reader = new_stream();
    CUdeviceptr copy = take(PLAIN, 4096);
    struct hold *held = hold(reader);
    OK(cuMemcpyPeerAsync(copy, other, source, primary, 4096, reader));
    OK(cuCtxSetCurrent(primary));
    release_soon(held);
    give(PLAIN, source);
    fill_on(work, take(PLAIN, 4096), 4096, 2);
    EXPECT_WORDS(reader, copy, 4096, 1);
}

CASE(green_contexts, .since = 12050)
{
    CUresult (*resources)(CUdevice, void *, int) = driver_call("cuDeviceGetDevResource", 12040);
    CUresult (*describe)(void **, void *, unsigned) =
        driver_call("cuDevResourceGenerateDesc", 12040);
    CUresult (*create)(void **, void *, CUdevice, unsigned) =
        driver_call("cuGreenCtxCreate", 12040);
    CUresult (*convert)(CUcontext *, void *) = driver_call("cuCtxFromGreenCtx", 12040);
    CUresult (*destroy)(void *) = driver_call("cuGreenCtxDestroy", 12040);
    enum {
        ALL_PROCESSORS = 1,
        DEFAULT_STREAM = 1
    };
    uint64_t resource[128] = {0};
    void *description = NULL, *green = NULL;
    CUcontext context = NULL;
    leave_idle_memory(work);
    OK(resources(0, resource, ALL_PROCESSORS));
    OK(describe(&description, resource, 1));
    OK(create(&green, description, 0, DEFAULT_STREAM));
    OK(convert(&context, green));

    OK(cuCtxSetCurrent(context));
    CUstream stream = new_stream();
    CUdeviceptr refused;
    expect_memory_works_on((CUstream[]){stream, 0}, 2);
    EXPECT(cuMemAllocAsync(&refused, 4096, CU_STREAM_PER_THREAD), CUDA_ERROR_INVALID_HANDLE);
    CUdeviceptr survivor = take(PLAIN, 4096), busy = take(PLAIN, 4096);
    fill_on(stream, survivor, 4096, 42);
    struct hold *held = hold(stream);
    OK(cuCtxSetCurrent(primary));
    release_soon(held);
    give(PLAIN, busy);
    CHECK(held->released);

    OK(cuStreamDestroy(stream));
    OK(destroy(green));
    expect_working_memory(work);
    EXPECT_WORDS(work, survivor, 4096, 42);
    give(PLAIN, survivor);
}

static int device_of(CUdeviceptr block)
{
    int device = -1;
    OK(cuPointerGetAttribute(&device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, block));
    return device;
}

CASE(two_devices_keep_their_memory_apart, .traits = SIMULATED)
{
    CUcontext contexts[] = {primary, new_context(1)};
    CUstream streams[] = {work, new_stream()};
    for (int round = 0; round < 8; round++) {
        int device = round % 2;
        OK(cuCtxSetCurrent(contexts[device]));
        CUdeviceptr plain = take(PLAIN, 4096);
        CUdeviceptr here = take_on(0, 4096), there = take_on(streams[!device], 4096);
        EXPECT(device_of(plain), device);
        EXPECT(device_of(here), device);
        EXPECT(device_of(there), !device);
        OK(cuMemFreeAsync(here, 0));
        OK(cuStreamSynchronize(streams[!device]));
        OK(cuMemFreeAsync(there, streams[device]));
        give(PLAIN, plain);
    }
    expect_figure("hits", 12, MANY);
    OK(cuCtxDestroy(contexts[1]));
    OK(cuCtxSetCurrent(primary));
    expect_working_memory(work);
}

CASE(peer_access_covers_reused_blocks, .traits = SIMULATED)
{
    CUmemAccessDesc access = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 1},
                              .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    leave_idle_memory(work);
    CUcontext other = new_context(1);
    CUstream remote = new_stream();
    OK(cuCtxEnablePeerAccess(primary, 0));
    OK(cuMemPoolSetAccess(default_pool(), &access, 1));

    for (enum family family = 0; family < FAMILIES; family++) {
        OK(cuCtxSetCurrent(primary));
        CUdeviceptr block = take(family, 4096);
        OK(cuStreamSynchronize(work));
        OK(cuCtxSetCurrent(other));
        struct hold *held = hold(remote);
        fill_on(remote, block, 4096, 1);
        release_soon(held);
        OK(family == ASYNC ? cuMemFreeAsync(block, remote) : cuMemFree(block));
        OK(cuCtxSetCurrent(primary));
        block = take(family, 4096);
        fill_on(work, block, 4096, 2);
        OK(cuStreamSynchronize(remote));
        EXPECT_WORDS(work, block, 4096, 2);
    }
    expect_figure("shared_memory", 1, MANY);
}

/* Device 1 may reach one family's blocks, and touches a block of each. */
static void expect_access_only_to(enum family allowed)
{
    CUmemAccessDesc access = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 1},
                              .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    leave_idle_memory(work);
    CUdeviceptr blocks[] = {take(PLAIN, 4096), take(ASYNC, 4096)};
    OK(cuCtxSynchronize());
    new_context(1);
    CUstream remote = new_stream();
    OK(allowed == PLAIN ? cuCtxEnablePeerAccess(primary, 0)
                        : cuMemPoolSetAccess(default_pool(), &access, 1));
    fill_on(remote, blocks[allowed], 4096, 1);
    OK(cuStreamSynchronize(remote));
    fill_on(remote, blocks[!allowed], 4096, 1);
    EXPECT(cuStreamSynchronize(remote), CUDA_ERROR_ILLEGAL_ADDRESS);
}

CASE(a_contexts_peer_access_covers_only_plain_blocks, .traits = SIMULATED)
{
    expect_access_only_to(PLAIN);
}

CASE(a_pools_peer_access_covers_only_its_own_blocks, .traits = SIMULATED)
{
    expect_access_only_to(ASYNC);
}
