/* The race detector. A block's history is a tree of disjoint stretches, each with its last owner
 * and that owner's accesses. A new owner must come after all of them. */
#include "driver.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>

struct stretch {
    struct range range;
    uint64_t owner;
    struct clock accesses;
    struct stretch *next;
};

/* Ranges that overlap are equal, so a search finds any one that overlaps its key. */
int range_compare(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start + a->size <= b->start)
        return -1;
    return b->start + b->size <= a->start;
}

static void stretch_destroy(void *node)
{
    struct stretch *stretch = node;
    clock_clear(&stretch->accesses);
    free(stretch);
}

static struct stretch *stretch_at(struct block *block, struct range range)
{
    struct stretch **found = tfind(&range, &block->history, range_compare);
    return found ? *found : NULL;
}

static struct stretch *stretch_insert(struct block *block, struct range range, uint64_t owner)
{
    struct stretch *stretch = zeroed(sizeof *stretch);
    stretch->range = range;
    stretch->owner = owner;
    if (!tsearch(stretch, &block->history, range_compare))
        die("the host has no memory for an access");
    return stretch;
}

static void split_at(struct block *block, uint64_t address)
{
    struct stretch *left = stretch_at(block, (struct range){address, 1});
    if (!left || left->range.start == address)
        return;
    struct range rest = {address, left->range.start + left->range.size - address};
    left->range.size -= rest.size;
    clock_join(&stretch_insert(block, rest, left->owner)->accesses, &left->accesses);
}

/* Removes a range's stretches from the tree and returns them as a list. */
static struct stretch *cut_out(struct block *block, struct range range)
{
    struct stretch *list = NULL, *stretch;
    split_at(block, range.start);
    split_at(block, range.start + range.size);
    while ((stretch = stretch_at(block, range))) {
        tdelete(stretch, &block->history, range_compare);
        LL_PREPEND(list, stretch);
    }
    return list;
}

static const char *describe(uint64_t owner, char text[static 32])
{
    if (owner == OWNER_READER)
        return "a read";
    if (owner == OWNER_WRITER)
        return "a write or free";
    if (owner == OWNER_ALLOCATOR)
        return "its allocation";
    snprintf(text, 32, "owner %" PRIu64, owner);
    return text;
}

/* With no stream, the host is the new owner. */
static void require_order(const struct stretch *old, uint64_t owner, CUstream stream)
{
    static const struct clock nothing;
    char texts[2][32];
    const struct mark *mark =
        clock_first_unordered(&old->accesses, stream ? &stream->clock : &nothing);
    if (mark)
        die("race on %" PRIu64 " bytes at %#" PRIx64 ": %s on stream %" PRIu64
            " is not ordered after %s on stream %" PRIu64,
            old->range.size, old->range.start, describe(owner, texts[0]),
            stream ? stream->line->id : 0, describe(old->owner, texts[1]), mark->line->id);
}

static bool is_same_owner(const struct stretch *old, uint64_t owner)
{
    return old->owner == owner && owner != OWNER_WRITER;
}

static void add_access(struct stretch *stretch, CUstream stream)
{
    clock_add(&stretch->accesses, stream->line, stream->line->submitted + 1);
}

/* An owner may use many streams at once, so its earlier accesses still count. */
static void carry_over(struct block *block, const struct stretch *old)
{
    split_at(block, old->range.start);
    split_at(block, old->range.start + old->range.size);
    clock_join(&stretch_at(block, old->range)->accesses, &old->accesses);
}

/* Notes that the stream's next work touches the span. */
void history_touch(const struct span *span, CUstream stream)
{
    struct block *block = span->block;
    if (!block || block->kind >= BLOCK_PINNED || !span->range.size)
        return;
    if (!block->live)
        die("a graph touches %#" PRIx64 ", which was freed", span->range.start);

    struct stretch *earlier = cut_out(block, span->range), *old, *following;
    add_access(stretch_insert(block, span->range, span->owner), stream);
    LL_FOREACH_SAFE(earlier, old, following) {
        if (!is_same_owner(old, span->owner))
            require_order(old, span->owner, stream);
        else if (clock_first_unordered(&old->accesses, &stream->clock))
            carry_over(block, old);
        stretch_destroy(old);
    }
}

/* For a free that does not wait: the host must know that nothing is using the block. */
void history_check_finished(struct block *block)
{
    struct stretch *earlier = cut_out(block, block->range), *old, *following;
    LL_FOREACH_SAFE(earlier, old, following) {
        if (old->owner != OWNER_ALLOCATOR)
            require_order(old, OWNER_WRITER, NULL);
        stretch_destroy(old);
    }
}

void history_clear(struct block *block)
{
    tdestroy(block->history, stretch_destroy);
    block->history = NULL;
}
