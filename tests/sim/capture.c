/* Stream capture: which streams are in one, and which calls spoil it. */
#include "driver.h"

struct capture {
    uint64_t id;
    uint64_t thread;
    CUstreamCaptureMode mode;
    bool spoiled;
    bool owns_graph;
    CUstream origin;
    CUgraph graph;
    struct capture *prev, *next;
};

static struct capture *captures;

static uint64_t thread_id(void)
{
    if (!self.id)
        self.id = next_id();
    return self.id;
}

struct capture *capture_find(uint64_t id)
{
    struct capture *capture;
    DL_SEARCH_SCALAR(captures, capture, id, id);
    return capture;
}

CUresult capture_spoil(struct capture *capture, CUresult error)
{
    if (capture)
        capture->spoiled = true;
    return error;
}

CUresult capture_begin(CUstream stream, CUstreamCaptureMode mode, CUgraph graph)
{
    TRY(stream_find(&stream));
    if (mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    if (stream == stream->context->legacy)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;

    struct capture *capture = zeroed(sizeof *capture);
    *capture = (struct capture){.id = next_id(),
                                .thread = thread_id(),
                                .mode = mode,
                                .owns_graph = !graph,
                                .origin = stream,
                                .graph = graph};
    DL_APPEND(captures, capture);
    stream->capture = capture;
    return graph ? CUDA_SUCCESS : graph_create(&capture->graph);
}

static void close_capture(struct capture *capture)
{
    CUstream stream;
    for (size_t i = 0; i < MAX_CONTEXTS; i++)
        DL_FOREACH(contexts[i].streams, stream)
            if (stream->capture == capture)
                stream->capture = NULL;
    if (capture->spoiled && capture->owns_graph)
        graph_destroy(capture->graph);
    DL_DELETE(captures, capture);
    free(capture);
}

/* Destroying the stream that began a capture ends it. */
void capture_leave(CUstream stream)
{
    if (!stream->capture || stream->capture->origin != stream)
        return;
    stream->capture->spoiled = true;
    close_capture(stream->capture);
}

CUresult capture_end(CUstream stream, CUgraph *graph)
{
    TRY(stream_find(&stream));
    struct capture *capture = stream->capture;
    if (!capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (capture->origin != stream)
        return capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);

    CUresult result = capture->spoiled ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != thread_id())
        result = capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    if (graph)
        *graph = result ? NULL : capture->graph;
    close_capture(capture);
    return result;
}

/* The capture that the legacy stream would have to wait for, if this is the legacy stream. */
static struct capture *implied_capture(CUstream stream)
{
    CUstream other;
    if (!captures || stream != stream->context->legacy)
        return NULL;
    DL_FOREACH(stream->context->streams, other)
        if (other->capture && other->flags != CU_STREAM_NON_BLOCKING)
            return other->capture;
    return NULL;
}

CUresult capture_status(CUstream stream, CUstreamCaptureStatus *status)
{
    TRY(stream_find(&stream));
    if (implied_capture(stream))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    if (!stream->capture)
        return ANSWER(status, CU_STREAM_CAPTURE_STATUS_NONE);
    return ANSWER(status, stream->capture->spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                   : CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

CUresult capture_exchange_mode(CUstreamCaptureMode *mode)
{
    if (!mode || *mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    CUstreamCaptureMode previous = self.capture_mode;
    self.capture_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult capture_check_stream(CUstream stream)
{
    struct capture *implied = implied_capture(stream);
    if (implied)
        return capture_spoil(implied, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture->spoiled)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    return CUDA_SUCCESS;
}

static bool binds_this_thread(const struct capture *capture)
{
    if (self.capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (capture->thread == thread_id())
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           self.capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

/* For allocations, frees and waits, which only a relaxed capture or thread allows. */
CUresult capture_check_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;
    struct capture *capture;
    DL_FOREACH(captures, capture)
        if (binds_this_thread(capture))
            result = capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

/* For calls on a whole context, which no mode allows. */
CUresult capture_check_context(CUcontext context)
{
    CUresult result = CUDA_SUCCESS;
    struct capture *capture;
    DL_FOREACH(captures, capture)
        if (capture->origin->context == context || capture->origin->context->root == context)
            result = capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

void capture_add(struct capture *capture, const struct work *work)
{
    graph_append(capture->graph, work);
}

void capture_record(CUstream stream, CUevent event)
{
    event->capture_id = stream->capture->id;
}

/* A wait in which the stream, the event or both belong to a capture. */
CUresult capture_join(CUstream stream, CUevent event)
{
    if (!event->capture_id)
        return capture_spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    struct capture *capture = capture_find(event->capture_id);
    if (!capture)
        return CUDA_ERROR_INVALID_VALUE;
    if (stream == stream->context->legacy)
        return capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture)
        return capture_spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    stream->capture = capture;
    return CUDA_SUCCESS;
}
