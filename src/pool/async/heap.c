#include "pool/async/heap.h"

static void list_insert(struct heap *heap, struct block *block)
{
    unsigned index = size_class(block->size, HEAP_CLASS_BITS);

    block->state = BLOCK_FREE;
    block->prev = NULL;
    block->next = heap->lists[index];
    if (block->next)
        block->next->prev = block;
    heap->lists[index] = block;
    heap->classes_in_use[index / HEAP_ROW] |= 1U << (index % HEAP_ROW);
    heap->rows_in_use |= 1U << (index / HEAP_ROW);
}

static void list_remove(struct heap *heap, struct block *block)
{
    if (block->next)
        block->next->prev = block->prev;
    if (block->prev) {
        block->prev->next = block->next;
        return;
    }

    unsigned index = size_class(block->size, HEAP_CLASS_BITS);
    heap->lists[index] = block->next;
    if (block->next)
        return;
    heap->classes_in_use[index / HEAP_ROW] &= ~(1U << (index % HEAP_ROW));
    if (!heap->classes_in_use[index / HEAP_ROW])
        heap->rows_in_use &= ~(1U << (index / HEAP_ROW));
}

static struct block *first_above(const struct heap *heap, unsigned index)
{
    unsigned row = index / HEAP_ROW;
    uint32_t classes = heap->classes_in_use[row] & (~1U << (index % HEAP_ROW));

    if (!classes) {
        uint32_t rows = heap->rows_in_use & (~1U << row);

        if (!rows)
            return NULL;
        row = (unsigned)__builtin_ctz(rows);
        classes = heap->classes_in_use[row];
    }
    return heap->lists[row * HEAP_ROW + (unsigned)__builtin_ctz(classes)];
}

struct block *heap_take(struct heap *heap, uint64_t size)
{
    unsigned index = size_class(size, HEAP_CLASS_BITS);
    struct block *block = heap->lists[index];

    if (!block || block->size < size)
        block = first_above(heap, index);
    if (block)
        list_remove(heap, block);
    return block;
}

void heap_split(struct heap *heap, struct block *block, uint64_t size, struct spares *spares)
{
    if (block->size == size)
        return;

    struct block *rest = spares_take(spares);
    rest->address = block->address + size;
    rest->size = block->size - size;
    rest->segment = block->segment;
    rest->reuse = block->reuse;
    rest->below = block;
    rest->above = block->above;
    if (rest->above)
        rest->above->below = rest;
    block->above = rest;
    block->size = size;
    list_insert(heap, rest);
}

static bool absorb(struct heap *heap, struct block *block, struct block *neighbour)
{
    if (!neighbour || neighbour->state != BLOCK_FREE)
        return false;
    list_remove(heap, neighbour);
    block->size += neighbour->size;
    return true;
}

bool heap_put(struct heap *heap, struct block *block, struct spares *spares)
{
    struct block *below = block->below;
    struct block *above = block->above;

    if (absorb(heap, block, below)) {
        block->address = below->address;
        block->below = below->below;
        if (block->below)
            block->below->above = block;
        spares_put(spares, below);
    }
    if (absorb(heap, block, above)) {
        block->above = above->above;
        if (block->above)
            block->above->below = block;
        spares_put(spares, above);
    }
    if (!block->below && !block->above)
        return true;
    list_insert(heap, block);
    return false;
}
