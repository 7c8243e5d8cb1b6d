#include "trace/trace.h"

#include <unistd.h>

#include "base/io.h"
#include "base/settings.h"
#include "pool/observe.h"
#include "stats/process.h"
#include "trace/file.h"
#include "trace/lane.h"
#include "trace/place.h"

bool tracing;

static struct trace_event event_for(enum pool_news news, uint64_t subject, uint64_t figure)
{
    switch (news) {
    case NEWS_GROWTH:
        return (struct trace_event){TRACE_GROWTH, .address = subject, .size = figure,
                                    .device = place_last_device()};
    case NEWS_RELEASE:
        return (struct trace_event){TRACE_RELEASE, .address = subject, .size = figure};
    case NEWS_FENCE:
        return (struct trace_event){TRACE_FENCE, .address = subject, .stream = figure};
    case NEWS_POLL:
        return (struct trace_event){TRACE_POLL, .address = subject, .result = figure};
    case NEWS_EXPORT:
        return (struct trace_event){TRACE_EXPORT, .address = subject};
    case NEWS_OUT_OF_MEMORY:
        return (struct trace_event){.kind = TRACE_OUT_OF_MEMORY};
    case NEWS_MEMORY_INFO:
        return (struct trace_event){.kind = TRACE_MEMORY_INFO};
    case NEWS_CONTEXT_BEGIN:
        return (struct trace_event){figure ? 0 : TRACE_CONTEXT_CREATE, .context = subject};
    case NEWS_CONTEXT_END:
        return (struct trace_event){subject ? TRACE_CONTEXT_END : 0, .context = subject};
    case NEWS_SOURCE_CREATED:
        return (struct trace_event){TRACE_POOL_CREATE, .pool = subject, .device = figure + 1};
    }
    return (struct trace_event){0};
}

static void on_news(enum pool_news news, uint64_t subject, uint64_t figure)
{
    struct trace_event event = event_for(news, subject, figure);

    if (news == NEWS_CONTEXT_END)
        places_expire();
    if (event.kind)
        lane_add_shared(&event);
}

void trace_start(void)
{
    if (!settings.trace[0])
        return;

    struct visit visit = visit_begin();
    lanes_start();
    tracing = trace_file_start(clock_unix_ns());
    visit_end(visit);
    if (tracing)
        pool_observer = on_news;
}

void trace_flush(void)
{
    if (tracing)
        lanes_flush();
}

void trace_finish(void)
{
    /* A vfork child has a pid of its own, but its parent's memory. */
    if (!tracing || getpid() != this_process.pid)
        return;

    struct visit visit = visit_begin();
    lanes_finish();
    visit_end(visit);
}

void trace_after_fork(void)
{
    if (!tracing)
        return;

    struct visit visit = visit_begin();
    lanes_after_fork();
    places_after_fork();
    trace_file_after_fork();
    visit_end(visit);
}

void trace_pool(enum trace_kind kind, CUmemoryPool pool, uint64_t size)
{
    if (tracing)
        lane_add_shared(&(struct trace_event){kind, .pool = (uintptr_t)pool, .size = size});
}

void trace_pool_chosen(CUmemoryPool pool, CUdevice ordinal)
{
    if (tracing)
        lane_add_shared(&(struct trace_event){TRACE_POOL_CHOSEN, .pool = (uintptr_t)pool,
                                              .device = (uint64_t)ordinal + 1});
}

void trace_primary_ended(CUdevice ordinal)
{
    if (!tracing)
        return;
    places_expire();
    lane_add_shared(&(struct trace_event){TRACE_PRIMARY_END, .device = (uint64_t)ordinal + 1});
}

void trace_record(struct trace_event *event, uint64_t ticks)
{
    lane_add_own(event, ticks);
}

void trace_wait(enum trace_kind kind, uint64_t start_ticks, CUcontext context, CUstream stream)
{
    struct trace_place place = trace_locate(context, stream);
    uint64_t end = trace_ordered_ticks();
    struct trace_event event = {
        .kind = kind,
        .latency = start_ticks ? clock_ticks_to_ns(end - start_ticks) : 0,
        .stream = (uintptr_t)stream,
        .context = (uintptr_t)place.context,
        .device = place.device,
        .restraints = pool_restraints(),
    };

    lane_add_own(&event, end);
}

void trace_stream_destroying(CUstream stream)
{
    lane_add_own(&(struct trace_event){TRACE_STREAM_DESTROY, .stream = (uintptr_t)stream},
                 trace_ordered_ticks());
    places_expire();
}
