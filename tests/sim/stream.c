/* Streams. A handle is never freed: the next new stream gets the one destroyed last. */
#include "driver.h"

#include <pthread.h>

static CUstream spare_streams;
static pthread_key_t thread_end;

CUstream stream_open(CUcontext context, unsigned flags, bool is_default)
{
    CUstream stream = spare_streams;
    if (stream)
        spare_streams = stream->next;
    else
        stream = zeroed(sizeof *stream);
    *stream = (struct CUstream_st){
        .context = context, .flags = flags, .is_default = is_default, .line = timeline_create()};
    DL_APPEND(context->streams, stream);
    usage.streams += !is_default;
    return stream;
}

/* Its unfinished work goes on. */
void stream_close(CUstream stream)
{
    capture_leave(stream);
    DL_DELETE(stream->context->streams, stream);
    clock_clear(&stream->clock);
    timeline_drop(stream->line);
    usage.streams -= !stream->is_default;
    *stream = (struct CUstream_st){.next = spare_streams};
    spare_streams = stream;
}

static void close_per_thread_streams(void *unused)
{
    (void)unused;
    driver_lock();
    for (size_t i = 0; i < MAX_CONTEXTS; i++) {
        if (contexts[i].id && self.own[i].context_id == contexts[i].id)
            stream_close(self.own[i].stream);
        self.own[i].context_id = 0;
    }
    driver_unlock();
}

static CUstream per_thread_stream(CUcontext context)
{
    static bool have_key;
    size_t slot = (size_t)(context - contexts);
    if (self.own[slot].context_id == context->id)
        return self.own[slot].stream;
    if (!have_key && pthread_key_create(&thread_end, close_per_thread_streams))
        die("no thread-specific key is left");
    have_key = true;
    pthread_setspecific(thread_end, &self);
    self.own[slot].context_id = context->id;
    return self.own[slot].stream = stream_open(context, CU_STREAM_DEFAULT, true);
}

static bool is_default_handle(CUstream handle)
{
    return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

static void require_alive(CUstream stream)
{
    if (!stream->context)
        die("stream %p is used after it, or its context, was destroyed", (void *)stream);
}

/* Replaces a program's handle by the stream that it means. */
CUresult stream_find(CUstream *stream)
{
    if (!is_default_handle(*stream)) {
        require_alive(*stream);
        return context_check((*stream)->context);
    }
    CUcontext context = context_current();
    TRY(context_check(context));
    bool per_thread = *stream ? *stream == CU_STREAM_PER_THREAD : self.in_per_thread_call;
    if (per_thread && context->root != context)
        return CUDA_ERROR_INVALID_HANDLE;
    *stream = per_thread ? per_thread_stream(context) : context->legacy;
    return CUDA_SUCCESS;
}

/* The same, for a call that gives the stream work. */
CUresult stream_use(CUstream *stream)
{
    TRY(stream_find(stream));
    return capture_check_stream(*stream);
}

CUresult stream_create(CUstream *out, unsigned flags, CUcontext context)
{
    TRY(context_check(context));
    if (flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(out, stream_open(context, flags, false));
}

CUresult stream_destroy(CUstream stream)
{
    if (is_default_handle(stream))
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(stream_find(&stream));
    stream_close(stream);
    return CUDA_SUCCESS;
}

/* For calls that no capture of the stream survives. */
static CUresult stream_inspect(CUstream *stream)
{
    TRY(stream_use(stream));
    struct capture *capture = (*stream)->capture;
    return capture ? capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) : CUDA_SUCCESS;
}

CUresult stream_finish(CUstream stream, bool wait)
{
    TRY(stream_inspect(&stream));
    TRY(capture_check_unsafe_call());
    if (stream == stream->context->legacy)
        work_add_implicit_order(stream);
    return work_finish(stream->context, &stream->clock, wait);
}

CUresult stream_id(CUstream stream, unsigned long long *id)
{
    TRY(stream_inspect(&stream));
    return ANSWER(id, stream->line->id);
}

CUresult stream_flags(CUstream stream, unsigned *flags)
{
    TRY(stream_inspect(&stream));
    return ANSWER(flags, stream->flags);
}

/* With `green`, a green context is given apart from its primary context. */
CUresult stream_context(CUstream stream, CUcontext *context, CUcontext *green)
{
    TRY(stream_find(&stream));
    CUcontext own = stream->context;
    if (green)
        *green = own == own->root ? NULL : own;
    return ANSWER(context, green ? own->root : own);
}
