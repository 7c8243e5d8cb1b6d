#include "driver.h"

struct timeline *timeline_create(void)
{
    struct timeline *line = zeroed(sizeof *line);
    line->id = next_id();
    line->references = 1;
    return line;
}

void timeline_drop(struct timeline *line)
{
    if (--line->references == 0)
        free(line);
}

/* Where the timeline's mark is, or would go. */
static unsigned position_of(const struct clock *clock, const struct timeline *line)
{
    unsigned low = 0, high = clock->count;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (clock->marks[middle].line->id < line->id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t tick_of(const struct clock *clock, const struct timeline *line)
{
    unsigned at = position_of(clock, line);
    return at < clock->count && clock->marks[at].line == line ? clock->marks[at].tick : 0;
}

static void drop_seen_marks(struct clock *clock)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < clock->count; i++) {
        struct mark mark = clock->marks[i];
        if (mark.tick > mark.line->seen)
            clock->marks[kept++] = mark;
        else
            timeline_drop(mark.line);
    }
    clock->count = kept;
}

static void make_room(struct clock *clock)
{
    if (clock->count == clock->capacity)
        drop_seen_marks(clock);
    if (clock->count < clock->capacity)
        return;
    clock->capacity = 2 * clock->count + 1;
    clock->marks = resized(clock->marks, clock->capacity * sizeof *clock->marks);
}

void clock_add(struct clock *clock, struct timeline *line, uint64_t tick)
{
    if (tick <= line->seen)
        return;
    unsigned at = position_of(clock, line);
    if (at < clock->count && clock->marks[at].line == line) {
        clock->marks[at].tick = MAX(clock->marks[at].tick, tick);
        return;
    }
    make_room(clock);
    at = position_of(clock, line);
    memmove(&clock->marks[at + 1], &clock->marks[at], (clock->count - at) * sizeof *clock->marks);
    clock->marks[at] = (struct mark){line, tick};
    clock->count++;
    line->references++;
}

void clock_join(struct clock *clock, const struct clock *other)
{
    for (unsigned i = 0; i < other->count; i++)
        clock_add(clock, other->marks[i].line, other->marks[i].tick);
}

void clock_clear(struct clock *clock)
{
    for (unsigned i = 0; i < clock->count; i++)
        timeline_drop(clock->marks[i].line);
    free(clock->marks);
    *clock = (struct clock){0};
}

const struct mark *clock_first_unordered(const struct clock *earlier, const struct clock *later)
{
    for (unsigned i = 0; i < earlier->count; i++) {
        const struct mark *mark = &earlier->marks[i];
        if (mark->tick > mark->line->seen && mark->tick > tick_of(later, mark->line))
            return mark;
    }
    return NULL;
}

bool clock_is_done(const struct clock *clock)
{
    for (unsigned i = 0; i < clock->count; i++)
        if (clock->marks[i].tick > clock->marks[i].line->done)
            return false;
    return true;
}

void clock_show_to_host(const struct clock *clock)
{
    for (unsigned i = 0; i < clock->count; i++) {
        struct timeline *line = clock->marks[i].line;
        line->seen = MAX(line->seen, clock->marks[i].tick);
    }
}
