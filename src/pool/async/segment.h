/* Segments: their kinds, and how large to make them. */
#ifndef GPUSHIM_POOL_ASYNC_SEGMENT_H
#define GPUSHIM_POOL_ASYNC_SEGMENT_H

#include "pool/common/state.h"

/* Sizes are kept apart, so that a small block cannot pin a large segment. */
enum segment_kind {
    SEGMENT_SMALL,
    SEGMENT_MEDIUM,
    SEGMENT_SINGLE, /* holds one block, and is never split */
    SEGMENT_KINDS,
};

#define LARGEST_SMALL (1 * MIB)
#define LARGEST_MEDIUM (32 * MIB)

struct segment {
    CUdeviceptr base;
    uint64_t size;
    enum segment_kind kind;
    unsigned blocks;     /* that are not free */
    uint64_t stamp;      /* when empty: the arena's stream may use it until this has passed */
    uint64_t idle_since; /* when empty */
    uint8_t reuse;       /* when empty: enum reuse_kind */
    struct segment *prev, *next;
};

static inline enum segment_kind segment_kind_for(uint64_t size)
{
    if (size <= LARGEST_SMALL)
        return SEGMENT_SMALL;
    return size <= LARGEST_MEDIUM ? SEGMENT_MEDIUM : SEGMENT_SINGLE;
}

/* An arena's need for a segment. */
struct growth {
    uint64_t size;
    bool repeated; /* its last growth was for a block of this size too */
    uint64_t held; /* in its segments of this kind */
    uint64_t live;
    uint64_t idle_limit;
};

uint64_t segment_size_for(const struct growth *growth);

/* Whether an empty segment of the right kind is a good home for a block. */
bool segment_suits(const struct segment *segment, uint64_t size);

#endif
