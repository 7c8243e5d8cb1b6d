#include "pool/order/timeline.h"

#include "pool/observe.h"

POOL_STATE struct tickets tickets;

CUresult event_create_in(CUcontext context, unsigned flags, CUevent *event)
{
    CUresult result = device.context_push(context);

    if (result != CUDA_SUCCESS)
        return result;
    result = device.event_create(event, flags | CU_EVENT_DISABLE_TIMING);
    device.context_pop(&context);
    return result;
}

/* A retired fence; failing that the newest, so that the older ones still get their turn. */
static struct fence *spare_fence(struct timeline *timeline)
{
    struct fence *newest = timeline->fences;

    for (struct fence *fence = newest; fence < timeline->fences + TIMELINE_FENCES; fence++) {
        if (fence->ticket <= PEEK(timeline->retired))
            return fence;
        if (fence->ticket > newest->ticket)
            newest = fence;
    }
    return newest;
}

static CUresult fence_record(struct fence *fence, CUcontext context, CUstream stream)
{
    if (!fence->event) {
        CUevent event;
        CUresult result = event_create_in(context, 0, &event);

        if (result != CUDA_SUCCESS)
            return result;
        fence->event = event;
    }
    if (!stream)
        return device.context_record(context, fence->event);
    pool_tell(NEWS_FENCE, (uintptr_t)fence->event, (uintptr_t)stream);
    return device.event_record(fence->event, stream);
}

bool timeline_fence(struct timeline *timeline, CUcontext context, CUstream stream)
{
    if (!stream && !device.context_record)
        return false;

    lock_acquire(&timeline->lock);
    struct fence *fence = spare_fence(timeline);
    uint64_t ticket = ticket_take();
    CUresult result = fence_record(fence, context, stream);
    if (result == CUDA_SUCCESS) {
        fence->ticket = ticket;
        POKE(timeline->fenced, ticket);
    }
    lock_release(&timeline->lock);
    pool_note_error(result);
    return result == CUDA_SUCCESS;
}

static struct fence *newest_between(struct timeline *timeline, uint64_t above, uint64_t below)
{
    struct fence *newest = NULL;

    for (struct fence *fence = timeline->fences; fence < timeline->fences + TIMELINE_FENCES;
         fence++) {
        if (fence->ticket > above && fence->ticket < below) {
            newest = fence;
            above = fence->ticket;
        }
    }
    return newest;
}

/* Newest first: on a device that keeps up, one query settles them all. */
void timeline_poll(struct timeline *timeline)
{
    if (PEEK(timeline->fenced) <= PEEK(timeline->retired))
        return;

    lock_acquire(&timeline->lock);
    uint64_t below = UINT64_MAX;
    for (struct fence *fence; (fence = newest_between(timeline, PEEK(timeline->retired), below));) {
        CUresult result = device.event_query(fence->event);

        pool_tell(NEWS_POLL, (uintptr_t)fence->event, (uint64_t)result);
        if (result == CUDA_SUCCESS)
            timeline_retire(timeline, fence->ticket);
        pool_note_error(result);
        below = fence->ticket;
    }
    lock_release(&timeline->lock);
}

uint64_t timeline_join(struct timeline *timeline, CUstream stream)
{
    lock_acquire(&timeline->lock);
    uint64_t ticket = PEEK(timeline->retired);
    struct fence *fence = newest_between(timeline, ticket, UINT64_MAX);
    CUresult result = fence ? device.stream_wait(stream, fence->event, 0) : CUDA_SUCCESS;
    if (fence)
        ticket = fence->ticket;
    lock_release(&timeline->lock);
    pool_note_error(result);
    return result == CUDA_SUCCESS ? ticket : 0;
}

void timeline_abandon(struct timeline *timeline)
{
    lock_acquire(&timeline->lock);
    memset(timeline->fences, 0, sizeof timeline->fences);
    timeline_retire(timeline, ticket_take());
    lock_release(&timeline->lock);
}
