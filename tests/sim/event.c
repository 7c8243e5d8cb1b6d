/* Events: a saved clock. Handles are reused as streams' are. */
#include "driver.h"

static CUevent spare_events;

CUresult event_create(CUevent *out)
{
    if (!out)
        return CUDA_ERROR_INVALID_VALUE;
    CUevent event = spare_events;
    if (event)
        spare_events = event->next;
    else
        event = zeroed(sizeof *event);
    event->context = context_current();
    DL_APPEND(event->context->events, event);
    usage.events++;
    *out = event;
    return CUDA_SUCCESS;
}

void event_close(CUevent event)
{
    DL_DELETE(event->context->events, event);
    clock_clear(&event->clock);
    usage.events--;
    *event = (struct CUevent_st){.next = spare_events};
    spare_events = event;
}

static CUresult event_check(CUevent event)
{
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!event->context)
        die("event %p is used after it, or its context, was destroyed", (void *)event);
    return context_check(event->context);
}

CUresult event_destroy(CUevent event)
{
    TRY(event_check(event));
    event_close(event);
    return CUDA_SUCCESS;
}

static CUresult start_recording(CUevent event, CUcontext context)
{
    TRY(event_check(event));
    if (event->context->root != context->root)
        return CUDA_ERROR_INVALID_HANDLE;
    clock_clear(&event->clock);
    event->capture_id = 0;
    return CUDA_SUCCESS;
}

CUresult event_record(CUevent event, CUstream stream)
{
    TRY(stream_use(&stream));
    TRY(start_recording(event, stream->context));
    if (stream->capture) {
        capture_record(stream, event);
        return CUDA_SUCCESS;
    }
    work_submit(stream, &(struct work){0});
    clock_join(&event->clock, &stream->clock);
    return CUDA_SUCCESS;
}

CUresult event_finish(CUevent event, bool wait)
{
    TRY(event_check(event));
    if (event->capture_id)
        return capture_spoil(capture_find(event->capture_id), CUDA_ERROR_CAPTURED_EVENT);
    TRY(capture_check_unsafe_call());
    return work_finish(event->context, &event->clock, wait);
}

CUresult event_order_stream(CUstream stream, CUevent event)
{
    TRY(stream_use(&stream));
    TRY(event_check(event));
    if (event->capture_id || stream->capture)
        return capture_join(stream, event);
    clock_join(&stream->clock, &event->clock);
    work_submit(stream, &(struct work){0});
    return CUDA_SUCCESS;
}

CUresult event_record_context(CUcontext context, CUevent event)
{
    TRY(context_check(context));
    TRY(capture_check_context(context));
    TRY(start_recording(event, context));
    clock_join(&event->clock, &context->all_work);
    return CUDA_SUCCESS;
}

CUresult event_order_context(CUcontext context, CUevent event)
{
    TRY(context_check(context));
    TRY(event_check(event));
    TRY(capture_check_context(context));
    clock_join(&context->barrier, &event->clock);
    clock_join(&context->all_work, &event->clock);
    return CUDA_SUCCESS;
}
