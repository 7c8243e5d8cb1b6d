/* Turns CUPTI's records into rows of the roster. Any thread may call these. */
#ifndef GPUSHIM_PROFILE_RECORDS_H
#define GPUSHIM_PROFILE_RECORDS_H

#include <stddef.h>

#define UNNAMED_KERNEL "(unnamed kernel)"

void records_add(const void *record);

/* The pool is about to make (+1), or has failed to make (-1), a memset that is not the program's.
 * A record does not say whose it is, so one of the same value and size is left out for it. */
void records_expect_fill(unsigned char value, size_t size, int change);

#endif
