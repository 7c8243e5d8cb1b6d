/* GPUSHIM_SERIALIZE=device and sync: one kernel at a time. */
#include "../harness.h"

#define DEVICE "GPUSHIM_SERIALIZE=device"
#define SYNC "GPUSHIM_SERIALIZE=sync"
#define BRIEFLY " GPUSHIM_SERIALIZE_TIMEOUT=40ms"

/* Nothing but the library orders these two, and the simulated driver would stop at a race. */
static void write_from_two_streams(CUstream second)
{
    CUdeviceptr block = take(PLAIN, 4 * KIB);
    struct hold *held = hold(work);

    fill_on(work, block, 4 * KIB, 1);
    fill_on(second, block, 4 * KIB, 2);
    EXPECT(cuStreamQuery(second), CUDA_ERROR_NOT_READY);
    release(held);
    EXPECT_WORDS(second, block, 4 * KIB, 2);
}

CASE(device_orders_kernels_across_streams_without_waiting, .traits = PRELOADED, .settings = DEVICE)
{
    write_from_two_streams(new_stream());
    write_from_two_streams(CU_STREAM_PER_THREAD);
    expect_calls("launch device wait", 0);
}

CASE(device_keeps_its_order_over_many_launches, .traits = PRELOADED, .settings = DEVICE)
{
    CUstream streams[8];
    CUdeviceptr block = take(PLAIN, 4);

    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] = new_stream();
    for (unsigned i = 1; i <= 10000; i++)
        fill_on(streams[i % COUNT_OF(streams)], block, 4, i);
    EXPECT_WORDS(streams[0], block, 4, 10000);
}

CASE(device_outlives_a_reset, .traits = PRELOADED, .settings = DEVICE)
{
    OK(launch_noop(work));
    OK(cuDevicePrimaryCtxReset(0));
    gpu_enter();
    write_from_two_streams(new_stream());
}

CASE(device_keeps_its_chain_when_another_device_is_reset, .traits = PRELOADED | SIMULATED,
     .settings = DEVICE)
{
    CUstream second = new_stream();
    struct hold *held = hold(work);

    OK(cuDevicePrimaryCtxReset(1));
    OK(launch_noop(second));
    EXPECT(cuStreamQuery(second), CUDA_ERROR_NOT_READY);
    release(held);
}

static atomic_bool other_has_launched;
static atomic_int slow_launches;

static CUresult slow_down_launches(const char *name)
{
    if (strstr(name, "Launch")) {
        slow_launches++;
        usleep(20000);
    }
    return CUDA_SUCCESS;
}

static void launch_until_the_other_has(void *unused)
{
    (void)unused;
    while (!other_has_launched && slow_launches < 200)
        OK(launch_noop(work));
}

CASE(a_thread_that_keeps_launching_starves_no_other, .traits = PRELOADED | SIMULATED,
     .settings = SYNC)
{
    OK(launch_noop(work));
    sim->observe(slow_down_launches);

    pthread_t busy = start_thread(launch_until_the_other_has, NULL);
    while (!slow_launches)
        usleep(100);
    OK(launch_noop(work));
    other_has_launched = true;
    pthread_join(busy, NULL);
    WITHIN(slow_launches, 2, 199);
}

CASE(device_names_a_kernel_that_does_not_finish, .traits = PRELOADED, .since = 12030,
     .settings = DEVICE BRIEFLY)
{
    OK(launch_noop(work));

    struct hold *held = hold(work);
    OK(launch_noop(new_stream()));
    usleep(1000000);
    release(held);
    expect_messages("wait_for_flag has not finished", 1, 1);
}

static void release_later(void *held)
{
    usleep(1000000);
    release(held);
}

CASE(sync_waits_and_names_a_kernel_that_does_not_finish, .traits = PRELOADED, .since = 12030,
     .settings = SYNC BRIEFLY)
{
    struct hold *held;

    OK(cuMemHostAlloc((void **)&held, sizeof *held, CU_MEMHOSTALLOC_DEVICEMAP));
    memset(held, 0, sizeof *held);

    pthread_t thread = start_thread(release_later, held);
    OK(cuLaunchKernel(kernel("wait_for_flag"), 1, 1, 1, 1, 1, 1, 0, work, (void *[]){&held}, NULL));
    CHECK(held->released);
    pthread_join(thread, NULL);
    expect_calls("launch device wait", 1);
    expect_messages("waiting for wait_for_flag", 1, 1);
}

CASE(sync_names_a_faulting_kernel, .traits = PRELOADED, .since = 12030, .settings = SYNC)
{
    CUdeviceptr nowhere = 4096;
    unsigned value = 0;
    int count = 1;

    EXPECT(cuLaunchKernel(kernel("fill_words"), 2, 1, 1, 32, 1, 1, 0, NULL,
                          (void *[]){&nowhere, &value, &count}, NULL),
           CUDA_ERROR_ILLEGAL_ADDRESS);
    expect_messages("CUDA_ERROR_ILLEGAL_ADDRESS in fill_words, grid (2, 1, 1), block (32, 1, 1), "
                    "on the legacy default stream",
                    1, 1);
}

static void launch_on_own_stream(void *stream)
{
    for (int i = 0; i < 5000; i++)
        OK(launch_noop(stream));
}

static void capture_beside_other_launches(void)
{
    CUdeviceptr block = take(PLAIN, 4);
    CUstream other = new_stream();
    CUgraph graph;
    CUgraphExec replay;

    fill_on(work, block, 4, 1);
    OK(launch_noop(other));
    OK(cuStreamBeginCapture(work, CU_STREAM_CAPTURE_MODE_GLOBAL));
    fill_on(work, block, 4, 2);
    in_thread(launch_on_own_stream, other);
    fill_on(work, block, 4, 3);
    OK(cuStreamEndCapture(work, &graph));
    EXPECT_WORDS(work, block, 4, 1);
    OK(cuGraphInstantiateWithFlags(&replay, graph, 0));
    OK(cuGraphLaunch(replay, other));
    fill_on(work, block, 4, 4);
    EXPECT_WORDS(work, block, 4, 4);
    expect_calls("captured launch", 2);
}

CASE(device_spares_captures, .traits = PRELOADED, .settings = DEVICE)
{
    capture_beside_other_launches();
}

CASE(sync_spares_captures, .traits = PRELOADED, .settings = SYNC)
{
    capture_beside_other_launches();
}
