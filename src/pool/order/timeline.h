/*
 * How far a stream or a context is known to have got.
 *
 * One counter orders the whole process. A free is stamped with its present value. A wait, or a
 * fence (an event recorded in place of a wait), first takes the next value as its ticket, and on
 * completion retires every stamp below that: so only frees that were made before it began.
 */
#ifndef GPUSHIM_POOL_ORDER_TIMELINE_H
#define GPUSHIM_POOL_ORDER_TIMELINE_H

#include "pool/common/state.h"

#define TIMELINE_FENCES 4

struct fence {
    CUevent event;   /* kept for reuse */
    uint64_t ticket; /* of no interest once retired */
};

struct timeline {
    _Atomic uint64_t retired;
    _Atomic uint64_t fenced; /* the newest fence's ticket */
    struct lock lock;
    struct fence fences[TIMELINE_FENCES];
};

struct tickets {
    _Alignas(CACHE_LINE) _Atomic uint64_t issued;
};
extern HIDDEN struct tickets tickets;

ALWAYS_INLINE uint64_t ticket_stamp(void)
{
    return atomic_load(&tickets.issued);
}

static inline uint64_t ticket_take(void)
{
    return atomic_fetch_add(&tickets.issued, 1) + 1;
}

static inline bool timeline_passed(const struct timeline *timeline, uint64_t stamp)
{
    return atomic_load(&timeline->retired) > stamp;
}

static inline void timeline_retire(struct timeline *timeline, uint64_t ticket)
{
    atomic_raise(&timeline->retired, ticket);
}

/* Inside the gate. Records a fence on the stream, or on the whole context if stream is null. */
bool timeline_fence(struct timeline *timeline, CUcontext context, CUstream stream);

/* Inside the gate. Asks the driver about the fences that are still open. */
void timeline_poll(struct timeline *timeline);

/* Inside the gate. Makes the stream wait for its newest fence, if that is still open. Returns the
 * ticket that a wait for the stream then covers, or 0 on failure. */
uint64_t timeline_join(struct timeline *timeline, CUstream stream);

/* The context has ended, and with it all work and all events. */
void timeline_abandon(struct timeline *timeline);

CUresult event_create_in(CUcontext context, unsigned flags, CUevent *event);

#endif
