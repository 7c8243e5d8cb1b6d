#include "pool/route.h"

#include "pool/gate.h"
#include "pool/legacy.h"

static bool make_key(struct thread *self, CUstream handle, struct stream_key *key)
{
    *key = (struct stream_key){handle, NULL, handle == CU_STREAM_PER_THREAD ? self : NULL};
    if (!stream_is_default(handle))
        return true;
    return device.context_current(&key->context) == CUDA_SUCCESS && key->context;
}

static struct route *set_of(struct thread *self, CUstream handle)
{
    return self->routes[(scatter((uintptr_t)handle) >> 32) % ROUTE_SETS];
}

static struct route *remember(struct thread *self, const struct stream_key *key,
                              struct stream *stream, uint64_t generation)
{
    if (!stream)
        return NULL;
    self->route = &set_of(self, key->handle)[self->next_way++ % ROUTE_WAYS];
    *self->route = (struct route){key->handle, key->context, stream, generation, NULL, NULL};
    return self->route;
}

struct route *route_search(struct thread *self, CUstream handle)
{
    struct stream_key key;
    struct route *set = set_of(self, handle);

    if (!make_key(self, handle, &key))
        return NULL;
    for (struct route *route = set; route < set + ROUTE_WAYS; route++)
        if (route_leads_to(route, handle, key.context))
            return self->route = route;

    uint64_t generation = 0;
    struct stream *stream = stream_find(&key, &generation);
    return remember(self, &key, stream, generation);
}

struct route *route_open(struct thread *self, CUstream handle)
{
    struct route *route = route_find(self, handle);
    struct stream_key key;

    if (route || !make_key(self, handle, &key))
        return route;

    uint64_t generation = 0;
    struct stream *stream = stream_open(&key, &generation);
    return remember(self, &key, stream, generation);
}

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

void pool_stream_destroying(CUstream handle)
{
    if (stream_is_default(handle))
        return;

    /* Not through the routes: this must work even for a thread that could get no record. */
    uint64_t generation;
    struct stream *stream = stream_find(&(struct stream_key){.handle = handle}, &generation);
    if (!stream)
        return;

    struct thread *self = thread_self();
    if (!stream_is_settled(stream) && self && gate_enter(self)) {
        stream_fence(stream, handle);
        gate_leave(self);
    }
    stream_close(stream);
}
