/* The order in which a trial runs its modes.
 *
 * A run can be slower for what ran just before it, or for coming late in its round. So each round
 * is arranged to even out how often each mode has followed each mode, itself included, and after
 * that how often it has had each place. The same calls always give the same order.
 */
#ifndef GPUSHIM_CLI_ORDER_H
#define GPUSHIM_CLI_ORDER_H

#include <stddef.h>

#define MOST_MODES 12

/* What has run so far. All zeros is the start, just after a run of mode 0. */
struct order {
    size_t last;
    unsigned followed[MOST_MODES][MOST_MODES]; /* by the earlier mode, then the later */
    unsigned placed[MOST_MODES][MOST_MODES];   /* by place in the round, then mode */
};

/* Puts `modes` in the order of the next round, and notes that round as run. */
void order_next_round(struct order *order, size_t *modes, size_t count);

#endif
