/*
 * From a stream handle to its record, through the calling thread's own table of routes. A known
 * route costs no lock and no driver call, except that a default stream depends on the current
 * context, which has to be asked for.
 */
#ifndef GPUSHIM_POOL_ORDER_ROUTE_H
#define GPUSHIM_POOL_ORDER_ROUTE_H

#include "pool/order/stream.h"

ALWAYS_INLINE bool route_leads_to(const struct route *route, CUstream handle, CUcontext context)
{
    return route->handle == handle && route->context == context &&
           atomic_load_explicit(&route->stream->generation, memory_order_acquire) ==
               route->generation;
}

/* Null if the pool has no record of the stream. */
struct route *route_search(struct thread *self, CUstream handle);

ALWAYS_INLINE struct route *route_find(struct thread *self, CUstream handle)
{
    return route_leads_to(self->route, handle, NULL) ? self->route : route_search(self, handle);
}

/* Inside the gate. Makes the record if need be; null if the pool keeps out of this stream. */
struct route *route_open(struct thread *self, CUstream handle);

#endif
