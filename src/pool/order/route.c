#include "pool/order/route.h"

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
