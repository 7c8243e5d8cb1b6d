#include "pool/async/arena.h"

#include "pool/async/source.h"
#include "pool/order/stream.h"

#define FIRST_TABLE_BITS 7
#define RECORDS_PER_SLAB 64

POOL_STATE static _Atomic(struct arena *) arenas;

struct arena *arena_first(void)
{
    return atomic_load(&arenas);
}

static size_t table_size(const struct arena *arena)
{
    return arena->table ? 1ULL << (64 - arena->table_shift) : 0;
}

static void table_insert(struct arena *arena, struct block *block)
{
    struct block **chain = arena_chain(arena, block->address);

    block->next = *chain;
    *chain = block;
}

static void table_remove(struct arena *arena, const struct block *block)
{
    struct block **link = arena_chain(arena, block->address);

    while (*link != block)
        link = &(*link)->next;
    *link = block->next;
}

static bool table_resize(struct arena *arena, unsigned bits)
{
    struct block **table = calloc(1ULL << bits, sizeof(struct block *));
    struct block **old = arena->table;
    size_t old_size = table_size(arena);

    if (!table)
        return false;
    arena->table = table;
    arena->table_shift = 64 - bits;
    for (size_t i = 0; i < old_size; i++) {
        for (struct block *block = old[i], *next; block; block = next) {
            next = block->next;
            table_insert(arena, block);
        }
    }
    free(old);
    return true;
}

struct arena *arena_create(struct stream *stream, struct source *source)
{
    struct arena *arena = aligned_alloc(CACHE_LINE, sizeof *arena);

    if (!arena)
        return NULL;
    memset(arena, 0, sizeof *arena);
    if (!table_resize(arena, FIRST_TABLE_BITS)) {
        free(arena);
        return NULL;
    }
    arena->stream = stream;
    arena->source = source;
    usage_register(&arena->usage, &source->ledger);
    arena->next = arena_first();
    while (!atomic_compare_exchange_weak(&arenas, &arena->next, arena))
        continue;
    return arena;
}

/* One record for a whole segment, and one for what is left of it. */
static bool is_stocked(const struct arena *arena)
{
    return arena->spares.first && arena->spares.first->next;
}

bool arena_stock(struct arena *arena)
{
    if (is_stocked(arena))
        return true;

    struct block *slab = aligned_alloc(CACHE_LINE, RECORDS_PER_SLAB * sizeof *slab);
    if (!slab)
        return false;
    for (size_t i = RECORDS_PER_SLAB; i-- > 0;)
        spares_put(&arena->spares, &slab[i]);
    arena->records += RECORDS_PER_SLAB;

    /* If this fails the chains get longer, and nothing worse. */
    if (2 * arena->records > table_size(arena))
        table_resize(arena, 64 - arena->table_shift + 1);
    return true;
}

static void empty_insert(struct arena *arena, struct segment *segment)
{
    segment->idle_since = PEEK(coarse_now);
    DL_PREPEND(arena->empty[segment->kind], segment);
    BUMP(arena->idle, segment->size);
}

static void empty_remove(struct arena *arena, struct segment *segment)
{
    DL_DELETE(arena->empty[segment->kind], segment);
    BUMP(arena->idle, -segment->size);
}

void arena_add_segment(struct arena *arena, struct segment *segment)
{
    BUMP(arena->held[segment->kind], segment->size);
    POKE(arena->last_stamp, larger(PEEK(arena->last_stamp), segment->stamp));
    empty_insert(arena, segment);
}

void arena_remove_segment(struct arena *arena, struct segment *segment)
{
    BUMP(arena->held[segment->kind], -segment->size);
    empty_remove(arena, segment);
}

static void merge(struct arena *arena, struct block *block)
{
    struct segment *segment = block->segment;
    bool single = segment->kind == SEGMENT_SINGLE;

    segment->blocks--;
    if (!single && !heap_put(&arena->heaps[segment->kind], block, &arena->spares))
        return;

    segment->stamp = PEEK(arena->last_stamp);
    segment->reuse = block->reuse;
    empty_insert(arena, segment);
    spares_put(&arena->spares, block);
}

static void merge_recent(struct arena *arena)
{
    struct block *block = PEEK(arena->recent);

    if (!block)
        return;
    POKE(arena->recent, NULL);
    table_remove(arena, block);
    merge(arena, block);
}

/* An empty segment is broken into only when no other has room, so that it can still go back. */
static struct block *open_segment(struct arena *arena, enum segment_kind kind, uint64_t size)
{
    struct segment *segment = arena->empty[kind];

    while (segment && !segment_suits(segment, size))
        segment = segment->next;
    if (!segment)
        return NULL;
    empty_remove(arena, segment);

    struct block *block = spares_take(&arena->spares);
    *block = (struct block){
        .address = segment->base,
        .size = kind == SEGMENT_SINGLE ? size : segment->size,
        .segment = segment,
        .reuse = segment->reuse,
    };
    return block;
}

static struct block *carve(struct arena *arena, enum segment_kind kind, uint64_t size)
{
    struct heap *heap = kind == SEGMENT_SINGLE ? NULL : &arena->heaps[kind];
    struct block *block = heap ? heap_take(heap, size) : NULL;

    if (!block)
        block = open_segment(arena, kind, size);
    if (!block)
        return NULL;
    if (heap)
        heap_split(heap, block, size, &arena->spares);
    block->segment->blocks++;
    table_insert(arena, block);
    return block;
}

struct block *arena_take(struct arena *arena, uint64_t requested)
{
    uint64_t size = round_up(requested, GRAIN);
    struct block *block = PEEK(arena->recent);

    if (block && block->size == size) {
        POKE(arena->recent, NULL);
    } else {
        merge_recent(arena);
        block = is_stocked(arena) ? carve(arena, segment_kind_for(size), size) : NULL;
    }
    if (block)
        usage_check_peak(&arena->usage, arena_make_live(arena, block, requested));
    return block;
}

struct block *arena_take_anywhere(struct arena *arena, uint64_t requested)
{
    uint64_t size = round_up(requested, GRAIN);
    struct block *block = arena_take(arena, requested);

    if (block || size > HEAP_LARGEST_SEGMENT || !is_stocked(arena))
        return block;
    for (int kind = 0; kind < SEGMENT_SINGLE && !block; kind++)
        block = carve(arena, kind, size);
    if (block)
        usage_check_peak(&arena->usage, arena_make_live(arena, block, requested));
    return block;
}

void arena_put(struct arena *arena, struct block *block)
{
    merge_recent(arena);

    bool keep = arena_can_keep(arena, block);
    arena_keep(arena, block);
    if (!keep)
        merge_recent(arena);
}

static void end_life(struct arena *arena, struct block *block)
{
    merge_recent(arena);
    BUMP(arena->usage.live, -block->requested);
    table_remove(arena, block);
    block->reuse = REUSE_AFTER_WAIT;
}

void arena_put_finished(struct arena *arena, struct block *block)
{
    end_life(arena, block);
    merge(arena, block);
}

static struct queue *queue_for(struct arena *arena, const struct stream *stream)
{
    struct queue *spare = &arena->pending[(scatter((uintptr_t)stream) >> 32) % PENDING_QUEUES];

    for (struct queue *queue = arena->pending; queue < arena->pending + PENDING_QUEUES; queue++) {
        if (!queue->oldest)
            spare = queue;
        else if (queue->newest->freed_on == stream)
            return queue;
    }
    return spare;
}

void arena_put_pending(struct arena *arena, struct block *block, struct stream *stream,
                       uint64_t stamp)
{
    end_life(arena, block);
    block->state = BLOCK_PENDING;
    block->freed_on = stream;
    block->stamp = stamp;
    block->next = NULL;

    struct queue *queue = queue_for(arena, stream);
    queue->shared = queue->oldest && (queue->shared || queue->newest->freed_on != stream);
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = block;
    queue->newest = block;
    BUMP(arena->pending_bytes, block->size);
}

void arena_collect(struct arena *arena)
{
    merge_recent(arena);
    for (struct queue *queue = arena->pending; queue < arena->pending + PENDING_QUEUES; queue++) {
        for (struct block *block;
             (block = queue->oldest) && stream_passed(block->freed_on, block->stamp);) {
            queue->oldest = block->next;
            BUMP(arena->pending_bytes, -block->size);
            merge(arena, block);
        }
    }
}

static void rotate(struct queue *queue)
{
    struct block *last = queue->oldest;

    while (last->next && last->next->freed_on == last->freed_on)
        last = last->next;
    queue->shared = last->next != NULL;
    if (!queue->shared)
        return;
    queue->newest->next = queue->oldest;
    queue->oldest = last->next;
    queue->newest = last;
    last->next = NULL;
}

void arena_rotate_pending(struct arena *arena)
{
    for (struct queue *queue = arena->pending; queue < arena->pending + PENDING_QUEUES; queue++)
        if (queue->oldest && queue->shared)
            rotate(queue);
}

/* Tries each address below at which a block could start, unless the whole table is less work. */
struct block *arena_find_within(struct arena *arena, CUdeviceptr address)
{
    CUdeviceptr start = address - address % GRAIN;
    size_t chains = table_size(arena);

    for (size_t step = 0; step < smaller(chains, LARGEST_SMALL / GRAIN); step++) {
        struct block *block = arena_find(arena, start - step * GRAIN);

        if (block)
            return address - block->address < block->requested ? block : NULL;
    }
    for (size_t i = 0; i < chains; i++)
        for (struct block *block = arena->table[i]; block; block = block->next)
            if (block->state == BLOCK_LIVE && address - block->address < block->requested)
                return block;
    return NULL;
}
