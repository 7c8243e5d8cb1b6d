/* Numbers with units, such as "1.5GiB", "250 ms" and "10%", read and written exactly. */
#ifndef GPUSHIM_BASE_QUANTITY_H
#define GPUSHIM_BASE_QUANTITY_H

#include "base/text.h"

#define PARTS_PER_WHOLE 1000000

/* A list of units goes from large to small, preferred spelling first, and ends with a null name. */
struct unit {
    const char *name;
    uint64_t worth;
};

extern HIDDEN const struct unit size_units[];     /* in bytes; every prefix is a power of 1024 */
extern HIDDEN const struct unit duration_units[]; /* in nanoseconds; a bare number is seconds */
extern HIDDEN const struct unit share_units[];    /* in parts of PARTS_PER_WHOLE */

/* Rounds down. False, with `value` untouched, for anything malformed or above INT64_MAX. */
bool quantity_parse(const char *string, const struct unit *units, uint64_t *value);

/* Writes the one spelling that every equal value gets, and that reads back the same. */
void quantity_print(struct text *out, uint64_t value, const struct unit *units);

/* Reads the digits at *cursor and moves past them. False if there are none, or on overflow. */
bool quantity_read_digits(const char **cursor, uint64_t *value);

#endif
