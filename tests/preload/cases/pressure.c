/* Idle memory is capped, goes back when unused, and never makes a call fail. */
#include "../harness.h"

#define ROOM (1024 * MIB)
#define NEARLY_ALL (896 * MIB)

static void leave_idle(size_t size_per_family)
{
    CUdeviceptr blocks[16];
    for (enum family family = 0; family < FAMILIES; family++) {
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            blocks[i] = take(family, size_per_family / COUNT_OF(blocks));
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            give(family, blocks[i]);
    }
    OK(cuStreamSynchronize(work));
}

static void by_plain_block(void)
{
    warm(PLAIN, NEARLY_ALL);
}

static void by_async_block(void)
{
    warm(ASYNC, NEARLY_ALL);
}

static void by_own_pool(void)
{
    CUmemoryPool pool = new_pool((CUmemPoolProps){0});
    CUdeviceptr block = 0;
    OK(cuMemAllocFromPoolAsync(&block, NEARLY_ALL, pool, work));
    give(ASYNC, block);
    OK(cuStreamSynchronize(work));
    OK(cuMemPoolDestroy(pool));
}

static void by_pitched_block(void)
{
    CUdeviceptr block = 0;
    size_t pitch;
    OK(cuMemAllocPitch(&block, &pitch, MIB, NEARLY_ALL / MIB, 4));
    give(PLAIN, block);
}

static void by_array(void)
{
    CUDA_ARRAY_DESCRIPTOR shape = {.Width = 16384,
                                   .Height = NEARLY_ALL / 16384 / 4,
                                   .Format = CU_AD_FORMAT_FLOAT,
                                   .NumChannels = 1};
    CUarray array;
    if (OK(cuArrayCreate(&array, &shape)))
        OK(cuArrayDestroy(array));
}

static void by_physical_memory(void)
{
    CUmemAllocationProp where = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle handle;
    if (OK(cuMemCreate(&handle, NEARLY_ALL, &where, 0)))
        OK(cuMemRelease(handle));
}

CASE(any_call_can_take_the_whole_card, .traits = WHOLE_CARD)
{
    void (*const ways[])(void) = {by_plain_block,   by_async_block, by_own_pool,
                                  by_pitched_block, by_array,       by_physical_memory};
    take(PLAIN, free_memory() - ROOM);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        doing("way %zu", i);
        leave_idle(256 * MIB);
        ways[i]();
        OK(cuStreamSynchronize(work));
    }
    expect_figure("retries", COUNT_OF(ways), MANY);
    expect_figure("failures", 0, 0);
}

CASE(plain_blocks_take_back_what_idles_in_the_drivers_pool, .traits = WHOLE_CARD)
{
    take(PLAIN, free_memory() - ROOM);
    OK(cuMemPoolSetAttribute(default_pool(), CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                             &(uint64_t){UINT64_MAX}));
    warm(ASYNC, 512 * MIB);
    OK(cuStreamSynchronize(work));
    take(PLAIN, NEARLY_ALL);
}

CASE(memory_is_found_while_a_kernel_runs, .traits = WHOLE_CARD)
{
    CUstream busy = new_stream();
    take(PLAIN, free_memory() - ROOM);
    leave_idle(256 * MIB);
    struct hold *held = hold(busy);
    take(PLAIN, NEARLY_ALL);
    release(held);
}

static CUresult refuse_first_allocation(const char *name)
{
    static atomic_int allocations;
    return strstr(name, "Alloc") && allocations++ == 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CASE(the_exact_request_is_tried_when_the_pool_cannot_grow, .traits = SIMULATED | PRELOADED)
{
    sim->observe(refuse_first_allocation);
    CUdeviceptr block = take(ASYNC, 4096);
    EXPECT(pool_counter(default_pool(), CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 4096);
    give(ASYNC, block);
    EXPECT(sim->usage().blocks, 0);
    expect_figure("growth_failed", 1, 1);
    expect_figure("failures", 0, 0);
}

static CUgraph empty_graph;
static CUgraphExec empty_replay, second_replay;

static CUresult make_call(const char *name)
{
    union {
        CUdeviceptr block;
        CUmodule module;
        CUstream stream;
        CUcontext context;
    } made;
    CUlaunchConfig config = one_thread_on(work);

    if (!strcmp(name, "cuMemAllocManaged"))
        return cuMemAllocManaged(&made.block, 4096, CU_MEM_ATTACH_GLOBAL);
    if (!strcmp(name, "cuModuleLoadData"))
        return cuModuleLoadData(&made.module, kernels_ptx);
    if (!strcmp(name, "cuStreamCreate"))
        return cuStreamCreate(&made.stream, 0);
    if (!strcmp(name, "cuCtxSetLimit"))
        return cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 4096);
    if (!strcmp(name, "cuGraphInstantiateWithFlags"))
        return cuGraphInstantiateWithFlags(&second_replay, empty_graph, 0);
    if (!strcmp(name, "cuGraphUpload"))
        return cuGraphUpload(empty_replay, work);
    if (!strcmp(name, "cuGraphLaunch"))
        return cuGraphLaunch(empty_replay, work);
    if (!strcmp(name, "cuLaunchKernel"))
        return launch_noop(work);
    if (!strcmp(name, "cuLaunchKernelEx"))
        return cuLaunchKernelEx(&config, kernel("noop"), NULL, NULL);
    if (!strcmp(name, "cuLaunchCooperativeKernel"))
        return cuLaunchCooperativeKernel(kernel("noop"), 1, 1, 1, 1, 1, 1, 0, work, NULL);
    return cuDevicePrimaryCtxRetain(&made.context, 1);
}

CASE(calls_that_need_memory_are_repeated, .traits = SIMULATED | PRELOADED)
{
    const char *names[] = {"cuMemAllocManaged",       "cuModuleLoadData",
                           "cuStreamCreate",          "cuCtxSetLimit",
                           "cuGraphUpload",           "cuGraphInstantiateWithFlags",
                           "cuGraphLaunch",           "cuLaunchKernel",
                           "cuLaunchKernelEx",        "cuLaunchCooperativeKernel",
                           "cuDevicePrimaryCtxRetain"};
    OK(cuGraphCreate(&empty_graph, 0));
    OK(cuGraphInstantiateWithFlags(&empty_replay, empty_graph, 0));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        doing("%s", names[i]);
        leave_idle(64 * MIB);
        sim->fail(names[i], 1, CUDA_ERROR_OUT_OF_MEMORY);
        OK(make_call(names[i]));
        CHECK(sim->failed());
        EXPECT(sim->usage().taken_bytes[0], 0);
    }
    OK(cuGraphExecDestroy(second_replay));
    expect_calls("cudaLaunchKernel", 1);
    expect_figure("retries", COUNT_OF(names), COUNT_OF(names));
}

CASE(library_loads_and_new_contexts_are_repeated, .traits = SIMULATED | PRELOADED, .since = 12000)
{
    CUlibrary library;

    leave_idle(64 * MIB);
    sim->fail("cuLibraryLoadData", 1, CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuLibraryLoadData(&library, kernels_ptx, NULL, NULL, 0, NULL, NULL, 0));
    leave_idle(64 * MIB);
    sim->fail("cuCtxCreate", 1, CUDA_ERROR_OUT_OF_MEMORY);
    new_context(0);
    expect_figure("retries", 2, 2);
}

CASE(no_call_is_repeated_during_a_capture, .traits = SIMULATED)
{
    CUgraph graph;
    leave_idle(64 * MIB);
    OK(cuStreamBeginCapture(work, CU_STREAM_CAPTURE_MODE_GLOBAL));
    sim->fail("cuLaunchKernel", 1, CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT(launch_noop(work), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuStreamEndCapture(work, &graph));
    OK(cuGraphDestroy(graph));
}

static void expect_card_to_drain_to(size_t bytes)
{
    for (int i = 0; i < 10000 && sim->usage().taken_bytes[0] > bytes; i++)
        usleep(1000);
    WITHIN(sim->usage().taken_bytes[0], 0, bytes);
}

CASE(idle_memory_is_capped, .traits = PRELOADED,
     .settings = "GPUSHIM_POOL_LIMIT=64M GPUSHIM_POOL_DECAY=off")
{
    leave_idle(256 * MIB);
    if (sim)
        expect_card_to_drain_to(96 * MIB);
    expect_figure("reserved_bytes", 1, 64 * MIB);
}

CASE(keeping_to_the_cap_waits_for_no_kernel, .traits = PRELOADED,
     .settings = "GPUSHIM_POOL_LIMIT=16M")
{
    struct hold *held = hold(work);
    for (size_t i = 1; i <= 8; i++)
        warm(ASYNC, i * 32 * MIB);
    EXPECT(cuStreamQuery(work), CUDA_ERROR_NOT_READY);
    release(held);
}

CASE(hungry_neighbour, .traits = NEIGHBOUR)
{
    CUdeviceptr block;
    size_t size;
    neighbour_data(&size, sizeof size);
    for (int i = 0; i < 100 && free_memory() < size + 64 * MIB; i++)
        usleep(100000);
    OK(cuMemAlloc(&block, size));
}

CASE(idle_memory_reaches_a_neighbour_while_the_program_sleeps, .traits = WHOLE_CARD,
     .settings = "GPUSHIM_POOL_DECAY=100ms GPUSHIM_POOL_LIMIT=100%")
{
    size_t wanted = free_memory() - 3 * GIB / 2;
    leave_idle(2 * GIB);
    if (sim)
        expect_card_to_drain_to(0);
    else
        EXPECT(run_neighbour("hungry_neighbour", &wanted, sizeof wanted), 0);
}

CASE(timed_release_needs_no_sync_and_stalls_no_launch, .since = 12050,
     .traits = SIMULATED | PRELOADED, .settings = "GPUSHIM_POOL_DECAY=50ms")
{
    CUstream busy = new_stream();
    warm(ASYNC, 64 * MIB);
    expect_card_to_drain_to(0);
    warm(PLAIN, 64 * MIB);
    struct hold *held = hold(busy);
    expect_card_to_drain_to(0);
    OK(launch_noop(work));
    release(held);
}

CASE(timed_release_spares_a_block_that_is_still_in_use, .traits = PRELOADED,
     .settings = "GPUSHIM_POOL_DECAY=10ms")
{
    CUdeviceptr result = take(PLAIN, 4096), block = take(ASYNC, 64 * MIB);
    fill_on(work, block, 4096, 42);
    struct hold *held = hold(work);
    copy_on(work, result, block, 4096);
    give(ASYNC, block);
    usleep(100000);
    release(held);
    EXPECT_WORDS(work, result, 4096, 42);
}

CASE(an_unused_block_remembers_its_earlier_user, .traits = SIMULATED | PRELOADED)
{
    CUdeviceptr block = take(ASYNC, 64 * MIB);
    struct hold *held = hold(work);

    OK(sim->access(work, block, 4 * KIB, 1));
    give(ASYNC, block);
    OK(cuMemFree(take(ASYNC, 64 * MIB)));
    CHECK(free_memory() <= SIM_MEMORY - 64 * MIB);
    release(held);
}

/* Takes most of the card on `work`, and frees three blocks in four behind a kernel. */
static struct hold *leave_room_between_blocks(CUstream freeing)
{
    static CUdeviceptr blocks[750];

    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = take(ASYNC, 8 * MIB);
    OK(cuStreamSynchronize(work));

    struct hold *held = hold(freeing);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (i % 4)
            OK(cuMemFreeAsync(blocks[i], freeing));
    return held;
}

/* More than is left beside those blocks. A kernel that is held ends once the card is full. */
static void take_half_the_card(CUstream stream, size_t size, struct hold *held)
{
    for (size_t taken = 0; taken < 4000 * MIB && !any_check_failed(); taken += size) {
        if (held && sim->usage().taken_bytes[0] + 32 * MIB > SIM_MEMORY) {
            release_soon(held);
            held = NULL;
        }
        take_on(stream, size);
    }
    expect_figure("failures", 0, 0);
}

CASE(room_between_one_streams_blocks_serves_another, .traits = SIMULATED)
{
    release(leave_room_between_blocks(work));
    OK(cuCtxSynchronize());
    take_half_the_card(new_stream(), 8 * MIB, NULL);
}

CASE(room_that_a_busy_stream_is_leaving_serves_another, .traits = SIMULATED)
{
    take_half_the_card(new_stream(), 8 * MIB, leave_room_between_blocks(work));
}

CASE(room_that_was_freed_on_a_busy_stream_serves_its_owner, .traits = SIMULATED)
{
    take_half_the_card(work, 8 * MIB, leave_room_between_blocks(new_stream()));
}

CASE(room_between_large_blocks_serves_small_ones, .traits = SIMULATED)
{
    release(leave_room_between_blocks(work));
    take_half_the_card(work, MIB, NULL);
}

CASE(idle_memory_gives_way_during_a_relaxed_capture, .traits = WHOLE_CARD)
{
    size_t spare = free_memory() / 16;
    CUdeviceptr most = take(PLAIN, free_memory() - spare - 256 * MIB);
    CUgraph graph;

    warm(PLAIN, spare);
    OK(cuStreamBeginCapture(work, CU_STREAM_CAPTURE_MODE_RELAXED));
    OK(launch_noop(work));

    CUdeviceptr block = take(PLAIN, spare);
    OK(cuStreamEndCapture(work, &graph));
    give(PLAIN, block);
    give(PLAIN, most);
}
