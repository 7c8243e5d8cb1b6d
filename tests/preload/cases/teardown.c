/* Another thread calls in while a context is being released, or the process is exiting. */
#include "../harness.h"

static void (*meanwhile)(void *);
static pthread_t other;
static atomic_bool armed;
static CUdeviceptr block;

static void run_meanwhile(void *unused)
{
    OK(cuCtxSetCurrent(primary));
    meanwhile(unused);
}

/* The library's first call after the release. The other thread gets time to finish, if it can. */
static CUresult observer(const char *name)
{
    if (strstr(name, "cuDevicePrimaryCtxGetState") && atomic_exchange(&armed, false)) {
        other = start_thread(run_meanwhile, NULL);
        usleep(50000);
    }
    return CUDA_SUCCESS;
}

static void release_while(CUdevice device, void (*run)(void *))
{
    OK(cuCtxSetCurrent(primary));
    meanwhile = run;
    armed = true;
    sim->observe(observer);
    OK(cuDevicePrimaryCtxRelease(device));
    if (atomic_exchange(&armed, false))
        other = start_thread(run_meanwhile, NULL);
    pthread_join(other, NULL);
}

static void enter_primary(CUdevice device)
{
    CUcontext context;

    OK(cuDevicePrimaryCtxRetain(&context, device));
    OK(cuCtxSetCurrent(context));
}

static void free_on_a_new_stream(void *unused)
{
    CUstream stream = new_stream();

    (void)unused;
    sim->hold(stream);
    OK(sim->access(stream, block, MIB, 1));
    OK(cuMemFreeAsync(block, stream));
}

CASE(a_dead_streams_handle_returns_during_teardown, .traits = SIMULATED)
{
    block = take(ASYNC, MIB);
    take(ASYNC, MIB);
    OK(cuCtxSynchronize());
    enter_primary(1);

    CUstream doomed = new_stream();
    OK(cuMemFreeAsync(take_on(doomed, 512), doomed));
    OK(cuCtxSynchronize());
    release_while(1, free_on_a_new_stream);
    OK(sim->access(work, take(ASYNC, MIB), MIB, 2));
    _exit(any_check_failed());
}

static void take_and_give(void *unused)
{
    (void)unused;
    give(PLAIN, take(PLAIN, 4 * MIB));
}

CASE(a_dead_blocks_address_returns_during_teardown, .traits = SIMULATED)
{
    enter_primary(1);
    warm(PLAIN, 4 * MIB);
    release_while(1, take_and_give);
}

static void take_the_card(void *unused)
{
    (void)unused;
    give(PLAIN, take(PLAIN, SIM_MEMORY - 400 * MIB));
}

CASE(idle_memory_gives_way_during_a_release, .traits = SIMULATED)
{
    warm(PLAIN, 700 * MIB);
    enter_primary(0);
    release_while(0, take_the_card);
}

static void read_a_new_block(void *unused)
{
    (void)unused;
    EXPECT_WORDS(work, take(PLAIN, 4 * KIB), 4 * KIB, 0xffffffff);
}

CASE(blocks_are_filled_during_a_release, .traits = SIMULATED | PRELOADED,
     .settings = "GPUSHIM_FILL=poison")
{
    enter_primary(0);
    release_while(0, read_a_new_block);
}

CASE(a_fault_outlasts_the_end_of_another_context, .traits = SIMULATED)
{
    warm(PLAIN, MIB);

    CUcontext second = new_context(1);
    OK(cuCtxSetCurrent(primary));
    sim->fault(CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    OK(cuCtxDestroy(second));
    EXPECT(cuMemAlloc(&block, MIB), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static atomic_bool stopping;
static atomic_uint rounds;

static void allocate_until_stopped(void *unused)
{
    for (; !stopping; rounds++)
        take_and_give(unused);
    for (int i = 0; i < 1000; i++)
        take_and_give(unused);
}

static void stop_and_join(void)
{
    stopping = true;
    pthread_join(other, NULL);
    if (any_check_failed())
        _exit(EXIT_FAILURE);
}

/* The library holds such a thread back, but not while it is being waited for. */
CASE(an_exit_handler_may_join_a_thread_that_allocates)
{
    atexit(stop_and_join);
    other = start_thread(allocate_until_stopped, NULL);
    while (rounds < 10)
        usleep(100);
    expect_figure("exiting", 1000, MANY);
}

CASE(resetting_an_unused_device_leaves_a_capture_alone, .traits = SIMULATED)
{
    CUgraph graph;

    block = take(PLAIN, MIB);
    OK(cuStreamBeginCapture(work, CU_STREAM_CAPTURE_MODE_RELAXED));
    OK(cuDevicePrimaryCtxReset(1));
    give(PLAIN, block);
    OK(cuStreamEndCapture(work, &graph));
}

static void read_a_new_block_at_exit(void)
{
    read_a_new_block(NULL);
    if (any_check_failed())
        _exit(EXIT_FAILURE);
}

CASE(blocks_are_filled_in_exit_handlers, .traits = PRELOADED, .settings = "GPUSHIM_FILL=poison")
{
    atexit(read_a_new_block_at_exit);
    warm(PLAIN, MIB);
}
