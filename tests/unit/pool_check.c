#include "pool_check.h"

#include "pool/async/arena.h"
#include "pool/whole/cache.h"
#include "unit.h"

/* What the blocks and segments of one arena add up to. */
struct tally {
    const struct arena *arena;
    uint64_t held, live, idle, pending;
    size_t records;
    size_t reached; /* by walking through segments */
};

static void check_segment(struct tally *tally, const struct block *first)
{
    const struct segment *segment = first->segment;
    CUdeviceptr end = segment->base;
    unsigned taken = 0;

    for (const struct block *block = first; block; block = block->above) {
        assert_int_equal(block->address, end);
        assert_ptr_equal(block->segment, segment);
        assert_true(block->size > 0 && block->size % GRAIN == 0);
        if (block->above) {
            assert_ptr_equal(block->above->below, block);
            assert_false(block->state == BLOCK_FREE && block->above->state == BLOCK_FREE);
        }
        taken += block->state != BLOCK_FREE;
        end += block->size;
        tally->reached++;
    }
    if (segment->kind == SEGMENT_SINGLE)
        assert_true(!first->above && segment_suits(segment, first->size));
    else
        assert_int_equal(end, segment->base + segment->size);
    assert_true(taken > 0);
    assert_int_equal(taken, segment->blocks);
    assert_ptr_equal(segment_map_find(segment->base), tally->arena);
    assert_ptr_equal(segment_map_find(segment->base + segment->size - 1), tally->arena);
    tally->held += segment->size;
}

static void count_block(struct tally *tally, const struct block *block)
{
    tally->records++;
    if (!block->below)
        check_segment(tally, block);
}

static void check_heap(struct tally *tally, const struct heap *heap)
{
    for (unsigned row = 0; row < HEAP_ROWS; row++)
        assert_int_equal(heap->rows_in_use >> row & 1, heap->classes_in_use[row] != 0);
    for (unsigned index = 0; index < COUNT_OF(heap->lists); index++) {
        const struct block *prev = NULL;

        assert_int_equal(heap->classes_in_use[index / HEAP_ROW] >> index % HEAP_ROW & 1,
                         heap->lists[index] != NULL);
        for (const struct block *block = heap->lists[index]; block; block = block->next) {
            assert_int_equal(block->state, BLOCK_FREE);
            assert_int_equal(size_class(block->size, HEAP_CLASS_BITS), index);
            assert_ptr_equal(block->prev, prev);
            count_block(tally, block);
            prev = block;
        }
    }
}

static void check_table(struct tally *tally, const struct arena *arena)
{
    for (size_t i = 0; i < 1ULL << (64 - arena->table_shift); i++) {
        for (const struct block *block = arena->table[i]; block; block = block->next) {
            assert_ptr_equal(arena_chain(arena, block->address), &arena->table[i]);
            assert_int_equal(block->state, block == arena->recent ? BLOCK_RECENT : BLOCK_LIVE);
            assert_int_equal(round_up(block->requested, GRAIN), block->size);
            tally->live += block->state == BLOCK_LIVE ? block->requested : 0;
            count_block(tally, block);
        }
    }
}

static uint64_t check_arena(const struct arena *arena)
{
    struct tally tally = {.arena = arena};
    size_t spares = 0;

    check_table(&tally, arena);
    check_heap(&tally, &arena->heaps[SEGMENT_SMALL]);
    check_heap(&tally, &arena->heaps[SEGMENT_MEDIUM]);
    for (size_t i = 0; i < PENDING_QUEUES; i++) {
        for (const struct block *block = arena->pending[i].oldest; block; block = block->next) {
            assert_int_equal(block->state, BLOCK_PENDING);
            assert_int_equal(!block->next, arena->pending[i].newest == block);
            tally.pending += block->size;
            count_block(&tally, block);
        }
    }
    for (int kind = 0; kind < SEGMENT_KINDS; kind++) {
        for (const struct segment *segment = arena->empty[kind]; segment; segment = segment->next) {
            assert_int_equal(segment->blocks, 0);
            assert_ptr_equal(segment_map_find(segment->base), arena);
            tally.idle += segment->size;
        }
    }
    for (const struct block *block = arena->spares.first; block; block = block->next)
        spares++;

    assert_int_equal(tally.reached, tally.records);
    assert_int_equal(tally.records + spares, arena->records);
    assert_int_equal(tally.live, arena->usage.live);
    assert_int_equal(tally.idle, arena->idle);
    assert_int_equal(tally.pending, arena->pending_bytes);
    assert_int_equal(tally.held + tally.idle, arena->held[SEGMENT_SMALL] +
                                                  arena->held[SEGMENT_MEDIUM] +
                                                  arena->held[SEGMENT_SINGLE]);
    return tally.held + tally.idle;
}

void pool_check(void)
{
    const struct context *context = context_first();
    uint64_t reserved = whole_ledger.reserved;
    uint64_t leased = context ? cache_bytes_above(context->cache, 0) : 0;

    for (const struct arena *arena = arena_first(); arena; arena = arena->next) {
        reserved += check_arena(arena);
        leased += arena->lease;
    }
    assert_int_equal(reserved, total_ledger.reserved);
    if (context) {
        assert_int_equal(leased, context->card->idle_leased);
        assert_true(leased <= context->card->idle_limit);
    }
}
