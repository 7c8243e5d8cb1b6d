/* GPUSHIM_SERIALIZE=submit: one launch call at a time, but never a deadlock. */
#include "../harness.h"

static atomic_int launches_inside, overlaps, arrivals;
static atomic_bool let_go;

static bool is_launch(const char *name)
{
    return strstr(name, "Launch");
}

static CUresult look_for_overlap(const char *name)
{
    if (!is_launch(name))
        return CUDA_SUCCESS;
    overlaps += ++launches_inside > 1;
    usleep(100);
    launches_inside--;
    return CUDA_SUCCESS;
}

static void launch_every_way(void *unused)
{
    (void)unused;
    CUlaunchConfig config = one_thread_on(new_stream());
    CUgraph graph;
    CUgraphExec replay;
    OK(cuGraphCreate(&graph, 0));
    OK(cuGraphInstantiateWithFlags(&replay, graph, 0));
    for (int i = 0; i < 10; i++) {
        OK(launch_noop(config.hStream));
        OK(cuLaunchKernelEx(&config, kernel("noop"), NULL, NULL));
        OK(cuLaunchCooperativeKernel(kernel("noop"), 1, 1, 1, 1, 1, 1, 0, config.hStream, NULL));
        OK(cuGraphLaunch(replay, config.hStream));
    }
    OK(cuGraphExecDestroy(replay));
    OK(cuGraphDestroy(graph));
}

CASE(submit_admits_one_launch_at_a_time, .traits = PRELOADED,
     .settings = "GPUSHIM_SERIALIZE=submit")
{
    pthread_t threads[4];
    if (sim)
        sim->observe(look_for_overlap);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = start_thread(launch_every_way, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    EXPECT(overlaps, 0);
    expect_calls("cudaLaunchKernel", 40);
    expect_calls("launch lock wait", 160);
}

static CUresult block_first_launch(const char *name)
{
    if (is_launch(name) && arrivals++ == 0)
        while (!let_go)
            usleep(100);
    return CUDA_SUCCESS;
}

static void launch_once(void *unused)
{
    (void)unused;
    OK(launch_noop(work));
}

static void overtake_a_blocked_launch(void)
{
    sim->observe(block_first_launch);
    pthread_t blocked = start_thread(launch_once, NULL);
    while (!arrivals)
        usleep(100);
    /* Were each of these to wait out the timeout, the case would run out of time. */
    for (int i = 0; i < 2000; i++)
        launch_once(NULL);
    let_go = true;
    pthread_join(blocked, NULL);
    expect_calls("cudaLaunchKernel", 2001);
}

CASE(launches_are_not_serialized_by_default, .traits = SIMULATED)
{
    overtake_a_blocked_launch();
    expect_calls("launch lock wait", 0);
}

CASE(submit_bypasses_a_stuck_holder_and_warns_once, .traits = SIMULATED | PRELOADED,
     .settings = "GPUSHIM_SERIALIZE=submit GPUSHIM_SERIALIZE_TIMEOUT=50ms")
{
    overtake_a_blocked_launch();
    expect_messages("gpushim", 1, 1);
}

static CUstream other_stream;

/* A kernel ends the hold, by writing the flag. */
static void release_by_kernel_soon(void *held)
{
    usleep(sim ? 20000 : 200000);
    fill_on(other_stream, (uintptr_t)held, 4, true);
}

static void wait_for_another_threads_kernel(int launches_behind)
{
    other_stream = new_stream();
    struct hold *held = hold(work);
    pthread_t other = start_thread(release_by_kernel_soon, held);
    for (int i = 0; i < launches_behind; i++)
        OK(launch_noop(work));
    OK(cuStreamSynchronize(work));
    pthread_join(other, NULL);
}

CASE(kernels_may_wait_for_another_threads_launch)
{
    wait_for_another_threads_kernel(10);
}

CASE(kernels_may_wait_for_another_threads_launch_under_submit, .traits = PRELOADED,
     .settings = "GPUSHIM_SERIALIZE=submit")
{
    wait_for_another_threads_kernel(10);
}

/* With its queue full, the waiting kernel blocks its own thread inside a launch call. A real driver
 * then blocks the other thread as well, with or without the library. */
CASE(a_full_queue_does_not_deadlock_submit, .traits = SIMULATED,
     .settings = "GPUSHIM_SERIALIZE=submit GPUSHIM_SERIALIZE_TIMEOUT=100ms")
{
    wait_for_another_threads_kernel(4 * SIM_QUEUE_DEPTH);
    expect_messages("gpushim", 0, 1);
}
