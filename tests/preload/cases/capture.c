/* Stream capture: the pool neither spoils a capture nor hides a call that would have. */
#include "../harness.h"

#define GLOBAL CU_STREAM_CAPTURE_MODE_GLOBAL
#define THREAD_ONLY CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
#define RELAXED CU_STREAM_CAPTURE_MODE_RELAXED
#define UNSUPPORTED CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
#define INVALIDATED CUDA_ERROR_STREAM_CAPTURE_INVALIDATED

enum action {
    ALLOCATE,
    FREE,
    ALLOCATE_ASYNC,
    FREE_ASYNC,
    FREE_ASYNC_BLOCK,
    FREE_NULL,
    READ_COUNTER,
    TRIM,
    ACTIONS
};

struct attempt {
    enum action action;
    bool relaxed_thread;
    CUdeviceptr blocks[FAMILIES];
    CUresult result;
};

static CUresult act(const struct attempt *attempt)
{
    CUdeviceptr block;
    switch (attempt->action) {
    case ALLOCATE:
        return cuMemAlloc(&block, 4096);
    case FREE:
        return cuMemFree(attempt->blocks[PLAIN]);
    case ALLOCATE_ASYNC:
        return cuMemAllocAsync(&block, 4096, work);
    case FREE_ASYNC:
        return cuMemFreeAsync(attempt->blocks[ASYNC], work);
    case FREE_ASYNC_BLOCK:
        return cuMemFree(attempt->blocks[ASYNC]);
    case FREE_NULL:
        return cuMemFree(0);
    case READ_COUNTER:
        return cuMemPoolGetAttribute(default_pool(), CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &block);
    default:
        return cuMemPoolTrimTo(default_pool(), 0);
    }
}

static void make_attempt(void *given)
{
    struct attempt *attempt = given;
    CUstreamCaptureMode mode = attempt->relaxed_thread ? RELAXED : GLOBAL;
    OK(cuThreadExchangeStreamCaptureMode(&mode));
    attempt->result = act(attempt);
    OK(cuThreadExchangeStreamCaptureMode(&mode));
    EXPECT(mode, attempt->relaxed_thread ? RELAXED : GLOBAL);
}

static CUresult end_and_discard(CUstream stream)
{
    CUgraph graph = NULL;
    CUresult result = cuStreamEndCapture(stream, &graph);
    if (graph)
        OK(cuGraphDestroy(graph));
    return result;
}

static CUgraphExec end_and_instantiate(CUstream stream)
{
    CUgraph graph = NULL;
    CUgraphExec replay = NULL;
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&replay, graph, 0));
    OK(cuGraphDestroy(graph));
    return replay;
}

static void try_during_capture(CUstreamCaptureMode mode, bool other_thread, struct attempt attempt)
{
    CUstream captured = new_stream();
    bool refused = !attempt.relaxed_thread && (other_thread ? mode == GLOBAL : mode != RELAXED);
    doing("mode %d, action %d", mode, attempt.action);
    for (enum family family = 0; family < FAMILIES; family++) {
        attempt.blocks[family] = take(family, 4096);
        warm(family, 4096);
    }
    OK(cuStreamSynchronize(work));
    OK(cuStreamBeginCapture(captured, mode));
    OK(launch_noop(captured));
    if (other_thread)
        in_thread(make_attempt, &attempt);
    else
        make_attempt(&attempt);
    EXPECT(attempt.result, refused ? UNSUPPORTED : CUDA_SUCCESS);
    EXPECT(end_and_discard(captured), refused ? INVALIDATED : CUDA_SUCCESS);
    /* A free that was refused has freed nothing. */
    if (refused)
        OK(act(&attempt));
    OK(cuStreamDestroy(captured));
}

static void try_everything(bool other_thread, bool relaxed_thread)
{
    for (CUstreamCaptureMode mode = GLOBAL; mode <= RELAXED; mode++)
        for (enum action action = 0; action < ACTIONS; action++)
            try_during_capture(
                mode, other_thread,
                (struct attempt){.action = action, .relaxed_thread = relaxed_thread});
}

CASE(capture_modes_on_this_thread)
{
    try_everything(false, false);
}

CASE(capture_modes_on_another_thread)
{
    try_everything(true, false);
}

CASE(capture_modes_on_a_relaxed_thread)
{
    try_everything(false, true);
    try_everything(true, true);
}

CASE(free_still_waits_in_a_relaxed_capture)
{
    CUstream captured = new_stream();
    CUdeviceptr block = take(PLAIN, 4096);
    struct hold *held = hold(work);
    OK(cuStreamBeginCapture(captured, RELAXED));
    release_soon(held);
    give(PLAIN, block);
    CHECK(held->released);
    OK(end_and_discard(captured));
}

CASE(context_wide_calls_spoil_a_capture, .since = 12050)
{
    CUresult (*record)(CUcontext, CUevent) = driver_call("cuCtxRecordEvent", 12050);
    CUevent event = new_event();
    for (CUstreamCaptureMode mode = GLOBAL; mode <= RELAXED; mode++) {
        doing("mode %d", mode);
        OK(cuStreamBeginCapture(work, mode));
        EXPECT(cuCtxSynchronize(), UNSUPPORTED);
        EXPECT(end_and_discard(work), INVALIDATED);
        OK(cuStreamBeginCapture(work, mode));
        EXPECT(record(primary, event), UNSUPPORTED);
        EXPECT(end_and_discard(work), INVALIDATED);
    }
}

CASE(queries_leave_a_capture_alone)
{
    CUdeviceptr block = take(ASYNC, 4096), base;
    CUmemoryPool pool = default_pool();
    CUcontext context;
    size_t size;
    warm(PLAIN, 16 * MIB);
    warm(ASYNC, 64 * MIB);
    OK(cuStreamBeginCapture(work, GLOBAL));
    free_memory();
    OK(cuMemGetAddressRange(&base, &size, block));
    OK(cuStreamGetCtx(work, &context));
    OK(cuStreamDestroy(new_stream()));
    OK(end_and_discard(work));

    doing("pool counters");
    OK(cuStreamBeginCapture(work, RELAXED));
    EXPECT(pool_counter(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 4096);
    OK(cuMemPoolTrimTo(pool, 0));
    OK(end_and_discard(work));
}

CASE(asking_for_a_streams_id_spoils_its_capture, .since = 12000)
{
    unsigned long long id;
    for (CUstreamCaptureMode mode = GLOBAL; mode <= RELAXED; mode++) {
        doing("mode %d", mode);
        OK(cuStreamBeginCapture(work, mode));
        EXPECT(cuStreamGetId(work, &id), UNSUPPORTED);
        EXPECT(end_and_discard(work), INVALIDATED);
    }
}

CASE(the_legacy_stream_cannot_allocate_beside_a_blocking_capture)
{
    CUstream blocking;
    CUdeviceptr block;
    OK(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
    OK(cuMemFreeAsync(take_on(0, 4096), 0));
    OK(cuStreamBeginCapture(blocking, RELAXED));
    EXPECT(cuMemAllocAsync(&block, 4096, 0), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    EXPECT(end_and_discard(blocking), INVALIDATED);
}

CASE(the_legacy_stream_cannot_free_beside_a_blocking_capture)
{
    CUstream blocking;
    OK(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
    for (enum family family = 0; family < FAMILIES; family++) {
        doing("family %d", family);
        CUdeviceptr block = take(family, 4096);
        OK(cuStreamBeginCapture(blocking, RELAXED));
        EXPECT(cuMemFreeAsync(block, 0), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
        EXPECT(end_and_discard(blocking), INVALIDATED);
        give(family, block);
    }
}

CASE(a_free_into_a_spoiled_capture_says_that_it_is_spoiled)
{
    for (enum family family = 0; family < FAMILIES; family++) {
        doing("family %d", family);
        CUdeviceptr block = take(family, 4096);
        OK(cuStreamBeginCapture(work, GLOBAL));
        EXPECT(cuStreamSynchronize(work), UNSUPPORTED);
        EXPECT(cuMemFreeAsync(block, work), INVALIDATED);
        EXPECT(end_and_discard(work), INVALIDATED);
        give(family, block);
    }
}

CASE(ordinary_blocks_cannot_be_freed_into_a_graph)
{
    for (enum family family = 0; family < FAMILIES; family++) {
        doing("family %d", family);
        CUdeviceptr block = take(family, 4096);
        OK(cuStreamBeginCapture(work, GLOBAL));
        EXPECT(cuMemFreeAsync(block, work), CUDA_ERROR_INVALID_VALUE);
        OK(end_and_discard(work));
        give(family, block);
    }
}

static void capture_temporary(CUstream stream, CUdeviceptr result, unsigned value)
{
    CUdeviceptr temporary = take_on(stream, 4096);
    fill_on(stream, temporary, 4096, value);
    copy_on(stream, result, temporary, 4096);
    OK(cuMemFreeAsync(temporary, stream));
}

static void expect_harmless_replays(CUgraphExec replay, CUstream stream, CUdeviceptr result)
{
    for (unsigned round = 0; round < 3; round++) {
        CUdeviceptr bystander = take_on(stream, 4096);
        fill_on(stream, bystander, 4096, round);
        fill_on(stream, result, 4096, 0);
        OK(cuGraphLaunch(replay, stream));
        EXPECT_WORDS(stream, result, 4096, 99);
        EXPECT_WORDS(stream, bystander, 4096, round);
        OK(cuMemFreeAsync(bystander, stream));
    }
    OK(cuGraphExecDestroy(replay));
}

CASE(replays_do_not_touch_recycled_blocks)
{
    CUdeviceptr result = take(PLAIN, 4096);
    CUstream streams[] = {work, CU_STREAM_PER_THREAD};
    for (CUstreamCaptureMode mode = GLOBAL; mode <= RELAXED; mode++) {
        for (size_t i = 0; i < COUNT_OF(streams); i++) {
            doing("mode %d, stream %zu", mode, i);
            OK(cuMemFreeAsync(take_on(streams[i], 4096), streams[i]));
            OK(cuStreamBeginCapture(streams[i], mode));
            capture_temporary(streams[i], result, 99);
            expect_harmless_replays(end_and_instantiate(streams[i]), streams[i], result);
        }
    }
    expect_figure("capture", 6, MANY);
}

CASE(a_stream_that_joins_a_capture_allocates_for_the_graph)
{
    CUdeviceptr result = take(PLAIN, 4096);
    CUstream origin = new_stream();
    CUevent fork = new_event(), join = new_event();
    warm(ASYNC, 4096);
    OK(cuStreamBeginCapture(origin, GLOBAL));
    OK(cuEventRecord(fork, origin));
    OK(cuStreamWaitEvent(work, fork, 0));
    capture_temporary(work, result, 99);
    OK(cuEventRecord(join, work));
    OK(cuStreamWaitEvent(origin, join, 0));
    expect_harmless_replays(end_and_instantiate(origin), work, result);
}

CASE(capture_into_an_existing_graph, .since = 12030)
{
    CUresult (*begin)(CUstream, CUgraph, void *, void *, size_t, CUstreamCaptureMode) =
        driver_call("cuStreamBeginCaptureToGraph", 12030);
    CUdeviceptr result = take(PLAIN, 4096);
    CUgraph graph;
    warm(ASYNC, 4096);
    OK(cuGraphCreate(&graph, 0));
    OK(begin(work, graph, NULL, NULL, 0, GLOBAL));
    capture_temporary(work, result, 99);
    expect_harmless_replays(end_and_instantiate(work), work, result);
}

CASE(a_graphs_block_is_freed_outside_it)
{
    warm(ASYNC, 4096);
    OK(cuStreamBeginCapture(work, GLOBAL));
    CUdeviceptr block = take(ASYNC, 4096);
    fill_on(work, block, 4096, 99);
    CUgraphExec replay = end_and_instantiate(work);
    for (enum family family = 0; family < FAMILIES; family++) {
        OK(cuGraphLaunch(replay, work));
        EXPECT_WORDS(work, block, 4096, 99);
        give(family, block);
        CHECK(take(ASYNC, 4096) != block);
    }
    OK(cuGraphExecDestroy(replay));
}

static void end_from_here(void *stream)
{
    EXPECT(end_and_discard(stream), CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
}

CASE(the_pool_resumes_however_a_capture_ends)
{
    CUstream captured = new_stream();
    CUstreamCaptureStatus status;
    warm(PLAIN, 4096);
    EXPECT(end_and_discard(captured), CUDA_ERROR_ILLEGAL_STATE);
    EXPECT(cuStreamBeginCapture(0, GLOBAL), UNSUPPORTED);

    OK(cuStreamBeginCapture(captured, GLOBAL));
    EXPECT(cuStreamSynchronize(captured), UNSUPPORTED);
    EXPECT(end_and_discard(captured), INVALIDATED);
    warm(PLAIN, 4096);

    OK(cuStreamBeginCapture(captured, GLOBAL));
    in_thread(end_from_here, captured);
    OK(cuStreamIsCapturing(captured, &status));
    EXPECT(status, CU_STREAM_CAPTURE_STATUS_NONE);
    warm(PLAIN, 4096);

    OK(cuStreamBeginCapture(captured, RELAXED));
    OK(cuStreamDestroy(captured));
    warm(PLAIN, 4096);
    OK(cuCtxSynchronize());
    expect_figure("hits", 3, 3);
}

static void abandon_a_capture(void *unused)
{
    (void)unused;
    OK(cuStreamBeginCapture(CU_STREAM_PER_THREAD, THREAD_ONLY));
}

CASE(the_pool_resumes_when_a_capture_ends_with_its_thread)
{
    warm(PLAIN, 4096);
    in_thread(abandon_a_capture, NULL);
    OK(cuCtxSynchronize());
    warm(PLAIN, 4096);
    expect_figure("hits", 1, 1);
}

static atomic_bool capturing_is_over;

static void churn_until_told(void *unused)
{
    (void)unused;
    while (!capturing_is_over) {
        warm(PLAIN, 4096);
        warm(ASYNC, 4096);
    }
}

CASE(frees_that_race_with_captures_spoil_none, .settings = "GPUSHIM_POOL_DECAY=1ms")
{
    CUstream captured = new_stream();
    pthread_t other = start_thread(churn_until_told, NULL);
    for (int i = 0; i < 300; i++) {
        OK(cuStreamBeginCapture(captured, THREAD_ONLY));
        OK(launch_noop(captured));
        OK(end_and_discard(captured));
        if (i % 10 == 0)
            usleep(100);
    }
    capturing_is_over = true;
    pthread_join(other, NULL);
}

CASE(timed_release_spoils_no_capture, .traits = PRELOADED, .settings = "GPUSHIM_POOL_DECAY=20ms")
{
    warm(PLAIN, 16 * MIB);
    warm(ASYNC, 16 * MIB);
    OK(cuStreamBeginCapture(work, GLOBAL));
    usleep(150000);
    OK(launch_noop(work));
    OK(end_and_discard(work));
}

CASE(a_recapture_is_a_capture_too, .since = 13030)
{
    CUresult (*recapture)(CUstream, CUstreamCaptureMode, CUgraph, void *, void *) =
        driver_call("cuStreamBeginRecaptureToGraph", 13030);
    CUgraph graph;

    warm(ASYNC, MIB);
    OK(cuGraphCreate(&graph, 0));
    OK(recapture(work, CU_STREAM_CAPTURE_MODE_GLOBAL, graph, NULL, NULL));
    give(ASYNC, take(ASYNC, MIB));
    OK(cuStreamEndCapture(work, &graph));
    expect_figure("capture", 1, 1);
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
