/* A device, and the limit on its idle memory, of which caches and arenas lease parts. */
#ifndef GPUSHIM_POOL_COMMON_CARD_H
#define GPUSHIM_POOL_COMMON_CARD_H

#include "pool/common/state.h"

struct card {
    CUdevice ordinal;
    bool frees_in_order; /* some cards, and vGPUs, have no stream-ordered allocator */
    uint64_t total_bytes;
    uint64_t idle_limit;
    _Atomic uint64_t idle_leased; /* the part of the limit that caches and arenas have taken */
};

/* Null on failure. */
struct card *card_create(CUdevice ordinal);

/* Takes a part of the card's idle limit, if that much is left. */
bool card_lease(struct card *card, uint64_t bytes);

static inline void card_unlease(struct card *card, uint64_t bytes)
{
    atomic_fetch_sub(&card->idle_leased, bytes);
}

#endif
