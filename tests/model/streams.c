/* Operations on streams: holding, waiting, replacing and capturing. */
#include "model.h"

/* Captures share this. A wait for a whole context, which would spoil them, takes it alone. */
static pthread_rwlock_t captures = PTHREAD_RWLOCK_INITIALIZER;

void hold_lane(struct worker *worker)
{
    release_hold(worker);
    atomic_store(&worker->hold, sim->hold(stream_of(worker, any_lane(worker))));
}

/* Now and then a wait begins behind a hold, which the watching thread then ends. */
static void prepare_to_wait(struct worker *worker)
{
    if (!one_in(worker, 8))
        holds_release();
}

void sync_lane(struct worker *worker)
{
    CUstream stream = stream_of(worker, any_lane(worker));
    prepare_to_wait(worker);
    MUST(cuStreamSynchronize(stream));
}

static CUresult ready_or_not(CUresult result)
{
    return result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result;
}

void query_lane(struct worker *worker)
{
    CUstream stream = stream_of(worker, any_lane(worker));
    MUST(ready_or_not(cuStreamQuery(stream)));
}

void sync_event(struct worker *worker)
{
    if (!options.event_waits)
        return;
    CUevent event = event_after(worker, any_lane(worker));
    if (one_in(worker, 2)) {
        MUST(ready_or_not(cuEventQuery(event)));
    } else {
        prepare_to_wait(worker);
        MUST(cuEventSynchronize(event));
    }
    MUST(cuEventDestroy(event));
}

void sync_context(struct worker *worker)
{
    enter(worker, any_lane(worker)->context);
    prepare_to_wait(worker);
    if (pthread_rwlock_trywrlock(&captures) != 0)
        return;
    MUST(cuCtxSynchronize());
    pthread_rwlock_unlock(&captures);
}

void lane_open(struct worker *worker, struct lane *lane)
{
    unsigned flags = lane->kind == LANE_BLOCKING ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
    enter(worker, lane->context);
    MUST(cuStreamCreate(&lane->stream, flags));
}

static struct lane *lane_of_kind(struct worker *worker, enum lane_kind kind)
{
    return &worker->lanes[pick(worker, phase.context_count) * LANE_KINDS + kind];
}

/* The old stream's frees are still pending, and the new one is likely to get its handle. */
void replace_stream(struct worker *worker)
{
    struct lane *lane = lane_of_kind(worker, one_in(worker, 2) ? LANE_BLOCKING : LANE_NON_BLOCKING);
    blocks_leave_lane(worker, lane);
    MUST(cuStreamDestroy(lane->stream));
    lane_open(worker, lane);
}

void change_favourite(struct worker *worker)
{
    worker->favourite = any_lane(worker);
}

/* A global capture would forbid the other workers' calls. */
static CUstreamCaptureMode any_capture_mode(struct worker *worker)
{
    if (one_in(worker, 2))
        return CU_STREAM_CAPTURE_MODE_RELAXED;
    return options.workers == 1 && one_in(worker, 2) ? CU_STREAM_CAPTURE_MODE_GLOBAL
                                                     : CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
}

static void capture_scratch_block(struct worker *worker, const struct lane *lane)
{
    struct block scratch = {.size = any_size(worker), .home = lane};
    if (!block_request(worker, &scratch))
        return;
    block_claim(worker, &scratch);
    block_disclaim(&scratch);
    block_return(worker, &scratch);
}

/* What a relaxed capture allows beside itself. */
static void allocate_beside_capture(struct worker *worker, const struct lane *lane)
{
    struct block block = {.size = any_size(worker), .home = lane - lane->kind + LANE_SHARED};
    block.plain = one_in(worker, 2);
    if (!block_request(worker, &block))
        return;
    block_claim(worker, &block);
    block_disclaim(&block);
    if (block.plain)
        MUST(cuMemFree(block.address));
    else
        block_return(worker, &block);
}

static CUgraph capture(struct worker *worker, const struct lane *lane, const struct block *block)
{
    CUstreamCaptureMode mode = any_capture_mode(worker);
    CUgraph graph;

    pthread_rwlock_rdlock(&captures);
    MUST(cuStreamBeginCapture(lane->stream, mode));
    capture_scratch_block(worker, lane);
    if (block) {
        block_touch(worker, block);
        MUST_GIVE(CUDA_ERROR_INVALID_VALUE, cuMemFreeAsync(block->address, lane->stream));
    }
    if (mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        allocate_beside_capture(worker, lane);
    MUST(cuStreamEndCapture(lane->stream, &graph));
    pthread_rwlock_unlock(&captures);
    return graph;
}

void capture_graph(struct worker *worker)
{
    const struct lane *lane = lane_of_kind(worker, LANE_NON_BLOCKING);
    struct block *block = any_block(worker);
    CUgraphExec executable;
    CUresult result;

    if (block)
        block_move(worker, block, lane);
    enter(worker, lane->context);
    CUgraph graph = capture(worker, lane, block);
    do
        result = cuGraphInstantiateWithFlags(&executable, graph, 0);
    while (!went_or_lacked_memory(result, "cuGraphInstantiateWithFlags"));
    MUST(cuGraphDestroy(graph));
    if (result != CUDA_SUCCESS)
        return;
    for (int replay = 0; replay < 2; replay++)
        while (!went_or_lacked_memory(cuGraphLaunch(executable, lane->stream), "cuGraphLaunch"))
            continue;
    MUST(cuGraphExecDestroy(executable));
}
