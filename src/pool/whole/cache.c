#include "pool/whole/cache.h"

#define CLASSES 256

/* How far into a list a request looks. Only the classes of very large blocks mix capacities. */
#define CANDIDATES 8

struct bin {
    _Alignas(CACHE_LINE) struct lock lock;
    struct whole *blocks; /* newest first */
    _Atomic uint64_t bytes;
    _Atomic uint64_t oldest_stamp;
};

struct cache {
    struct bin bins[CLASSES];
};

static unsigned class_of(uint64_t capacity)
{
    return size_class(smaller(capacity, LARGEST_REQUEST), CACHE_CLASS_BITS);
}

struct cache *cache_create(void)
{
    struct cache *cache = aligned_alloc(CACHE_LINE, sizeof *cache);

    return cache ? memset(cache, 0, sizeof *cache) : NULL;
}

static void note_change(struct bin *bin, uint64_t bytes)
{
    BUMP(bin->bytes, bytes);
    if (bin->blocks)
        POKE(bin->oldest_stamp, bin->blocks->prev->stamp);
}

/* Ends the hold on the class. */
static struct whole *claim(struct bin *bin, struct whole *block)
{
    if (block) {
        DL_DELETE(bin->blocks, block);
        note_change(bin, -block->capacity);
        POKE(block->state, WHOLE_CLAIMED);
    }
    lock_release(&bin->lock);
    if (block)
        card_unlease(block->context->card, block->capacity);
    return block;
}

static struct whole *first_fit(const struct bin *bin, uint64_t least, uint64_t most,
                               bool *held_back)
{
    if (!bin->blocks)
        return NULL;

    /* Where other contexts hold blocks back, the oldest are ready first. */
    bool from_oldest = !context_is_alone();
    struct whole *block = from_oldest ? bin->blocks->prev : bin->blocks;
    for (int i = 0; block && i < CANDIDATES; i++) {
        if (block->capacity >= least && block->capacity <= most) {
            if (cache_block_is_ready(block))
                return block;
            *held_back = true;
        }
        block = from_oldest ? block->prev : block->next;
    }
    return NULL;
}

struct whole *cache_take(struct cache *cache, uint64_t least, uint64_t most, bool *held_back)
{
    for (unsigned index = class_of(least), last = class_of(most); index <= last; index++) {
        struct bin *bin = &cache->bins[index];

        if (!PEEK(bin->bytes))
            continue;
        lock_acquire(&bin->lock);

        struct whole *block = claim(bin, first_fit(bin, least, most, held_back));
        if (block)
            return block;
    }
    return NULL;
}

bool cache_put(struct cache *cache, struct whole *block)
{
    struct bin *bin = &cache->bins[class_of(block->capacity)];
    int state = WHOLE_CLAIMED;

    block->idle_since = PEEK(coarse_now);
    lock_acquire(&bin->lock);
    bool cached = atomic_compare_exchange_strong(&block->state, &state, WHOLE_CACHED);
    if (cached) {
        DL_PREPEND(bin->blocks, block);
        note_change(bin, block->capacity);
    }
    lock_release(&bin->lock);
    return cached;
}

static struct bin *bin_with_oldest(struct cache *cache, uint64_t most)
{
    struct bin *oldest = NULL;

    for (struct bin *bin = cache->bins; bin <= &cache->bins[class_of(most)]; bin++)
        if (PEEK(bin->bytes) && (!oldest || PEEK(bin->oldest_stamp) < PEEK(oldest->oldest_stamp)))
            oldest = bin;
    return oldest;
}

struct whole *cache_take_oldest(struct cache *cache, uint64_t most, uint64_t before)
{
    for (struct bin *bin; (bin = bin_with_oldest(cache, most));) {
        lock_acquire(&bin->lock);
        if (bin->blocks) {
            struct whole *block = bin->blocks->prev;

            return claim(bin,
                         block->idle_since < before && cache_block_is_ready(block) ? block : NULL);
        }
        lock_release(&bin->lock);
    }
    return NULL;
}

/* Takes every lock, since a put may be half done in a class that still looks empty. */
struct whole *cache_take_any(struct cache *cache)
{
    for (struct bin *bin = cache->bins; bin < cache->bins + CLASSES; bin++) {
        lock_acquire(&bin->lock);

        struct whole *block = claim(bin, bin->blocks);
        if (block)
            return block;
    }
    return NULL;
}

uint64_t cache_bytes_above(const struct cache *cache, uint64_t size)
{
    uint64_t bytes = 0;

    for (unsigned index = class_of(size) + 1; index < CLASSES; index++)
        bytes += PEEK(cache->bins[index].bytes);
    return bytes;
}
