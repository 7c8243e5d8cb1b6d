/*
 * The memory of one stream from one source. An arena makes no driver call.
 *
 * Its empty segments count against the card's idle limit. So that emptying one touches nothing
 * shared, the arena leases a part of the limit and keeps it; a free that takes `idle` past `lease`
 * has to settle the difference (idle.h).
 *
 * Everything here needs the arena's lock, except that atomic fields may be read as hints.
 */
#ifndef GPUSHIM_POOL_ASYNC_ARENA_H
#define GPUSHIM_POOL_ASYNC_ARENA_H

#include "pool/async/heap.h"
#include "pool/async/segment_map.h"
#include "pool/common/usage.h"
#include "pool/order/stream.h"

/* Streams beyond this many share queues, where they delay each other's blocks. */
#define PENDING_QUEUES 8

#define REMEMBERED_GROWTHS 8

struct arena {
    _Alignas(CACHE_LINE) struct bias_lock lock;
    _Atomic(struct block *) recent; /* the block freed last, whole, for a request of its size */
    struct block **table;           /* live blocks and the recent one, by address */
    unsigned table_shift;
    _Atomic uint64_t last_stamp; /* the stream is done with all free space once this has passed */
    _Atomic uint64_t idle, lease;
    struct usage usage;
    struct spares spares;
    size_t records;

    /* A queue for each freeing stream, so that only its head has to be looked at. */
    struct queue {
        struct block *oldest, *newest;
        bool shared; /* it may have blocks of several streams */
    } pending[PENDING_QUEUES];
    _Atomic uint64_t pending_bytes;

    struct segment *empty[SEGMENT_KINDS]; /* newest first */
    _Atomic uint64_t held[SEGMENT_KINDS];
    _Atomic uint64_t peak_used;                     /* footprint.h */
    _Atomic uint64_t grown_for[REMEMBERED_GROWTHS]; /* block sizes, the latest first */
    atomic_bool shedding; /* its large requests have stopped coming back */
    struct heap heaps[SEGMENT_SINGLE];

    /* These never change. */
    struct stream *stream;
    struct source *source;
    struct arena *next_of_stream;
    struct arena *next;
};

struct arena *arena_create(struct stream *stream, struct source *source);

/* The list only ever grows at its head, so it can be walked with no lock. */
struct arena *arena_first(void);

static inline struct card *arena_card(const struct arena *arena)
{
    return arena->stream->context->card;
}

static inline uint64_t arena_held(const struct arena *arena)
{
    uint64_t bytes = 0;

    for (int kind = 0; kind < SEGMENT_KINDS; kind++)
        bytes += PEEK(arena->held[kind]);
    return bytes;
}

ALWAYS_INLINE void arena_lock(struct arena *arena, struct thread *self)
{
    bias_acquire(&arena->lock, &self->holder);
}

ALWAYS_INLINE void arena_unlock(struct arena *arena, struct thread *self)
{
    bias_release(&arena->lock, &self->holder);
}

/* Gets the host memory that the next arena_take may need. */
bool arena_stock(struct arena *arena);

/* A live block, or null if there is no room or the stock has run out. */
struct block *arena_take(struct arena *arena, uint64_t requested);

/* The same, from a shared segment of any kind. */
struct block *arena_take_anywhere(struct arena *arena, uint64_t requested);

/* Frees a live block in the order of the arena's own stream. */
void arena_put(struct arena *arena, struct block *block);

/* Frees a live block that no work uses any more. */
void arena_put_finished(struct arena *arena, struct block *block);

/* Frees a live block in the order of another stream; of an unknown one if that is null. */
void arena_put_pending(struct arena *arena, struct block *block, struct stream *stream,
                       uint64_t stamp);

/* Merges the recent block, and the pending blocks whose stamps have passed. */
void arena_collect(struct arena *arena);

/* Sends the stream at the head of each shared queue to the back, since its work may never end. */
void arena_rotate_pending(struct arena *arena);

/* Takes in an empty segment that is ready for this arena's stream. */
void arena_add_segment(struct arena *arena, struct segment *segment);
void arena_remove_segment(struct arena *arena, struct segment *segment);

/* The live block that covers the address, or null. Slow unless that is the block's first byte. */
struct block *arena_find_within(struct arena *arena, CUdeviceptr address);

ALWAYS_INLINE struct block **arena_chain(const struct arena *arena, CUdeviceptr address)
{
    return &arena->table[scatter(address / GRAIN) >> arena->table_shift];
}

/* The live block that starts at the address, or null. */
ALWAYS_INLINE struct block *arena_find(const struct arena *arena, CUdeviceptr address)
{
    struct block *block = *arena_chain(arena, address);

    while (block && block->address != address)
        block = block->next;
    return block && block->state == BLOCK_LIVE ? block : NULL;
}

ALWAYS_INLINE bool arena_over_lease(const struct arena *arena)
{
    return PEEK(arena->idle) > PEEK(arena->lease);
}

/* Returns the arena's live bytes, for usage_check_peak. */
ALWAYS_INLINE uint64_t arena_make_live(struct arena *arena, struct block *block, uint64_t requested)
{
    uint64_t live = PEEK(arena->usage.live) + requested;

    block->state = BLOCK_LIVE;
    block->requested = requested;
    block->id = 0;
    POKE(arena->usage.live, live);
    return live;
}

/* Whether a live block can become the recent one with the idle limit kept. */
ALWAYS_INLINE bool arena_can_keep(const struct arena *arena, const struct block *block)
{
    return !PEEK(arena->recent) &&
           (PEEK(arena->idle) + block->segment->size <= PEEK(arena->lease) ||
            block->segment->blocks > 1);
}

ALWAYS_INLINE void arena_keep(struct arena *arena, struct block *block)
{
    BUMP(arena->usage.live, -block->requested);
    POKE(arena->last_stamp, ticket_stamp());
    block->state = BLOCK_RECENT;
    block->reuse = REUSE_SAME_STREAM;
    POKE(arena->recent, block);
}

#endif
