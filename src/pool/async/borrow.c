#include "pool/async/borrow.h"

#include "pool/gate/gate.h"
#include "pool/idle/idle.h"
#include "pool/idle/trim.h"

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
struct segment *borrow_segment(struct thread *self, struct arena *arena, uint64_t size)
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

struct search {
    struct block *(*take)(struct arena *arena, uint64_t requested);
    bool held_up; /* out: there may be room, behind work that is not known to be done */
};

static struct block *search_arena(struct arena *donor, bool own, size_t size, struct search *search)
{
    arena_collect(donor);

    bool ready = own || stream_passed(donor->stream, PEEK(donor->last_stamp));
    if ((!ready || PEEK(donor->pending_bytes)) &&
        arena_held(donor) - PEEK(donor->usage.live) >= size)
        search->held_up = true;
    return ready && arena_stock(donor) ? search->take(donor, size) : NULL;
}

static struct block *search_arenas(struct thread *self, const struct arena *arena, size_t size,
                                   struct search *search)
{
    struct block *block = NULL;

    contexts_fence(ticket_stamp(), NULL);
    contexts_poll(ticket_stamp());
    for (struct arena *donor = arena_first(); donor && !block; donor = donor->next) {
        if (donor->source != arena->source)
            continue;
        arena_lock(donor, self);
        block = search_arena(donor, donor == arena, size, search);
        arena_unlock(donor, self);
    }
    if (block)
        BUMP(self->counters.reuse[REUSE_AFTER_WAIT], 1);
    return block;
}

struct block *borrow_block(struct thread *self, const struct arena *arena, size_t size)
{
    return search_arenas(self, arena, size, &(struct search){.take = arena_take});
}

struct block *borrow_any_room(struct thread *self, const struct arena *arena, size_t size,
                              uint64_t since_ns)
{
    if (size > HEAP_LARGEST_SEGMENT)
        return NULL;
    for (bool waited = false; gate_enter(self); waited = true) {
        struct search search = {.take = arena_take_anywhere};
        struct block *block = search_arenas(self, arena, size, &search);

        gate_leave(self);
        if (block || waited || !search.held_up)
            return block;
        trim_wait_for_device(self, since_ns);
    }
    return NULL;
}
