#include "pool/idle/idle.h"

#include "pool/async/source.h"
#include "pool/gate/gate.h"
#include "pool/idle/release.h"
#include "pool/order/stream.h"
#include "pool/whole/cache.h"

#define ALWAYS UINT64_MAX

void idle_fit_lease(struct arena *arena)
{
    uint64_t wanted = source_is_open(arena->source) ? PEEK(arena->idle) : 0;
    uint64_t lease = PEEK(arena->lease);

    if (wanted < lease)
        card_unlease(arena_card(arena), lease - wanted);
    if (wanted <= lease || card_lease(arena_card(arena), wanted - lease))
        POKE(arena->lease, wanted);
}

/* Which empty segments leave an arena. Those past its lease always do, if they can. */
struct choice {
    uint64_t before; /* those idle since before this time */
    uint64_t bytes;  /* and the oldest, up to this much */
    bool in_order;   /* they go on the arena's own stream, so need not have passed */
    bool held_up;    /* out: one that should have gone has not passed */
    struct segment *chosen;
};

static void choose_of_kind(struct arena *arena, enum segment_kind kind, struct choice *choice)
{
    struct segment *newest = arena->empty[kind];

    for (struct segment *segment = newest ? newest->prev : NULL, *newer; segment; segment = newer) {
        newer = segment == newest ? NULL : segment->prev;
        if (segment->idle_since >= choice->before && !choice->bytes && !arena_over_lease(arena))
            continue;
        if (!choice->in_order && !stream_passed(arena->stream, segment->stamp)) {
            choice->held_up = true;
            continue;
        }
        choice->bytes -= smaller(segment->size, choice->bytes);
        arena_remove_segment(arena, segment);
        LL_PREPEND(choice->chosen, segment);
        idle_fit_lease(arena);
    }
}

static void choose(struct thread *self, struct arena *arena, struct choice *choice)
{
    arena_lock(arena, self);
    arena_collect(arena);
    idle_fit_lease(arena);

    /* One that is larger than the whole limit must not push the others out first. */
    struct segment *newest = arena->empty[SEGMENT_SINGLE];
    if (newest && newest->size > arena_card(arena)->idle_limit &&
        (choice->in_order || stream_passed(arena->stream, newest->stamp))) {
        arena_remove_segment(arena, newest);
        LL_PREPEND(choice->chosen, newest);
        idle_fit_lease(arena);
    }
    for (int kind = SEGMENT_KINDS - 1; kind >= 0; kind--)
        choose_of_kind(arena, kind, choice);
    arena_unlock(arena, self);
}

static void put_back(struct thread *self, struct arena *arena, struct segment *segment)
{
    if (!segment_map_add(segment, arena)) {
        free(segment);
        return;
    }
    arena_lock(arena, self);
    arena_add_segment(arena, segment);
    arena_unlock(arena, self);
}

/* Returns whether any segment was held up. */
static bool release_segments(struct thread *self, struct arena *arena, struct choice choice,
                             CUstream handle)
{
    struct context *context = context_live_on_card(arena->stream->context);

    /* With no context there is no way to free, and the pool never makes one. */
    if (!context)
        return false;
    choice.in_order = handle != NULL;
    choose(self, arena, &choice);
    for (struct segment *segment = choice.chosen, *next; segment; segment = next) {
        struct release release = {segment->base, segment->size, &arena->source->ledger};

        next = segment->next;
        segment_map_remove(segment);
        if (!handle) {
            release_unused(self, context, release);
        } else if (!release_in_order(self, handle, release)) {
            put_back(self, arena, segment);
            continue;
        }
        free(segment);
    }
    return choice.held_up;
}

void idle_release_in_order(struct thread *self, struct arena *arena, CUstream handle,
                           uint64_t bytes)
{
    release_segments(self, arena, (struct choice){.bytes = bytes}, handle);
}

void idle_release_block(struct thread *self, struct whole *claimed)
{
    struct context *context = claimed->context;
    struct release release = {claimed->address, claimed->capacity, &whole_ledger};

    if (registry_remove(claimed))
        release_unused(self, context, release);
}

/* Returns the bytes released. */
static uint64_t release_oldest_block(struct thread *self, struct context *context, uint64_t most,
                                     uint64_t before)
{
    struct whole *block = cache_take_oldest(context->cache, most, before);
    uint64_t bytes = block ? block->capacity : 0;

    if (block)
        idle_release_block(self, block);
    return bytes;
}

void idle_evict_blocks(struct thread *self, struct context *context, uint64_t bytes)
{
    for (uint64_t released = 1; bytes && released; bytes -= smaller(released, bytes))
        released = release_oldest_block(self, context, LARGEST_REQUEST, ALWAYS);
}

static bool has_room(const struct card *card, uint64_t bytes)
{
    return PEEK(card->idle_leased) + bytes <= card->idle_limit;
}

static void make_room(struct thread *self, struct card *card, uint64_t bytes,
                      const struct arena *except)
{
    if (bytes > card->idle_limit)
        return;
    for (struct context *context = context_first(); context; context = context->next)
        while (context->card == card && !has_room(card, bytes) &&
               release_oldest_block(self, context, LARGEST_REQUEST, ALWAYS))
            continue;
    for (struct arena *arena = arena_first(); arena && !has_room(card, bytes); arena = arena->next)
        if (arena != except && arena_card(arena) == card && PEEK(arena->lease))
            release_segments(self, arena, (struct choice){.before = ALWAYS}, NULL);
}

void idle_make_room(struct thread *self, struct card *card, uint64_t bytes)
{
    make_room(self, card, bytes, NULL);
}

void idle_settle(struct thread *self, struct arena *arena, CUstream handle)
{
    arena_lock(arena, self);
    if (arena_over_lease(arena))
        idle_fit_lease(arena);
    uint64_t excess = PEEK(arena->idle) - smaller(PEEK(arena->lease), PEEK(arena->idle));
    uint64_t idle = PEEK(arena->idle);
    arena_unlock(arena, self);
    if (!excess || !gate_enter(self))
        return;

    /* Others give way only where this arena's memory would then fit. */
    if (source_is_open(arena->source) && idle <= arena_card(arena)->idle_limit)
        make_room(self, arena_card(arena), excess, arena);
    release_segments(self, arena, (struct choice){0}, handle);
    release_finish(self);
    gate_leave(self);
}

void idle_poll_pending(struct thread *self, struct arena *arena)
{
    struct block oldest[PENDING_QUEUES];
    size_t count = 0;

    arena_lock(arena, self);
    for (size_t i = 0; i < PENDING_QUEUES; i++)
        if (arena->pending[i].oldest)
            oldest[count++] = *arena->pending[i].oldest;
    arena_unlock(arena, self);
    for (size_t i = 0; i < count; i++)
        stream_poll(oldest[i].freed_on, oldest[i].stamp);
}

void idle_rotate_pending(struct thread *self, struct arena *arena)
{
    arena_lock(arena, self);
    arena_collect(arena);
    arena_rotate_pending(arena);
    arena_unlock(arena, self);
}

static bool sweep_arena(struct thread *self, struct arena *arena, const struct sweep *sweep)
{
    if (!PEEK(arena->idle) && !PEEK(arena->lease) && !PEEK(arena->recent) &&
        !PEEK(arena->pending_bytes))
        return false;
    if (sweep->wants && !sweep->wants(arena->source, sweep->argument))
        return false;
    if (PEEK(arena->pending_bytes)) {
        idle_poll_pending(self, arena);
        idle_rotate_pending(self, arena);
    }
    stream_poll(arena->stream, PEEK(arena->last_stamp));
    return release_segments(self, arena, (struct choice){.before = sweep->before}, NULL) ||
           PEEK(arena->pending_bytes);
}

static bool sweep_cache(struct thread *self, struct context *context, const struct sweep *sweep)
{
    while (release_oldest_block(self, context, sweep->largest_block, sweep->before))
        continue;
    return !context_is_alone() && cache_bytes_above(context->cache, 0) >
                                      cache_bytes_above(context->cache, sweep->largest_block);
}

bool idle_sweep(struct thread *self, const struct sweep *sweep)
{
    bool held_up = false;

    contexts_poll(ticket_stamp());
    for (struct context *context = context_first(); context; context = context->next)
        held_up |= sweep_cache(self, context, sweep);
    for (struct arena *arena = arena_first(); arena; arena = arena->next)
        held_up |= sweep_arena(self, arena, sweep);
    release_finish(self);
    return held_up;
}
