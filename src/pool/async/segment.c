#include "pool/async/segment.h"

#include "pool/async/heap.h"

#define LARGEST_GROWTH (64 * MIB)
#define LARGEST_FIRST_GROWTH (32 * MIB)
#define FRAGMENTED_GROWTH (16 * MIB)
#define LARGEST_SLACK (16 * MIB)

_Static_assert(LARGEST_GROWTH <= HEAP_LARGEST_SEGMENT, "the heap has no class for such a block");

/*
 * Large segments waste less at their ends, so an arena that is filling up doubles. One that has
 * room, only not in one piece, is near its peak, and most of a large step would stay unused.
 */
static uint64_t medium_step(const struct growth *growth)
{
    uint64_t held = growth->held;

    if (held < LARGEST_FIRST_GROWTH)
        return smaller(larger(4 * growth->size, held), LARGEST_FIRST_GROWTH);
    return growth->live < held - held / 12 ? FRAGMENTED_GROWTH : smaller(held, LARGEST_GROWTH);
}

uint64_t segment_size_for(const struct growth *growth)
{
    uint64_t size = growth->size;
    uint64_t step = PAGE;

    if (segment_kind_for(size) == SEGMENT_MEDIUM)
        step = smaller(medium_step(growth), growth->idle_limit / 2);
    step = round_up(larger(size, step), PAGE);

    /* A program that fills the card with blocks of one size loses nothing at the segments' ends. */
    return growth->repeated ? step - step % size : step;
}

bool segment_suits(const struct segment *segment, uint64_t size)
{
    if (segment->size < size)
        return false;
    return segment->kind != SEGMENT_SINGLE ||
           segment->size - size <= smaller(size / 8, LARGEST_SLACK);
}
