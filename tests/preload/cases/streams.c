/* A block that is freed in stream order reaches no other stream too early.
 *
 * Each case frees a block while a write to it is held up, and then asks for blocks elsewhere. One
 * that was handed out too early loses its contents to the late write. */
#include "../harness.h"

#define SIZE (256 * KIB)
#define MARKED 512
#define STALE 0xdeadU

struct claim {
    CUstream stream;
    CUdeviceptr blocks[160]; /* enough that the pool runs dry and looks for freed blocks */
};

static struct hold *free_while_busy(CUstream stream, CUdeviceptr block)
{
    struct hold *held = hold(stream);
    fill_on(stream, block, SIZE, STALE);
    OK(cuMemFreeAsync(block, stream));
    return held;
}

static struct claim claim_on(CUstream stream)
{
    struct claim claim = {.stream = stream};
    for (unsigned i = 0; i < COUNT_OF(claim.blocks); i++) {
        claim.blocks[i] = take_on(stream, SIZE);
        fill_on(stream, claim.blocks[i], MARKED, i);
    }
    return claim;
}

static void expect_intact(struct claim claim, struct hold *held)
{
    release_soon(held);
    OK(cuCtxSynchronize());
    for (unsigned i = 0; i < COUNT_OF(claim.blocks); i++) {
        EXPECT_WORDS(claim.stream, claim.blocks[i], MARKED, i);
        OK(cuMemFreeAsync(claim.blocks[i], claim.stream));
    }
}

static void expect_safe_claim(CUstream stream, struct hold *held)
{
    expect_intact(claim_on(stream), held);
}

CASE(same_stream_reuses_at_once)
{
    CUdeviceptr block = take(ASYNC, SIZE);
    struct hold *held = free_while_busy(work, block);
    struct claim claim = claim_on(work);
    if (preloaded)
        EXPECT(claim.blocks[0], block);
    expect_intact(claim, held);
}

CASE(another_stream_does_not_reuse_early)
{
    CUstream other = new_stream();
    for (int round = 0; round < 2; round++)
        expect_safe_claim(other, free_while_busy(work, take(ASYNC, SIZE)));
}

CASE(the_owner_waits_for_a_free_on_another_stream)
{
    CUstream other = new_stream();
    for (int round = 0; round < 2; round++) {
        CUdeviceptr block = take(ASYNC, SIZE);
        OK(cuStreamSynchronize(work));
        struct hold *held = free_while_busy(other, block);
        OK(cuStreamSynchronize(work));
        expect_safe_claim(work, held);
    }
}

CASE(a_new_stream_does_not_inherit_a_destroyed_ones_frees)
{
    for (int round = 0; round < 3; round++) {
        CUstream old = new_stream();
        struct hold *held = free_while_busy(old, take_on(old, SIZE));
        OK(cuStreamDestroy(old));
        CUstream young = new_stream();
        if (sim)
            EXPECT(young, old);
        expect_safe_claim(young, held);
        OK(cuStreamDestroy(young));
    }
}

CASE(a_block_outlives_its_stream)
{
    CUstream old = new_stream();
    CUdeviceptr block = take_on(old, SIZE);
    OK(cuStreamSynchronize(old));
    OK(cuStreamDestroy(old));
    struct hold *held = free_while_busy(work, block);
    expect_safe_claim(new_stream(), held);
}

CASE(default_streams_are_told_apart)
{
    __typeof__(&cuMemAllocAsync) allocate = driver_symbol("cuMemAllocAsync_ptsz");
    CUdeviceptr block = 0;
    OK(allocate(&block, SIZE, 0));
    expect_safe_claim(work, free_while_busy(CU_STREAM_PER_THREAD, block));
    expect_safe_claim(work, free_while_busy(CU_STREAM_LEGACY, take_on(0, SIZE)));
    expect_safe_claim(0, free_while_busy(work, take(ASYNC, SIZE)));
}

CASE(the_legacy_handle_keeps_its_meaning_in_a_per_thread_call)
{
    __typeof__(&cuMemAllocAsync) allocate = driver_symbol("cuMemAllocAsync_ptsz");
    __typeof__(&cuStreamQuery) query = driver_symbol("cuStreamQuery_ptsz");
    CUdeviceptr freed = take_on(0, SIZE), block = 0;
    struct hold *held = free_while_busy(0, freed);
    EXPECT(query(CU_STREAM_LEGACY), CUDA_ERROR_NOT_READY);
    OK(allocate(&block, SIZE, CU_STREAM_LEGACY));
    if (preloaded)
        EXPECT(block, freed);
    release(held);
}

static void claim_on_own_stream(void *held)
{
    expect_safe_claim(CU_STREAM_PER_THREAD, held);
    OK(cuStreamSynchronize(CU_STREAM_PER_THREAD));
}

CASE(each_thread_has_its_own_default_stream)
{
    CUstream own = CU_STREAM_PER_THREAD;
    for (int round = 0; round < 3; round++)
        in_thread(claim_on_own_stream, free_while_busy(own, take_on(own, SIZE)));
}

static void end_while_busy(void *held)
{
    CUstream own = CU_STREAM_PER_THREAD;
    *(struct hold **)held = free_while_busy(own, take_on(own, SIZE));
}

/* A real driver can hang here by itself. */
CASE(a_new_thread_does_not_inherit_an_ended_ones_frees, .traits = SIMULATED)
{
    for (int round = 0; round < 3; round++) {
        struct hold *held;
        in_thread(end_while_busy, &held);
        in_thread(claim_on_own_stream, held);
    }
}

static void read_default_ids(void *ids)
{
    OK(cuStreamGetId(CU_STREAM_LEGACY, (unsigned long long *)ids));
    OK(cuStreamGetId(CU_STREAM_PER_THREAD, (unsigned long long *)ids + 1));
}

CASE(stream_ids_tell_streams_apart, .since = 12000)
{
    unsigned long long mine[2], theirs[2], old_id, new_id;
    read_default_ids(mine);
    in_thread(read_default_ids, theirs);
    EXPECT(theirs[0], mine[0]);
    CHECK(theirs[1] != mine[1]);
    OK(cuStreamGetId(work, &old_id));
    OK(cuStreamDestroy(work));
    OK(cuStreamGetId(new_stream(), &new_id));
    CHECK(new_id != old_id);
}

static void use_stream(void *stream)
{
    CUdeviceptr block = take_on(stream, 8 * MIB);
    fill_on(stream, block, 4096, 1);
    OK(cuMemFreeAsync(block, stream));
    OK(cuStreamSynchronize(stream));
}

CASE(short_lived_streams_and_threads_leave_nothing_behind)
{
    for (int i = 0; i < 100; i++) {
        CUstream stream = new_stream();
        use_stream(stream);
        OK(cuStreamDestroy(stream));
        in_thread(use_stream, CU_STREAM_PER_THREAD);
    }
    if (sim) {
        WITHIN(sim->usage().events, 0, 20);
        WITHIN(sim->usage().streams, 0, 20);
    }
    expect_figure("hits", 180, 200);
    expect_figure("peak_reserved_bytes", 0, 256 * MIB);
}

static void synchronize_work(void *unused)
{
    (void)unused;
    OK(cuStreamSynchronize(work));
}

/* The second free is made while the sync is waiting, behind work that the sync does not cover. */
CASE(a_sync_retires_only_earlier_frees, .traits = SIMULATED)
{
    CUdeviceptr block = take(ASYNC, SIZE);
    struct hold *first = hold(work);
    pthread_t waiter = start_thread(synchronize_work, NULL);
    while (!sim->count("cuStreamSynchronize"))
        usleep(100);
    usleep(10000);
    struct hold *second = free_while_busy(work, block);
    release(first);
    /* A waiter that was slow to start covers the second hold too; that proves nothing. */
    for (int i = 0; pthread_tryjoin_np(waiter, NULL); i++) {
        if (i == 1000)
            release(second);
        usleep(1000);
    }
    expect_safe_claim(new_stream(), second);
}
