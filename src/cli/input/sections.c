#include "cli/input/sections.h"

#include <string.h>

static void free_row(struct section_row *owner)
{
    for (struct inner_call *call = owner->row.calls, *next; call; call = next) {
        next = call->next;
        free(call);
    }
    sparse_free(&owner->row.time);
    sparse_free(&owner->row.launch);
    free((char *)owner->row.name);
    free(owner);
}

void sections_free(struct sections *sections)
{
    for (int section = 0; section < SECTION_COUNT; section++) {
        RELEASE_EACH(sections->rows[section], free_row);
        free(sections->ranked[section]);
    }
    free(sections->scratch);
    *sections = (struct sections){0};
}

struct activity_row *sections_row(struct sections *sections, enum section section, const char *name)
{
    struct section_row *owner;
    HASH_FIND_STR(sections->rows[section], name, owner);
    if (owner)
        return &owner->row;
    owner = memory_zeroed(1, sizeof *owner);
    owner->row.name = string_copy(name);
    HASH_ADD_KEYPTR(hh, sections->rows[section], owner->row.name, strlen(name), owner);
    return &owner->row;
}

static bool fits(uint64_t sum, uint64_t part)
{
    return part <= INT64_MAX - sum;
}

static bool times_fit(const struct sparse *sum, uint64_t count, uint64_t total_ns,
                      unsigned __int128 squares)
{
    return fits(sum->count, count) && fits(sum->total_ns, total_ns) &&
           squares <= ~sparse_squares(sum);
}

bool sections_add_times(struct sparse *sum, const struct histogram *part)
{
    if (!times_fit(sum, part->count, part->total_ns, part->squares))
        return false;
    if (!sparse_add(sum, part))
        memory_exhausted();
    return true;
}

bool sections_add_number(_Atomic uint64_t *sum, uint64_t part)
{
    if (!fits(*sum, part))
        return false;
    *sum += part;
    return true;
}

static struct inner_call *call_of(struct activity_row *range, const char *name)
{
    struct inner_call *call = activity_inner_call(range, name);
    if (!call)
        memory_exhausted();
    return call;
}

bool sections_add_call(struct activity_row *range, const char *name, uint64_t count, uint64_t ns)
{
    struct inner_call *call = call_of(range, name);
    return sections_add_number(&call->count, count) && sections_add_number(&call->total_ns, ns);
}

static struct histogram *scratch_of(struct sections *sections)
{
    if (!sections->scratch)
        sections->scratch = memory_zeroed(ACTIVITY_SCRATCHES, sizeof *sections->scratch);
    return sections->scratch;
}

static bool row_fits(struct activity_row *sum, const struct activity_row *part)
{
    const struct sparse *time = &part->time, *launch = &part->launch;
    for (const struct inner_call *call = part->calls; call; call = call->next)
        if (!fits(call_of(sum, call->name)->count, call->count) ||
            !fits(call_of(sum, call->name)->total_ns, call->total_ns))
            return false;
    return fits(sum->bytes, part->bytes) &&
           times_fit(&sum->time, time->count, time->total_ns, sparse_squares(time)) &&
           times_fit(&sum->launch, launch->count, launch->total_ns, sparse_squares(launch));
}

/* Adds all of the row, or none of it. */
static bool add_row(struct sections *sections, struct activity_row *sum,
                    const struct activity_row *part)
{
    if (!row_fits(sum, part))
        return false;
    for (const struct inner_call *call = part->calls; call; call = call->next)
        sections_add_call(sum, call->name, call->count, call->total_ns);
    sum->bytes += part->bytes;
    sections_add_times(&sum->time, sparse_expand(&part->time, scratch_of(sections)));
    sections_add_times(&sum->launch, sparse_expand(&part->launch, scratch_of(sections)));
    return true;
}

bool sections_add(struct sections *sum, const struct sections *part)
{
    for (int section = 0; section < SECTION_COUNT; section++)
        FOR_EACH(const struct section_row, owner, part->rows[section])
            if (!add_row(sum, sections_row(sum, section, owner->row.name), &owner->row))
                return false;
    return true;
}

#define ADD_SCALAR(name)                    \
    all_fit &= fits(sum->name, part->name); \
    sum->name += part->name;

bool sections_add_gpu_time(struct gpu_time *sum, const struct gpu_time *part, bool is_first)
{
    bool all_fit = true;
    if (is_first)
        sum->coverage = part->coverage;
    else if (sum->coverage != part->coverage)
        sum->coverage = coverage_is_whole(sum->coverage) && coverage_is_whole(part->coverage)
                            ? COVERAGE_CUT_SHORT
                            : COVERAGE_MIXED;
    GPU_TIME_SCALARS(ADD_SCALAR)
    return all_fit;
}

static struct report_section rank(struct sections *sections, enum section section)
{
    size_t count = 0;
    struct ranked_row *ranked = sections->ranked[section] = memory_resize(
        sections->ranked[section], HASH_COUNT(sections->rows[section]), sizeof *ranked);
    FOR_EACH(const struct section_row, owner, sections->rows[section])
        ranked[count++].row = &owner->row;
    return (struct report_section){ranked, activity_rank(ranked, count)};
}

static void fold(struct sections *sections, enum section section, struct report_section ranked)
{
    struct activity_row *other = sections_row(sections, section, section_words[section].other);
    size_t named = 0;
    for (size_t i = 0; i < ranked.count; i++) {
        struct section_row *owner = (struct section_row *)ranked.rows[i].row;
        if (&owner->row == other || ++named <= MOST_NAMES_IN_SECTION ||
            !add_row(sections, other, &owner->row))
            continue;
        HASH_DEL(sections->rows[section], owner);
        free_row(owner);
    }
}

void sections_seal(struct sections *sections, struct report_activity *activity)
{
    activity->scratch = scratch_of(sections);
    for (int section = 0; section < SECTION_COUNT; section++) {
        activity->sections[section] = rank(sections, section);
        if (activity->sections[section].count <= MOST_NAMES_IN_SECTION)
            continue;
        fold(sections, section, activity->sections[section]);
        activity->sections[section] = rank(sections, section);
    }
}
