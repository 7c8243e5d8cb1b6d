/*
 * Memory for an arena's request from all arenas of its source. A borrowed segment changes hands. A
 * borrowed block stays its arena's, and returns as one freed on another stream does.
 */
#ifndef GPUSHIM_POOL_ASYNC_BORROW_H
#define GPUSHIM_POOL_ASYNC_BORROW_H

#include "pool/async/arena.h"

/* Inside the gate. An empty segment that suits the size, or null. */
struct segment *borrow_segment(struct thread *self, struct arena *arena, uint64_t size);

/* Inside the gate, when the arena cannot grow. Counts the block as a hit. */
struct block *borrow_block(struct thread *self, const struct arena *arena, size_t size);

/*
 * Outside the gate, for a request that has been failing since that time. As borrow_block, but takes
 * room in a segment of any kind, and waits for the device if that may free some.
 */
struct block *borrow_any_room(struct thread *self, const struct arena *arena, size_t size,
                              uint64_t since_ns);

#endif
