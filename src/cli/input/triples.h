/* Nearly all of a report is its "buckets", which Jansson reads far slower than a plain loop.
 * So each such list that is spelt as gpushim or any formatter spells it is lifted out before the
 * parse, and a ticket takes its place. Other spellings, and all mistakes, are left to Jansson.
 *
 * A ticket is a string that starts with NUL, so the text must have no \u0000 of its own.
 */
#ifndef GPUSHIM_CLI_TRIPLES_H
#define GPUSHIM_CLI_TRIPLES_H

#include <jansson.h>
#include <stdint.h>

struct triple {
    uint64_t numbers[3];
};

/* Shortens the text in place, keeping its line numbers, and voids all earlier tickets. */
void triples_lift(char *text);

/* The list that a ticket stands for, or NULL if the value is no ticket. */
const struct triple *triples_redeem(const json_t *value, size_t *count);

#endif
