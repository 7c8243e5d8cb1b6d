/* What the library tells of itself: the message on a failed allocation, and gpushim.h. */
#include "../harness.h"

#include <gpushim.h>

#define TOO_MUCH (1024 * GIB)
#define MESSAGE "out of memory in"

static void fail_to_take(size_t size)
{
    CUdeviceptr block;
    EXPECT(cuMemAlloc(&block, size), CUDA_ERROR_OUT_OF_MEMORY);
}

static uint64_t figure(const char *name)
{
    uint64_t value;
    EXPECT(gpushim_figure(name, &value), 0);
    return value;
}

CASE(a_failure_says_where_the_memory_is, .traits = PRELOADED | SIMULATED)
{
    take(PLAIN, 100 * MIB);
    take(ASYNC, MIB / 2);
    warm(PLAIN, 64 * MIB);
    for (int probe = 0; probe < 100; probe++)
        fail_to_take(9 * GIB);
    expect_messages(MESSAGE " cudaMalloc of 9.00 GiB: the pool holds 101 MiB live, 0 B idle and "
                            "1.50 MiB pinned; device 0 has 7.",
                    1, 1);
}

CASE(every_failure_is_told_on_request, .traits = PRELOADED | SIMULATED,
     .settings = "GPUSHIM_LOG=info GPUSHIM_POOL=off")
{
    CUdeviceptr block;
    CUmemGenericAllocationHandle handle;
    size_t pitch;
    CUmemAllocationProp where = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    fail_to_take(TOO_MUCH);
    EXPECT(cuMemAllocAsync(&block, TOO_MUCH, work), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT(cuMemAllocPitch(&block, &pitch, MIB, MIB, 4), CUDA_ERROR_OUT_OF_MEMORY);
    EXPECT(cuMemCreate(&handle, TOO_MUCH, &where, 0), CUDA_ERROR_OUT_OF_MEMORY);
    expect_messages("of 1.00 TiB: the pool is off; device 0 has", 4, 4);
}

CASE(telling_of_a_failure_spares_a_capture, .traits = PRELOADED)
{
    CUgraph graph;
    warm(PLAIN, 4 * MIB);
    OK(cuStreamBeginCapture(work, CU_STREAM_CAPTURE_MODE_RELAXED));
    OK(launch_noop(work));
    EXPECT(gpushim_trim(NULL), EBUSY);
    fail_to_take(TOO_MUCH);
    OK(cuStreamEndCapture(work, &graph));
    expect_messages(MESSAGE, 1, 1);
}

CASE(a_trim_on_request_releases_all_that_is_idle, .traits = PRELOADED,
     .settings = "GPUSHIM_POOL_DECAY=off")
{
    uint64_t released;
    CUdeviceptr kept = take(PLAIN, 2 * MIB);
    fill_on(work, kept, 2 * MIB, 7);
    warm(PLAIN, 8 * MIB);
    give(ASYNC, take(ASYNC, 64 * MIB));
    OK(cuStreamSynchronize(work));
    EXPECT(gpushim_trim(&released), 0);
    EXPECT(released, 72 * MIB);
    EXPECT(figure("reserved_bytes"), 2 * MIB);
    EXPECT(figure("live_bytes"), 2 * MIB);
    EXPECT_WORDS(work, kept, 2 * MIB, 7);
}

static atomic_bool enough;

static void keep_allocating(void *unused)
{
    (void)unused;
    CUstream stream = new_stream();
    while (!atomic_load(&enough))
        OK(cuMemFreeAsync(take_on(stream, KIB), stream));
}

CASE(histograms_can_be_reset_while_threads_record, .traits = PRELOADED)
{
    pthread_t threads[] = {start_thread(keep_allocating, NULL),
                           start_thread(keep_allocating, NULL)};
    while (figure("requests") < 1000)
        usleep(100);
    for (int i = 0; i < 20; i++) {
        EXPECT(gpushim_reset_histograms(), 0);
        EXPECT(gpushim_write_report(NULL), 0);
    }
    atomic_store(&enough, true);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    EXPECT(gpushim_reset_histograms(), 0);
    for (int i = 0; i < 3; i++)
        give(ASYNC, take(ASYNC, KIB));
    expect_calls("cudaMallocAsync", 3);
    expect_figure("requests", 1003, MANY);
}

CASE(a_report_that_cannot_be_written_says_why, .traits = PRELOADED)
{
    errno = EDOM;
    EXPECT(gpushim_write_report("/nonexistent/folder/run.json"), ENOENT);
    EXPECT(gpushim_write_report("/"), EISDIR);
    EXPECT(gpushim_write_report("/dev/full"), ENOSPC);
    EXPECT(gpushim_write_report(""), EINVAL);
    EXPECT(gpushim_figure(NULL, NULL), EINVAL);
    EXPECT(errno, EDOM);
}
