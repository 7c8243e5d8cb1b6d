/* Finds memory for an async request that its arena could not serve: the cheapest way first. */
#include "base/clock.h"
#include "pool/async/async.h"
#include "pool/async/borrow.h"
#include "pool/async/source.h"
#include "pool/gate/gate.h"
#include "pool/idle/footprint.h"
#include "pool/idle/idle.h"
#include "pool/idle/release.h"
#include "pool/order/route.h"

static struct arena *find_arena(struct thread *self, const struct request *request,
                                enum forward_reason *reason)
{
    struct route *route = route_open(self, request->handle);

    *reason = FORWARD_CONTEXT;
    if (!route)
        return NULL;
    if (route->arena && route->pool == request->pool)
        return route->arena;

    struct stream *stream = route->stream;
    struct source *source = source_for(request->pool, stream->context->card->ordinal);
    *reason = source ? FORWARD_NO_GROWTH : FORWARD_SPECIAL_POOL;
    if (!source)
        return NULL;
    route->pool = request->pool;
    route->arena = stream_arena(stream, source);
    return route->arena;
}

/* With a segment, nobody can take it away before the request has had its part. */
static struct block *restock_and_take(struct thread *self, struct arena *arena,
                                      struct segment *segment, size_t size)
{
    arena_lock(arena, self);
    arena_collect(arena);
    if (segment)
        arena_add_segment(arena, segment);
    struct block *block = arena_stock(arena) ? arena_take(arena, size) : NULL;
    arena_unlock(arena, self);
    return block;
}

/* Returns how many growths ago there was one for this size, or REMEMBERED_GROWTHS. */
static size_t remember_growth(struct arena *arena, uint64_t size)
{
    uint64_t displaced = size;
    size_t age = 0;

    for (; age < REMEMBERED_GROWTHS; age++) {
        displaced = atomic_exchange(&arena->grown_for[age], displaced);
        if (displaced == size)
            break;
    }
    return age;
}

/*
 * Once large sizes have piled up, each new one sends all that is idle back first. The driver's pool
 * then sees what it would without this one, and can join the pieces instead of mapping afresh.
 */
static struct footprint shed(struct thread *self, struct arena *arena,
                             const struct segment *segment, CUstream handle, bool seen_lately)
{
    struct footprint footprint = {&arena->peak_used, arena_held(arena) + segment->size,
                                  PEEK(arena->idle)};
    uint64_t bytes = footprint_excess(&footprint);

    if (segment->kind == SEGMENT_SINGLE) {
        POKE(arena->shedding, !seen_lately && (bytes || PEEK(arena->shedding)));
        if (PEEK(arena->shedding))
            bytes = UINT64_MAX;
    }
    if (bytes)
        idle_release_in_order(self, arena, handle, bytes);
    return footprint;
}

static bool take_from_source(struct source *source, struct segment *segment, CUstream handle)
{
    ledger_change_begin(&source->ledger);

    CUresult result = device.alloc_from_pool(&segment->base, segment->size, source->handle, handle);
    if (result == CUDA_SUCCESS)
        ledger_reserve(&source->ledger, segment->base, segment->size);
    ledger_change_end(&source->ledger);
    return result == CUDA_SUCCESS;
}

static struct segment *new_segment(struct thread *self, struct arena *arena, uint64_t size,
                                   CUstream handle)
{
    struct segment *segment = calloc(1, sizeof *segment);

    if (!segment)
        return NULL;

    size_t age = remember_growth(arena, size);
    segment->kind = segment_kind_for(size);
    segment->size = segment_size_for(&(struct growth){
        .size = size,
        .repeated = age == 0,
        .held = PEEK(arena->held[segment->kind]),
        .live = PEEK(arena->usage.live),
        .idle_limit = arena_card(arena)->idle_limit,
    });
    segment->reuse = REUSE_SAME_STREAM;

    struct footprint footprint = shed(self, arena, segment, handle, age < REMEMBERED_GROWTHS);

    /* Now, because making it once memory has run out could fail. */
    context_own_stream(arena->stream->context);
    if (!take_from_source(arena->source, segment, handle)) {
        free(segment);
        return NULL;
    }
    footprint_grown(&footprint);

    uint64_t ticket = ticket_take();
    segment->stamp = ticket - 1;
    atomic_raise(&arena->stream->ordered_below, ticket);
    if (segment_map_add(segment, arena))
        return segment;
    release_in_order(self, handle,
                     (struct release){segment->base, segment->size, &arena->source->ledger});
    free(segment);
    return NULL;
}

static struct block *reuse(struct thread *self, struct arena *arena, size_t size)
{
    struct block *block = restock_and_take(self, arena, NULL, size);

    if (!block && PEEK(arena->pending_bytes)) {
        idle_poll_pending(self, arena);
        block = restock_and_take(self, arena, NULL, size);
    }
    if (block)
        return block;

    struct segment *segment = borrow_segment(self, arena, round_up(size, GRAIN));
    return segment ? restock_and_take(self, arena, segment, size) : NULL;
}

/* Inside the gate. */
static struct block *serve(struct thread *self, struct arena *arena, const struct request *request,
                           enum forward_reason *reason)
{
    struct block *block = reuse(self, arena, request->size);

    if (block) {
        BUMP(self->counters.reuse[block->reuse], 1);
        return block;
    }

    /* The host is far ahead of other streams. Only the driver can follow their events. */
    *reason = FORWARD_LIMIT;
    if (PEEK(arena->pending_bytes) > arena_card(arena)->idle_limit) {
        idle_rotate_pending(self, arena);
        return NULL;
    }

    *reason = FORWARD_NO_GROWTH;
    struct segment *segment =
        new_segment(self, arena, round_up(request->size, GRAIN), request->handle);
    if (!segment) {
        block = borrow_block(self, arena, request->size);
        if (!block)
            idle_release_in_order(self, arena, request->handle, UINT64_MAX);
        return block;
    }
    block = restock_and_take(self, arena, segment, request->size);
    if (block)
        request_count_growth(self);
    return block;
}

static CUresult forward_or_borrow(struct thread *self, const struct arena *arena,
                                  const struct request *request, enum forward_reason reason)
{
    uint64_t start = clock_now_ns();
    CUresult result = request_ask(request);
    struct block *block = result == CUDA_ERROR_OUT_OF_MEMORY
                              ? borrow_any_room(self, arena, request->size, start)
                              : NULL;

    if (!block)
        return request_conclude(self, request, reason, result);
    *request->address = block->address;
    return CUDA_SUCCESS;
}

CUresult async_miss(struct thread *self, const struct request *request)
{
    enum forward_reason reason;

    if (request_is_unusual(request, &reason))
        return request_forward(self, request, reason);
    if (!gate_enter(self))
        return request_forward(self, request, gate_reason());

    struct arena *arena = find_arena(self, request, &reason);
    struct block *block = arena ? serve(self, arena, request, &reason) : NULL;
    gate_leave(self);
    if (!arena)
        return request_forward(self, request, reason);
    if (arena_over_lease(arena))
        idle_settle(self, arena, request->handle);
    if (!block)
        return forward_or_borrow(self, arena, request, reason);
    *request->address = block->address;
    return CUDA_SUCCESS;
}
