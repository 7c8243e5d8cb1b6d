/* The life of a block, and the ordering that a correct program owes it. */
#include "model.h"

#include <search.h>
#include <stdlib.h>

struct claim {
    CUdeviceptr start, end;
};

static pthread_mutex_t claims_lock = PTHREAD_MUTEX_INITIALIZER;
static void *claims;
static uint64_t owners;

void enter(struct worker *worker, CUcontext context)
{
    if (worker->current != context)
        MUST(cuCtxSetCurrent(context));
    worker->current = context;
}

CUstream stream_of(struct worker *worker, const struct lane *lane)
{
    if (lane->kind == LANE_LEGACY || lane->kind == LANE_PER_THREAD)
        enter(worker, lane->context);
    return lane->stream;
}

const struct lane *any_lane(struct worker *worker)
{
    const struct lane *lane = worker->favourite;
    if (one_in(worker, 3))
        return lane;
    do
        lane = &worker->lanes[pick(worker, phase.context_count * LANE_KINDS)];
    while (!(phase.lane_kinds & 1U << lane->kind));
    return lane;
}

bool lane_reaches(const struct lane *lane, const struct block *block)
{
    if (lane->device == block->device)
        return true;
    return options.peer_access && block->plain && block->context == phase.contexts[0];
}

const struct lane *lane_that_reaches(struct worker *worker, const struct block *block)
{
    const struct lane *lane;
    do
        lane = any_lane(worker);
    while (!lane_reaches(lane, block));
    return lane;
}

CUevent event_after(struct worker *worker, const struct lane *lane)
{
    CUevent event;
    enter(worker, lane->context);
    MUST(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    MUST(cuEventRecord(event, lane->stream));
    return event;
}

/* Round sizes come again, as in real programs, and sit on the edges of size classes. */
size_t any_size(struct worker *worker)
{
    if (phase.only_size)
        return phase.only_size;
    size_t power = (size_t)1 << pick(worker, phase.size_bits);
    return one_in(worker, 2) ? power + pick(worker, power) : power + one_in(worker, 4);
}

static CUresult request(struct worker *worker, struct block *block)
{
    if (block->plain) {
        enter(worker, block->context);
        return cuMemAlloc(&block->address, block->size);
    }
    CUstream stream = stream_of(worker, block->home);
    if (block->from_own_pool)
        return cuMemAllocFromPoolAsync(&block->address, block->size, worker->pool, stream);
    return cuMemAllocAsync(&block->address, block->size, stream);
}

bool block_request(struct worker *worker, struct block *block)
{
    CUresult result;
    block->context = block->home->context;
    block->device = block->from_own_pool ? 0 : block->home->device;
    do
        result = request(worker, block);
    while (!went_or_lacked_memory(result, "an allocation"));
    if (result != CUDA_SUCCESS)
        return false;
    EXPECT(block->address % 512, 0);
    return true;
}

void block_return(struct worker *worker, const struct block *block)
{
    MUST(cuMemFreeAsync(block->address, stream_of(worker, block->home)));
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    return a->end <= b->start ? -1 : b->end <= a->start;
}

void block_claim(struct worker *worker, struct block *block)
{
    struct claim *claim = malloc(sizeof *claim);
    if (!claim)
        fail("the host has no memory");
    *claim = (struct claim){block->address, block->address + block->size};

    pthread_mutex_lock(&claims_lock);
    const struct claim *found = *(struct claim **)tsearch(claim, &claims, compare_claims);
    if (found != claim)
        fail("%#llx to %#llx overlaps the live block %#llx to %#llx", claim->start, claim->end,
             found->start, found->end);
    block->owner = ++owners;
    pthread_mutex_unlock(&claims_lock);
    if (pick(worker, 4) < phase.first_use_in_4)
        block_touch(worker, block);
}

void block_disclaim(const struct block *block)
{
    struct claim key = {block->address, block->address + 1};
    pthread_mutex_lock(&claims_lock);
    struct claim *claim = *(struct claim **)tfind(&key, &claims, compare_claims);
    tdelete(&key, &claims, compare_claims);
    pthread_mutex_unlock(&claims_lock);
    free(claim);
}

void block_touch(struct worker *worker, const struct block *block)
{
    if (lane_reaches(block->home, block))
        MUST(
            sim->access(stream_of(worker, block->home), block->address, block->size, block->owner));
}

void block_move(struct worker *worker, struct block *block, const struct lane *lane)
{
    if (lane == block->home)
        return;
    CUevent event = event_after(worker, block->home);
    MUST(cuStreamWaitEvent(stream_of(worker, lane), event, 0));
    MUST(cuEventDestroy(event));
    block->home = lane;
}

static bool waits_for_legacy_stream(const struct lane *lane)
{
    return lane->kind == LANE_PER_THREAD || lane->kind == LANE_BLOCKING;
}

static bool are_in_step(const struct lane *a, const struct lane *b)
{
    return a->context == b->context && ((a->kind == LANE_LEGACY && waits_for_legacy_stream(b)) ||
                                        (b->kind == LANE_LEGACY && waits_for_legacy_stream(a)));
}

void block_move_for_work(struct worker *worker, struct block *block, const struct lane *lane)
{
    if (are_in_step(block->home, lane))
        block->home = lane;
    block_move(worker, block, lane);
}

/* To the shared stream of the same context, which outlasts threads and workers' streams. */
void blocks_leave_lane(struct worker *worker, const struct lane *lane)
{
    for (size_t i = 0; i < worker->block_count; i++)
        if (worker->blocks[i].home == lane)
            block_move(worker, &worker->blocks[i], lane - lane->kind + LANE_SHARED);
}

struct block *any_block(struct worker *worker)
{
    return worker->block_count ? &worker->blocks[pick(worker, worker->block_count)] : NULL;
}

struct block block_remove(struct worker *worker, struct block *block)
{
    struct block removed = *block;
    *block = worker->blocks[--worker->block_count];
    return removed;
}
