#include "report/sparse.h"

#include "base/lock.h"

#include <stdlib.h>
#include <string.h>

static bool make_room(struct sparse *sparse, size_t bucket)
{
    _Atomic(struct sparse_page *) *page = &sparse->pages[bucket / SPARSE_PAGE_BUCKETS];
    if (!atomic_load(page))
        atomic_store(page, calloc(1, sizeof(struct sparse_page)));
    return atomic_load(page) != NULL;
}

static void add_to_bucket(struct sparse *sparse, size_t bucket, uint64_t count)
{
    struct sparse_page *page = PEEK(sparse->pages[bucket / SPARSE_PAGE_BUCKETS]);
    BUMP(page->buckets[bucket % SPARSE_PAGE_BUCKETS], count);
}

unsigned __int128 sparse_squares(const struct sparse *sparse)
{
    return (unsigned __int128)PEEK(sparse->squares_high) << 64 | PEEK(sparse->squares_low);
}

/* The count comes last: a reader that finds one also finds the extremes, and a bucket in use. */
static void add_totals(struct sparse *sparse, uint64_t count, uint64_t total_ns, uint64_t min_ns,
                       uint64_t max_ns, unsigned __int128 squares)
{
    if (PEEK(sparse->count) == 0 || min_ns < PEEK(sparse->min_ns))
        POKE(sparse->min_ns, min_ns);
    if (max_ns > PEEK(sparse->max_ns))
        POKE(sparse->max_ns, max_ns);
    BUMP(sparse->total_ns, total_ns);
    squares += sparse_squares(sparse);
    POKE(sparse->squares_low, (uint64_t)squares);
    POKE(sparse->squares_high, (uint64_t)(squares >> 64));
    atomic_store_explicit(&sparse->count, PEEK(sparse->count) + count, memory_order_release);
}

bool sparse_record(struct sparse *sparse, uint64_t ns)
{
    if (!make_room(sparse, histogram_bucket(ns)))
        return false;
    add_to_bucket(sparse, histogram_bucket(ns), 1);
    add_totals(sparse, 1, ns, ns, ns, (unsigned __int128)ns * ns);
    return true;
}

bool sparse_add(struct sparse *sparse, const struct histogram *part)
{
    if (part->count == 0)
        return true;
    size_t first = histogram_bucket(part->min_ns), last = histogram_bucket(part->max_ns);
    for (size_t i = first; i <= last; i++)
        if (part->buckets[i] > 0 && !make_room(sparse, i))
            return false;
    for (size_t i = first; i <= last; i++)
        if (part->buckets[i] > 0)
            add_to_bucket(sparse, i, part->buckets[i]);
    add_totals(sparse, part->count, part->total_ns, part->min_ns, part->max_ns, part->squares);
    return true;
}

const struct histogram *sparse_expand(const struct sparse *sparse, struct histogram *into)
{
    for (size_t i = histogram_bucket(into->min_ns); i <= histogram_bucket(into->max_ns); i++)
        into->buckets[i] = 0;
    memset(into, 0, offsetof(struct histogram, buckets));
    if (atomic_load(&sparse->count) == 0)
        return into;
    into->min_ns = PEEK(sparse->min_ns);
    into->max_ns = PEEK(sparse->max_ns);
    into->total_ns = PEEK(sparse->total_ns);
    into->squares = sparse_squares(sparse);
    for (size_t i = histogram_bucket(into->min_ns); i <= histogram_bucket(into->max_ns); i++) {
        const struct sparse_page *page = atomic_load(&sparse->pages[i / SPARSE_PAGE_BUCKETS]);
        into->buckets[i] = page ? PEEK(page->buckets[i % SPARSE_PAGE_BUCKETS]) : 0;
        into->count += into->buckets[i];
    }
    return into;
}

void sparse_free(struct sparse *sparse)
{
    for (size_t i = 0; i < SPARSE_PAGES; i++)
        free(PEEK(sparse->pages[i]));
    memset(sparse, 0, sizeof *sparse);
}
