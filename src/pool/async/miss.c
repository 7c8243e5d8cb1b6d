/* Finds memory for an async request that its arena could not serve: the cheapest way first. */
#include "pool/async/async.h"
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

static struct segment *take_settled(struct thread *self, struct arena *donor, uint64_t size)
{
    arena_lock(donor, self);
    arena_collect(donor);

    struct segment *segment = donor->empty[segment_kind_for(size)];
    while (segment &&
           !(segment_suits(segment, size) && stream_passed(donor->stream, segment->stamp)))
        segment = segment->next;
    if (segment) {
        arena_remove_segment(donor, segment);
        idle_fit_lease(donor);
    }
    arena_unlock(donor, self);
    return segment;
}

/* Only from streams at rest: locking a busy arena would slow its owner down. */
static struct segment *borrow_segment(struct thread *self, struct arena *arena, uint64_t size)
{
    for (struct arena *donor = arena_first(); donor; donor = donor->next) {
        if (donor == arena || donor->source != arena->source ||
            (PEEK(donor->idle) < size && !PEEK(donor->recent)) ||
            !stream_passed(donor->stream, PEEK(donor->last_stamp)))
            continue;

        struct segment *segment = take_settled(self, donor, size);
        if (segment) {
            segment->stamp = 0;
            segment->reuse = REUSE_AFTER_WAIT;
            segment_map_move(segment, arena);
            return segment;
        }
    }
    return NULL;
}

/* The last resort. The block stays its arena's, and returns as one freed on another stream does. */
static struct block *borrow_block(struct thread *self, const struct arena *arena, size_t size)
{
    struct block *block = NULL;

    contexts_fence(ticket_stamp(), NULL);
    contexts_poll(ticket_stamp());
    for (struct arena *donor = arena_first(); donor && !block; donor = donor->next) {
        if (donor == arena || donor->source != arena->source)
            continue;
        arena_lock(donor, self);
        arena_collect(donor);
        if (stream_passed(donor->stream, PEEK(donor->last_stamp)) && arena_stock(donor))
            block = arena_take(donor, size);
        arena_unlock(donor, self);
    }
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
    struct footprint footprint = {&arena->peak_used, segment->size, PEEK(arena->idle)};

    for (int kind = 0; kind < SEGMENT_KINDS; kind++)
        footprint.reserved += PEEK(arena->held[kind]);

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
    if (PEEK(arena->pending_bytes) > arena_card(arena)->idle_limit)
        return NULL;

    *reason = FORWARD_NO_GROWTH;
    struct segment *segment =
        new_segment(self, arena, round_up(request->size, GRAIN), request->handle);
    if (!segment) {
        block = borrow_block(self, arena, request->size);
        if (block)
            BUMP(self->counters.reuse[REUSE_AFTER_WAIT], 1);
        else
            idle_release_in_order(self, arena, request->handle, UINT64_MAX);
        return block;
    }
    block = restock_and_take(self, arena, segment, request->size);
    if (block)
        request_count_growth(self);
    return block;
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
    if (arena && arena_over_lease(arena))
        idle_settle(self, arena, request->handle);
    if (!block)
        return request_forward(self, request, reason);
    *request->address = block->address;
    return CUDA_SUCCESS;
}
