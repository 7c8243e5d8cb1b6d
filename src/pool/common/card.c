#include "pool/common/card.h"

#include "base/settings.h"

struct card *card_create(CUdevice ordinal)
{
    size_t total;
    CUmemoryPool pool;

    if (device.total_memory(&total, ordinal) != CUDA_SUCCESS)
        return NULL;

    struct card *card = calloc(1, sizeof *card);
    if (card) {
        card->ordinal = ordinal;
        card->frees_in_order = device.default_pool(&pool, ordinal) != CUDA_ERROR_NOT_SUPPORTED;
        card->total_bytes = total;
        card->idle_limit = settings_pool_limit(total);
    }
    return card;
}

bool card_lease(struct card *card, uint64_t bytes)
{
    uint64_t leased = PEEK(card->idle_leased);

    while (leased + bytes <= card->idle_limit)
        if (atomic_compare_exchange_weak(&card->idle_leased, &leased, leased + bytes))
            return true;
    return false;
}
