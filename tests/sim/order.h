/* What comes before what.
 *
 * A timeline numbers one stream's work with ticks, and outlives the stream while anything refers to
 * it. Always seen <= done <= submitted.
 * A clock is a set of marks, each "this timeline up to this tick", sorted by timeline. It is
 * transitively closed, and drops the marks that the host has seen, so it stays short. */
#ifndef GPUSHIM_TESTS_SIM_ORDER_H
#define GPUSHIM_TESTS_SIM_ORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mark {
    struct timeline *line;
    uint64_t tick;
};

struct clock {
    struct mark *marks;
    unsigned count, capacity;
};

struct timeline {
    uint64_t id;
    uint64_t submitted;
    uint64_t done;
    uint64_t seen; /* the host knows that this much is done */
    size_t references;
};

struct timeline *timeline_create(void);
void timeline_drop(struct timeline *line);

void clock_add(struct clock *clock, struct timeline *line, uint64_t tick);
void clock_join(struct clock *clock, const struct clock *other);
void clock_clear(struct clock *clock);
/* The first of the marks in `earlier` that work ordered after `later` could overtake, or NULL. */
const struct mark *clock_first_unordered(const struct clock *earlier, const struct clock *later);
bool clock_is_done(const struct clock *clock);
void clock_show_to_host(const struct clock *clock);

#endif
