/* What a terminal can show. */
#ifndef GPUSHIM_REPORT_SCREEN_H
#define GPUSHIM_REPORT_SCREEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WIDE_COLUMNS 100
#define NARROW_COLUMNS 80

/* Widths in the summary's tables. A call's name has the same one in its charts. */
#define NAME_COLUMNS 27
#define SHARE_COLUMNS 7
#define COUNT_COLUMNS 12
#define DURATION_COLUMNS 9

struct screen {
    size_t columns;   /* from NARROW_COLUMNS to WIDE_COLUMNS */
    size_t most_rows; /* of kernels, and of ranges; 0 for all */
    bool utf8;
    bool color;
};

/* The width for text on this descriptor, or for `asked` columns unless that is 0. */
size_t screen_columns(int fd, uint64_t asked);

#endif
