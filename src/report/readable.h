/* Figures as people read them. Each comes back by value, ready to be an argument of a format. */
#ifndef GPUSHIM_REPORT_READABLE_H
#define GPUSHIM_REPORT_READABLE_H

#include "base/text.h"
#include "report/screen.h"

struct readable {
    char text[32];
};

struct readable readable_duration(uint64_t ns, bool utf8); /* "412 ns", "3.07 ms", "12.5 min" */
struct readable readable_bytes(uint64_t bytes);            /* "512 B", "1.50 GiB" */
struct readable readable_count(uint64_t count);            /* "1,234,567" */
struct readable readable_short_count(uint64_t count);      /* the same, but "1.23 G" if longer */
struct readable readable_driver(int version);              /* "12.8" for 12080 */

/* "12.3%". It is "0%" only for none, and "100%" only for all. */
struct readable readable_share(uint64_t part, uint64_t whole);

struct readable_name {
    char text[4 * WIDE_COLUMNS + 8]; /* enough to be cut again for any screen */
};

/* A C++ kernel's name without its "void" and its namespaces, which many kernels have in common. */
struct readable_name readable_kernel(const char *name);

/* Add a figure aligned to the right, or a name from outside aligned to the left. */
void readable_add_right(struct text *out, struct readable figure, size_t columns);
void readable_add_left(struct text *out, const char *name, bool utf8, size_t columns);

/* Adds a line across the screen. */
void readable_add_rule(struct text *out, struct screen screen);

#endif
