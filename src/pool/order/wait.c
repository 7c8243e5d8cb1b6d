/* The program's own waits and queries, which show for free how far its streams have got. */
#include "pool/order/legacy.h"
#include "pool/order/route.h"

static struct stream *known_stream(CUstream handle)
{
    struct thread *self = stream_any_open() ? thread_self() : NULL;
    struct route *route = self ? route_find(self, handle) : NULL;

    return route ? route->stream : NULL;
}

struct pool_wait pool_stream_wait_begin(CUstream handle)
{
    struct stream *stream = known_stream(handle);

    if (!stream || stream_is_settled(stream))
        return (struct pool_wait){0};
    if (PEEK(stream->blocking))
        return legacy_before_wait(this_thread, stream, handle);
    return (struct pool_wait){&stream->timeline, ticket_take()};
}

struct pool_wait pool_context_wait_begin(CUcontext handle)
{
    if (!context_first() || (!handle && device.context_current(&handle) != CUDA_SUCCESS))
        return (struct pool_wait){0};

    struct context *context = context_find(handle);
    return context ? (struct pool_wait){&context->timeline, ticket_take()} : (struct pool_wait){0};
}

void pool_wait_end(struct pool_wait wait, CUresult result)
{
    if (result == CUDA_SUCCESS && wait.timeline)
        timeline_retire(wait.timeline, wait.ticket);
}
