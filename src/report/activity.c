#include "report/activity.h"

#include "base/lock.h"

#include <stdlib.h>
#include <string.h>

const struct section_words section_words[SECTION_COUNT] = {
    [SECTION_KERNELS] = {"kernels", "kernel", "gpu", "(other kernels)"},
    [SECTION_COPIES] = {"copies", "copy", "gpu", "(other copies)"},
    [SECTION_RANGES] = {"ranges", "range", "time", "(other ranges)"},
};

#define COVERAGE_WORDS(id, key, caveat) {key, caveat},
static const struct {
    const char *key;
    const char *caveat;
} coverages[COVERAGE_COUNT] = {COVERAGES(COVERAGE_WORDS)};

const char *coverage_key(enum coverage coverage)
{
    return coverages[coverage].key;
}

const char *coverage_caveat(enum coverage coverage)
{
    return coverages[coverage].caveat;
}

bool coverage_is_whole(enum coverage coverage)
{
    return coverage == COVERAGE_FULL || coverage == COVERAGE_CUT_SHORT;
}

uint64_t activity_total_ns(const struct report_section *rows)
{
    uint64_t ns = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (__builtin_add_overflow(ns, rows->rows[i].time_ns, &ns))
            return UINT64_MAX;
    return ns;
}

bool activity_has_overflowed(const struct report_section *rows, enum section section)
{
    for (size_t i = 0; i < rows->count; i++)
        if (strcmp(rows->rows[i].row->name, section_words[section].other) == 0)
            return true;
    return false;
}

struct inner_call *activity_inner_call(struct activity_row *row, const char *name)
{
    _Atomic(struct inner_call *) *link = &row->calls;
    struct inner_call *next;
    while ((next = atomic_load(link)) && strcmp(next->name, name) < 0)
        link = &next->next;
    if (next && strcmp(next->name, name) == 0)
        return next;

    size_t size = strlen(name) + 1;
    struct inner_call *call = calloc(1, sizeof *call + size);
    if (!call)
        return NULL;
    memcpy(call->name, name, size);
    POKE(call->next, next);
    atomic_store(link, call);
    return call;
}

static bool comes_before(const struct ranked_row *a, const struct ranked_row *b)
{
    if (a->time_ns != b->time_ns)
        return a->time_ns > b->time_ns;
    if (a->launch_ns != b->launch_ns)
        return a->launch_ns > b->launch_ns;
    return strcmp(a->row->name, b->row->name) < 0;
}

/* Shell's sort, because qsort() may allocate. */
static void sort(struct ranked_row *rows, size_t count)
{
    for (size_t gap = count; gap > 1;) {
        gap = gap / 3 + 1;
        for (size_t i = gap; i < count; i++) {
            struct ranked_row moved = rows[i];
            size_t at = i;
            for (; at >= gap && comes_before(&moved, &rows[at - gap]); at -= gap)
                rows[at] = rows[at - gap];
            rows[at] = moved;
        }
    }
}

size_t activity_rank(struct ranked_row *rows, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct activity_row *row = rows[i].row;
        if (PEEK(row->time.count) > 0 || PEEK(row->launch.count) > 0)
            rows[kept++] =
                (struct ranked_row){row, PEEK(row->time.total_ns), PEEK(row->launch.total_ns)};
    }
    sort(rows, kept);
    return kept;
}
