/*
 * A context's idle whole blocks, in size classes that each have their own lock. A cached block
 * holds its capacity of the card's idle limit. The cache makes no driver call.
 */
#ifndef GPUSHIM_POOL_WHOLE_CACHE_H
#define GPUSHIM_POOL_WHOLE_CACHE_H

#include "pool/whole/registry.h"

#define CACHE_CLASS_BITS 3

/* The driver packs blocks up to this size together, and gives each larger one whole pages. */
#define LARGEST_PACKED (1 * MIB)

static inline uint64_t cache_capacity_for(uint64_t size)
{
    if (size > LARGEST_PACKED)
        return round_up(size, PAGE);
    return size_class_ceiling(round_up(size, GRAIN), CACHE_CLASS_BITS);
}

struct cache *cache_create(void);

/* Whether no other context can still be using a freed block. */
static inline bool cache_block_is_ready(const struct whole *block)
{
    return context_is_alone() || contexts_passed(block->stamp);
}

/* Claims a ready block with a capacity in this range. *held_back: one was there but not ready. */
struct whole *cache_take(struct cache *cache, uint64_t least, uint64_t most, bool *held_back);

/* Takes a claimed block, whose lease the caller has got. False if its context has ended. */
bool cache_put(struct cache *cache, struct whole *block);

/* Claims the ready block freed longest ago, of those up to this size and idle since before then. */
struct whole *cache_take_oldest(struct cache *cache, uint64_t most, uint64_t before);

/* Claims any block, ready or not. */
struct whole *cache_take_any(struct cache *cache);

/* The capacity of the cached blocks that are larger than this. */
uint64_t cache_bytes_above(const struct cache *cache, uint64_t size);

#endif
