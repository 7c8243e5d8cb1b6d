#include "pool/cache.h"

#include "pool/arena.h"

#define CLASSES 256

/* How far into a list a request looks. Only the classes of very large blocks mix capacities. */
#define CANDIDATES 8

struct class
{
    _Alignas(CACHE_LINE) struct lock lock;
    struct whole *blocks; /* newest first */
    _Atomic uint64_t bytes;
    _Atomic uint64_t oldest_stamp;
};

struct cache {
    struct class classes[CLASSES];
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

static void note_change(struct class *class, uint64_t bytes)
{
    BUMP(class->bytes, bytes);
    if (class->blocks)
        POKE(class->oldest_stamp, class->blocks->prev->stamp);
}

/* Ends the hold on the class. */
static struct whole *claim(struct class *class, struct whole *block)
{
    if (block) {
        DL_DELETE(class->blocks, block);
        note_change(class, -block->capacity);
        POKE(block->state, WHOLE_CLAIMED);
    }
    lock_release(&class->lock);
    if (block)
        card_unlease(block->context->card, block->capacity);
    return block;
}

static struct whole *first_fit(const struct class *class, uint64_t least, uint64_t most,
                               bool *held_back)
{
    if (!class->blocks)
        return NULL;

    /* Where other contexts hold blocks back, the oldest are ready first. */
    bool from_oldest = !context_is_alone();
    struct whole *block = from_oldest ? class->blocks->prev : class->blocks;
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
        struct class *class = &cache->classes[index];

        if (!PEEK(class->bytes))
            continue;
        lock_acquire(&class->lock);

        struct whole *block = claim(class, first_fit(class, least, most, held_back));
        if (block)
            return block;
    }
    return NULL;
}

bool cache_put(struct cache *cache, struct whole *block)
{
    struct class *class = &cache->classes[class_of(block->capacity)];
    int state = WHOLE_CLAIMED;

    block->idle_since = PEEK(coarse_now);
    lock_acquire(&class->lock);
    bool cached = atomic_compare_exchange_strong(&block->state, &state, WHOLE_CACHED);
    if (cached) {
        DL_PREPEND(class->blocks, block);
        note_change(class, block->capacity);
    }
    lock_release(&class->lock);
    return cached;
}

static struct class *class_with_oldest(struct cache *cache, uint64_t most)
{
    struct class *oldest = NULL;

    for (struct class *class = cache->classes; class <= &cache->classes[class_of(most)]; class ++)
        if (PEEK(class->bytes) &&
            (!oldest || PEEK(class->oldest_stamp) < PEEK(oldest->oldest_stamp)))
            oldest = class;
    return oldest;
}

struct whole *cache_take_oldest(struct cache *cache, uint64_t most, uint64_t before)
{
    for (struct class *class; (class = class_with_oldest(cache, most));) {
        lock_acquire(&class->lock);
        if (class->blocks) {
            struct whole *block = class->blocks->prev;

            return claim(class,
                         block->idle_since < before && cache_block_is_ready(block) ? block : NULL);
        }
        lock_release(&class->lock);
    }
    return NULL;
}

/* Takes every lock, since a put may be half done in a class that still looks empty. */
struct whole *cache_take_any(struct cache *cache)
{
    for (struct class *class = cache->classes; class < cache->classes + CLASSES; class ++) {
        lock_acquire(&class->lock);

        struct whole *block = claim(class, class->blocks);
        if (block)
            return block;
    }
    return NULL;
}

uint64_t cache_bytes_above(const struct cache *cache, uint64_t size)
{
    uint64_t bytes = 0;

    for (unsigned index = class_of(size) + 1; index < CLASSES; index++)
        bytes += PEEK(cache->classes[index].bytes);
    return bytes;
}
