#include "cli/run/order.h"

#include <stdint.h>
#include <string.h>

/* More than the places of any round can add up to, so that they only break ties. */
#define FOLLOWING_WEIGHT (UINT64_C(1) << 32)

struct search {
    const struct order *order;
    size_t count;
    size_t tried[MOST_MODES];
    size_t *best;
    uint64_t least_cost;
};

static void swap(size_t *a, size_t *b)
{
    size_t kept = *a;
    *a = *b;
    *b = kept;
}

/* Tries each arrangement of the modes from `place` on. A round costs what it would repeat. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than there are modes */
static void arrange(struct search *search, size_t place, size_t before, uint64_t cost)
{
    if (cost >= search->least_cost)
        return;
    if (place == search->count) {
        search->least_cost = cost;
        memcpy(search->best, search->tried, search->count * sizeof *search->best);
        return;
    }
    for (size_t i = place; i < search->count; i++) {
        size_t mode = search->tried[i];
        uint64_t step = FOLLOWING_WEIGHT * search->order->followed[before][mode] +
                        search->order->placed[place][mode];
        swap(&search->tried[place], &search->tried[i]);
        arrange(search, place + 1, mode, cost + step);
        swap(&search->tried[place], &search->tried[i]);
    }
}

void order_next_round(struct order *order, size_t *modes, size_t count)
{
    struct search search = {order, count, .best = modes, .least_cost = UINT64_MAX};
    memcpy(search.tried, modes, count * sizeof *modes);
    arrange(&search, 0, order->last, 0);
    for (size_t place = 0; place < count; place++) {
        order->followed[order->last][modes[place]]++;
        order->placed[place][modes[place]]++;
        order->last = modes[place];
    }
}
