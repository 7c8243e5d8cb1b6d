/* The pool saves driver calls, and blocks that are live together never overlap. */
#include "../harness.h"

static uint64_t costly_calls(void)
{
    const char *names[] = {"cuMemAlloc",     "cuMemFree",     "cuMemAllocAsync",
                           "cuMemFreeAsync", "cuEventRecord", "cuMemAllocFromPoolAsync"};
    uint64_t count = 0;
    for (size_t i = 0; sim && i < COUNT_OF(names); i++)
        count += sim->count(names[i]);
    return count;
}

CASE(repeated_requests_are_hits, .traits = PRELOADED, .settings = "GPUSHIM_POOL_DECAY=off")
{
    const size_t sizes[] = {1, 4096, MIB + 1, 16 * MIB};
    for (enum family family = 0; family < FAMILIES; family++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            doing("family %d, %zu bytes", family, sizes[i]);
            warm(family, sizes[i]);
            uint64_t before = costly_calls();
            for (int round = 0; round < 50; round++)
                warm(family, sizes[i]);
            EXPECT(costly_calls() - before, 0);
        }
    }
    expect_figure("hits", 400, 406);
    expect_figure("cached_block", 200, 203);
    expect_figure("same_stream", 200, 203);
    expect_figure("peak_live_bytes", 16 * MIB, 16 * MIB);
}

CASE(similar_sizes_share_a_block, .traits = PRELOADED)
{
    for (size_t i = 0; i < 100; i++)
        warm(PLAIN, 4000000 + (i * 7919) % 100000);
    expect_figure("hits", 96, 99);
}

CASE(async_blocks_split_and_merge, .traits = PRELOADED, .settings = "GPUSHIM_POOL_DECAY=off")
{
    CUdeviceptr pieces[16];
    const size_t piece = 64 * KIB, whole = COUNT_OF(pieces) * piece;
    warm(ASYNC, whole);
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        pieces[i] = take(ASYNC, piece);
    CUdeviceptr lowest = pieces[0];
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        CUdeviceptr next = pieces[i * 5 % COUNT_OF(pieces)];
        lowest = next < lowest ? next : lowest;
        give(ASYNC, next);
    }
    CUdeviceptr merged = take(ASYNC, whole);
    CHECK(merged < lowest + whole && lowest < merged + whole);
    expect_figure("driver_allocations", 1, 1);
}

CASE(explicit_pools_are_pooled_too, .traits = PRELOADED)
{
    CUmemoryPool pool = new_pool((CUmemPoolProps){0});
    for (int i = 0; i < 50; i++) {
        CUdeviceptr block = 0;
        OK(cuMemAllocFromPoolAsync(&block, MIB, pool, work));
        give(ASYNC, block);
    }
    expect_figure("hits", 49, 49);
}

CASE(blocks_freed_on_another_stream_come_back, .traits = PRELOADED)
{
    CUstream consumer = new_stream();
    for (unsigned i = 0; i < 100; i++) {
        CUdeviceptr block = take(ASYNC, 16 * MIB);
        fill_on(work, block, 4096, i);
        OK(cuStreamSynchronize(work));
        EXPECT_WORDS(consumer, block, 4096, i);
        OK(cuMemFreeAsync(block, consumer));
    }
    expect_figure("hits", 90, 99);
}

/* The consumer keeps up, but the program learns that from an event, which the pool does not see. */
static void feed_a_quick_consumer(CUstream consumer)
{
    CUevent done = new_event();

    for (int i = 0; i < 100; i++) {
        CUdeviceptr block = take(ASYNC, 3 * MIB);

        OK(cuStreamSynchronize(work));
        OK(cuMemFreeAsync(block, consumer));
        OK(cuEventRecord(done, consumer));
        OK(cuEventSynchronize(done));
    }
}

CASE(frees_on_another_stream_come_back_under_a_small_limit, .traits = PRELOADED,
     .settings = "GPUSHIM_POOL_LIMIT=4M GPUSHIM_POOL_DECAY=off")
{
    feed_a_quick_consumer(new_stream());
    expect_figure("over_limit", 0, 0);
    expect_figure("hits", 98, 99);
}

CASE(frees_on_another_stream_during_a_capture_come_back, .traits = PRELOADED,
     .settings = "GPUSHIM_POOL_LIMIT=4M GPUSHIM_POOL_DECAY=off")
{
    CUstream consumer = new_stream(), captured = new_stream();
    CUdeviceptr blocks[] = {take(ASYNC, 3 * MIB), take(ASYNC, 3 * MIB)};
    CUevent done = new_event();
    CUgraph graph;

    OK(cuMemFreeAsync(take_on(consumer, KIB), consumer));
    OK(cuCtxSynchronize());
    OK(cuStreamBeginCapture(captured, CU_STREAM_CAPTURE_MODE_RELAXED));
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        OK(cuMemFreeAsync(blocks[i], consumer));
    OK(cuStreamEndCapture(captured, &graph));
    OK(cuEventRecord(done, consumer));
    OK(cuEventSynchronize(done));
    take(ASYNC, 3 * MIB);
    expect_figure("over_limit", 0, 0);
}

/* More streams are stuck than an arena has queues for. */
CASE(stuck_streams_only_delay_anothers_frees, .traits = SIMULATED | PRELOADED,
     .settings = "GPUSHIM_POOL_LIMIT=16M")
{
    CUstream consumer = new_stream();

    for (int i = 0; i < 12; i++) {
        CUstream stuck = new_stream();
        CUdeviceptr block = take(ASYNC, KIB);

        OK(cuStreamSynchronize(work));
        hold(stuck);
        OK(cuMemFreeAsync(block, stuck));
    }
    feed_a_quick_consumer(consumer);
    expect_figure("over_limit", 0, 60);
}

struct tenant {
    CUdeviceptr block;
    size_t size;
    enum family family;
    unsigned mark;
};

static void evict(struct tenant *tenant, CUstream stream)
{
    if (!tenant->block)
        return;
    EXPECT_WORDS(stream, tenant->block, tenant->size, tenant->mark);
    /* A last write that is still on its way when the block is freed. */
    fill_on(stream, tenant->block, tenant->size, ~0U);
    OK(tenant->family == ASYNC ? cuMemFreeAsync(tenant->block, stream) : cuMemFree(tenant->block));
}

static void churn(void *first_seed)
{
    unsigned seed = (unsigned)(uintptr_t)first_seed;
    struct tenant tenants[12] = {0};
    CUstream stream = new_stream();
    for (int step = 0; step < 150; step++) {
        struct tenant *tenant = &tenants[(size_t)rand_r(&seed) % COUNT_OF(tenants)];
        evict(tenant, stream);
        tenant->size = 4 * (1 + (size_t)rand_r(&seed) % (16U << rand_r(&seed) % 13));
        tenant->family = rand_r(&seed) % 4 ? ASYNC : PLAIN;
        tenant->mark = seed;
        tenant->block =
            tenant->family == ASYNC ? take_on(stream, tenant->size) : take(PLAIN, tenant->size);
        EXPECT(tenant->block % 512, 0);
        fill_on(stream, tenant->block, tenant->size, tenant->mark);
    }
    for (size_t i = 0; i < COUNT_OF(tenants); i++)
        evict(&tenants[i], stream);
    OK(cuStreamDestroy(stream));
}

CASE(blocks_keep_their_contents_under_threads)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(churn, (void *)(i + 1));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    OK(cuCtxSynchronize());
    expect_figure("live_bytes", 0, 0);
    expect_figure("failures", 0, 0);
}
