/* Memory that the pool holds in awkward places must stay both safe and within reach. */
#include "../harness.h"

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

CASE(room_between_one_streams_blocks_serves_another, .traits = SIMULATED)
{
    static CUdeviceptr blocks[750];
    CUstream second = new_stream();

    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = take(ASYNC, 8 * MIB);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (i % 4)
            give(ASYNC, blocks[i]);
    OK(cuCtxSynchronize());
    for (int i = 0; i < 500 && !any_check_failed(); i++)
        take_on(second, 8 * MIB);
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

CASE(a_refused_free_leaves_the_block_as_it_was)
{
    CUdeviceptr block = take(PLAIN, 100);
    CUgraph graph;
    size_t size = 0;

    OK(cuStreamBeginCapture(work, CU_STREAM_CAPTURE_MODE_RELAXED));
    EXPECT(cuMemFreeAsync(block, work), CUDA_ERROR_INVALID_VALUE);
    OK(cuStreamEndCapture(work, &graph));
    OK(cuMemGetAddressRange(NULL, &size, block));
    EXPECT(size, 100);
}

/* The consumer keeps up, but the program learns that from an event, which the pool does not see. */
CASE(frees_on_another_stream_come_back_under_a_small_limit, .traits = PRELOADED,
     .settings = "GPUSHIM_POOL_LIMIT=4M GPUSHIM_POOL_DECAY=off")
{
    CUstream consumer = new_stream();
    CUevent done = new_event();

    for (int i = 0; i < 100; i++) {
        CUdeviceptr block = take(ASYNC, 3 * MIB);

        OK(cuStreamSynchronize(work));
        OK(cuMemFreeAsync(block, consumer));
        OK(cuEventRecord(done, consumer));
        OK(cuEventSynchronize(done));
    }
    expect_figure("over_limit", 0, 0);
    expect_figure("hits", 98, 99);
}
