#include "pool/whole/registry.h"

#define SHARD_BITS 6

struct shard {
    _Alignas(CACHE_LINE) struct lock lock;
    struct whole *table;
};

POOL_STATE struct ledger whole_ledger;
POOL_STATE static struct shard shards[1U << SHARD_BITS];

static struct shard *lock_shard(CUdeviceptr address)
{
    struct shard *shard = &shards[scatter(address / GRAIN) >> (64 - SHARD_BITS)];

    lock_acquire(&shard->lock);
    return shard;
}

static unsigned hash_of(CUdeviceptr address)
{
    return (unsigned)(scatter(address / GRAIN) >> 32);
}

static struct whole *find(const struct shard *shard, CUdeviceptr address)
{
    unsigned hash = hash_of(address);
    struct whole *block;

    HASH_FIND_BYHASHVALUE(hh, shard->table, &address, sizeof address, hash, block);
    return block;
}

bool registry_add(struct whole *block)
{
    unsigned hash = hash_of(block->address);
    struct shard *shard = lock_shard(block->address);

    HASH_ADD_BYHASHVALUE(hh, shard->table, address, sizeof block->address, hash, block);
    bool added = block->hh.tbl != NULL;
    lock_release(&shard->lock);
    return added;
}

struct whole *registry_claim(CUdeviceptr address, bool *known)
{
    struct shard *shard = lock_shard(address);
    struct whole *block = find(shard, address);

    *known = block != NULL;
    if (block && atomic_load(&block->state) == WHOLE_LIVE)
        POKE(block->state, WHOLE_CLAIMED);
    else
        block = NULL;
    lock_release(&shard->lock);
    return block;
}

static void unlist(struct shard *shard, struct whole *block)
{
    if (shard->table)
        HASH_DELETE(hh, shard->table, block);
}

bool registry_remove(struct whole *block)
{
    struct shard *shard = lock_shard(block->address);
    bool listed = atomic_load(&block->state) != WHOLE_GONE;

    if (listed)
        unlist(shard, block);
    lock_release(&shard->lock);
    free(block);
    return listed;
}

bool registry_visit(CUdeviceptr address, void (*visit)(struct whole *, void *), void *argument)
{
    struct shard *shard = lock_shard(address);
    struct whole *block = find(shard, address);

    if (block)
        visit(block, argument);
    lock_release(&shard->lock);
    return block != NULL;
}

static void forget(struct shard *shard, struct whole *block, void (*end_life)(struct whole *))
{
    int state = WHOLE_CLAIMED;

    if (!atomic_compare_exchange_strong(&block->state, &state, WHOLE_GONE) && state != WHOLE_LIVE)
        return;
    unlist(shard, block);
    ledger_unreserve(&whole_ledger, block->address, block->capacity);
    if (state == WHOLE_LIVE) {
        end_life(block);
        free(block);
    }
}

void registry_forget(const struct context *context, void (*end_life)(struct whole *))
{
    for (struct shard *shard = shards; shard < shards + COUNT_OF(shards); shard++) {
        lock_acquire(&shard->lock);
        for (struct whole *block = shard->table, *next; block; block = next) {
            next = block->hh.next;
            if (block->context == context)
                forget(shard, block, end_life);
        }
        lock_release(&shard->lock);
    }
}
