/*
 * Cuts segments into blocks and joins them again, in constant time (two-level segregated fit).
 * All records are on the host. The heap knows nothing of streams, locks or the driver.
 *
 * No two free blocks are neighbours. A segment that is wholly free is not in the heap.
 */
#ifndef GPUSHIM_POOL_ASYNC_HEAP_H
#define GPUSHIM_POOL_ASYNC_HEAP_H

#include "pool/common/state.h"

#define HEAP_CLASS_BITS 5
#define HEAP_ROW (1U << HEAP_CLASS_BITS)
#define HEAP_ROWS 15
#define HEAP_LARGEST_SEGMENT (128 * MIB)

enum block_state {
    BLOCK_FREE,
    BLOCK_LIVE,
    BLOCK_RECENT,  /* freed, and not merged yet */
    BLOCK_PENDING, /* freed on another stream, which has not got that far yet */
};

struct block {
    CUdeviceptr address;
    uint64_t size;
    struct block *next; /* in a free list, a hash chain, the pending queue or the spares */
    struct segment *segment;
    union {
        struct { /* live */
            uint64_t requested;
            uint64_t id; /* 0 until somebody asks */
        };
        struct { /* pending */
            struct stream *freed_on;
            uint64_t stamp;
        };
        struct block *prev; /* free */
    };
    uint8_t state;
    uint8_t reuse;               /* enum reuse_kind: how this memory last became available */
    struct block *below, *above; /* its neighbours in the segment */
};

struct heap {
    uint32_t rows_in_use;
    uint32_t classes_in_use[HEAP_ROWS];
    struct block *lists[HEAP_ROWS * HEAP_ROW];
};

/* Records of blocks that are not in use, linked by `next`. */
struct spares {
    struct block *first;
};

static inline struct block *spares_take(struct spares *spares)
{
    struct block *block = spares->first;

    spares->first = block->next;
    return block;
}

static inline void spares_put(struct spares *spares, struct block *block)
{
    block->next = spares->first;
    spares->first = block;
}

/* Removes and returns a free block of at least this size, or null. */
struct block *heap_take(struct heap *heap, uint64_t size);

/* Cuts a block that is not in the heap down to size, and frees the rest. Needs one spare. */
void heap_split(struct heap *heap, struct block *block, uint64_t size, struct spares *spares);

/* Frees a block. If it then covers its whole segment it is left out, and the result is true. */
bool heap_put(struct heap *heap, struct block *block, struct spares *spares);

#endif
