/* The implicit order between the legacy stream and blocking streams covers frees too. */
#include "../harness.h"

/* Each block is freed on a stream that has no work of its own, behind work that the legacy
 * stream's implicit order puts before the free. */
static void next_user_comes_second(CUstream first, CUstream freeing, CUstream second, bool sync)
{
    CUdeviceptr block = take_on(freeing, 4 * KIB);

    OK(cuCtxSynchronize());

    struct hold *held = hold(first);
    fill_on(first, block, 4 * KIB, 1);
    OK(cuMemFreeAsync(block, freeing));
    block = take_on(freeing, 4 * KIB);
    release_soon(held);
    if (sync)
        OK(cuStreamSynchronize(freeing));
    fill_on(second, block, 4 * KIB, 2);
    OK(cuCtxSynchronize());
    EXPECT_WORDS(second, block, 4 * KIB, 2);
}

static CUstream blocking_stream(void)
{
    CUstream stream = NULL;

    OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    return stream;
}

CASE(a_free_on_the_legacy_stream_orders_blocking_streams)
{
    next_user_comes_second(blocking_stream(), CU_STREAM_LEGACY, blocking_stream(), false);
}

static CUresult refuse_events(const char *name)
{
    return strcmp(name, "cuEventRecord") ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

CASE(a_legacy_free_that_gets_no_event_is_not_reused_early, .traits = SIMULATED)
{
    sim->observe(refuse_events);
    next_user_comes_second(blocking_stream(), CU_STREAM_LEGACY, blocking_stream(), false);
}

CASE(a_wait_that_gets_no_event_says_so_once, .traits = SIMULATED | PRELOADED)
{
    CUstream stream = blocking_stream();

    sim->observe(refuse_events);
    for (int round = 0; round < 3; round++) {
        OK(cuMemFreeAsync(take_on(stream, KIB), stream));
        OK(cuStreamSynchronize(stream));
    }
    expect_messages("may not cover the legacy stream", 1, 1);
}

CASE(a_free_on_a_blocking_stream_comes_after_legacy_work)
{
    next_user_comes_second(CU_STREAM_LEGACY, blocking_stream(), work, true);
}

CASE(a_stream_that_only_allocated_does_not_wait_for_later_legacy_work)
{
    CUstream stream = blocking_stream();

    take_on(stream, MIB);

    struct hold *held = hold(CU_STREAM_LEGACY);
    OK(cuStreamSynchronize(stream));
    release(held);
}

CASE(polling_a_stream_does_not_put_it_behind_ever_later_legacy_work)
{
    CUstream stream = blocking_stream();
    CUdeviceptr block = take_on(stream, MIB);
    struct hold *first = hold(CU_STREAM_LEGACY);

    OK(cuMemFreeAsync(block, stream));
    EXPECT(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);

    struct hold *second = hold(CU_STREAM_LEGACY);
    release(first);
    OK(cuStreamSynchronize(stream));
    release(second);
}
