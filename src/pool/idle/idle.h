/* Chooses the idle memory that goes back to the driver: over the limit, too old, or all of it. */
#ifndef GPUSHIM_POOL_IDLE_IDLE_H
#define GPUSHIM_POOL_IDLE_IDLE_H

#include "pool/async/arena.h"
#include "pool/whole/registry.h"

/* With the arena locked. Matches its lease to its idle bytes, as far as the card's limit allows. */
void idle_fit_lease(struct arena *arena);

/* Outside the gate. Brings an arena within its lease; handle is its stream, or null if unnamed. */
void idle_settle(struct thread *self, struct arena *arena, CUstream handle);

/* The rest are for use inside the gate, and may relax it. */

/* Releases other idle memory until this much of the limit is free, if it can. */
void idle_make_room(struct thread *self, struct card *card, uint64_t bytes);

/* Asks about the fences behind an arena's pending blocks. */
void idle_poll_pending(struct thread *self, struct arena *arena);

/* For when that has not been enough: the next time, other streams are asked about. */
void idle_rotate_pending(struct thread *self, struct arena *arena);

/* Releases this much of the empty segments of an arena whose stream the present call names. */
void idle_release_in_order(struct thread *self, struct arena *arena, CUstream handle,
                           uint64_t bytes);

void idle_release_block(struct thread *self, struct whole *claimed);
void idle_evict_blocks(struct thread *self, struct context *context, uint64_t bytes);

struct sweep {
    uint64_t before;        /* only what has been idle since before this time */
    uint64_t largest_block; /* only whole blocks up to this size */
    bool (*wants)(const struct source *source, const void *argument); /* null: every source */
    const void *argument;
};

/* Releases what it can without waiting. True if more is held up by work not known to be done. */
bool idle_sweep(struct thread *self, const struct sweep *sweep);

#endif
