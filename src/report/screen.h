/* What a terminal can show. */
#ifndef GPUSHIM_REPORT_SCREEN_H
#define GPUSHIM_REPORT_SCREEN_H

#include <stdbool.h>
#include <stddef.h>

#define WIDE_COLUMNS 100
#define NARROW_COLUMNS 80

/* The width of a call's name, in charts and tables alike. */
#define NAME_COLUMNS 27

struct screen {
    size_t columns;   /* from NARROW_COLUMNS to WIDE_COLUMNS */
    size_t most_rows; /* of kernels, and of ranges; 0 for all */
    bool utf8;
    bool color;
};

#endif
