/* Which calls wait for the device, and which must not. */
#include "../harness.h"

CASE(free_waits_for_every_stream)
{
    const size_t sizes[] = {512, 64 * MIB, 512};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        doing("%zu bytes", sizes[i]);
        CUdeviceptr block = take(PLAIN, sizes[i]);
        struct hold *held = hold(work);
        release_soon(held);
        give(PLAIN, block);
        CHECK(held->released);
    }
}

CASE(free_waits_for_the_blocks_own_context)
{
    CUdeviceptr block = take(PLAIN, 4096);
    struct hold *held = hold(work);
    release_soon(held);
    OK(cuCtxSetCurrent(NULL));
    give(PLAIN, block);
    CHECK(held->released);
}

CASE(other_calls_do_not_wait)
{
    CUstream busy = new_stream();
    CUdeviceptr plain = take(PLAIN, 4096), async = take(ASYNC, 4096);
    OK(cuStreamSynchronize(work));
    struct hold *held = hold(busy);
    take(PLAIN, 4096);
    take(PLAIN, 64 * MIB);
    OK(cuMemFree(0));
    OK(cuMemFree(async));
    OK(cuMemFreeAsync(plain, work));
    OK(cuMemFreeAsync(take_on(busy, MIB), busy));
    free_memory();
    OK(cuStreamSynchronize(work));
    EXPECT(cuStreamQuery(busy), CUDA_ERROR_NOT_READY);
    OK(cuStreamDestroy(busy));
    release(held);
}

static void free_block(void *block)
{
    give(PLAIN, *(CUdeviceptr *)block);
}

static void synchronize_context(void *unused)
{
    (void)unused;
    OK(cuCtxSynchronize());
}

/* Whether a launch had to wait for a kernel, because another thread was waiting for it. */
static bool launch_stalls_behind(void (*wait)(void *))
{
    CUdeviceptr block = take(PLAIN, 4096);
    CUstream other = new_stream();
    CUfunction noop = kernel("noop");
    struct hold *held = hold(work);
    pthread_t waiter = start_thread(wait, &block);
    bool may_stall = !preloaded && wait == free_block;
    usleep(sim ? 20000 : 200000);
    if (may_stall)
        release_soon(held);
    OK(cuLaunchKernel(noop, 1, 1, 1, 1, 1, 1, 0, other, NULL, NULL));
    bool stalled = held->released;
    release(held);
    pthread_join(waiter, NULL);
    return stalled;
}

CASE(only_the_drivers_free_stalls_launches)
{
    EXPECT(launch_stalls_behind(synchronize_context), false);
    /* On a busy machine the other thread may be late, so a stall gets many chances to show. */
    bool stalled = launch_stalls_behind(free_block);
    for (int i = 0; i < 20 && !preloaded && !stalled; i++)
        stalled = launch_stalls_behind(free_block);
    EXPECT(stalled, !preloaded);
}

CASE(async_free_returns_a_block_while_a_kernel_runs, .traits = WHOLE_CARD)
{
    CUstream busy = new_stream();
    warm(ASYNC, 4096);
    OK(cuStreamSynchronize(work));
    struct hold *held = hold(busy);
    size_t before = free_memory();
    for (enum family family = 0; family < FAMILIES; family++) {
        doing("family %d", family);
        OK(cuMemFreeAsync(take(family, 512 * MIB), work));
        OK(cuStreamSynchronize(work));
        WITHIN(free_memory(), before - 64 * MIB, MANY);
    }
    release(held);
}

CASE(a_context_event_is_a_barrier_for_later_streams, .since = 12050)
{
    CUresult (*record)(CUcontext, CUevent) = driver_call("cuCtxRecordEvent", 12050);
    CUresult (*wait)(CUcontext, CUevent) = driver_call("cuCtxWaitEvent", 12050);
    CUevent event = new_event();
    CUdeviceptr block = take(PLAIN, 4096);
    struct hold *held = hold(work);
    fill_on(work, block, 4096, 1);
    OK(record(primary, event));
    OK(wait(primary, event));
    release_soon(held);
    CUstream later = new_stream();
    fill_on(later, block, 4096, 2);
    OK(cuCtxSynchronize());
    EXPECT_WORDS(later, block, 4096, 2);
}
