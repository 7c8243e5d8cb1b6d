/* A record's own rows for kernels, copies and ranges. All zeros is none. */
#ifndef GPUSHIM_CLI_SECTIONS_H
#define GPUSHIM_CLI_SECTIONS_H

#include "cli/memory.h"
#include "report/activity.h"

struct section_row {
    struct activity_row row;
    UT_hash_handle hh;
};

struct sections {
    struct section_row *rows[SECTION_COUNT];
    struct ranked_row *ranked[SECTION_COUNT];
    struct histogram *scratch;
};

void sections_free(struct sections *sections);

/* Finds the row, or adds an empty one. */
struct activity_row *sections_row(struct sections *sections, enum section section,
                                  const char *name);

/* These return false if a figure would pass INT64_MAX. */
bool sections_add_times(struct sparse *sum, const struct histogram *part);
bool sections_add_number(_Atomic uint64_t *sum, uint64_t part);
bool sections_add_call(struct activity_row *range, const char *name, uint64_t count, uint64_t ns);
bool sections_add(struct sections *sum, const struct sections *part);
bool sections_add_gpu_time(struct gpu_time *sum, const struct gpu_time *part, bool is_first);

/* Points `activity` at the rows. Those past the bound on names, the least first, join the shared
 * row, unless its figures would grow too large. */
void sections_seal(struct sections *sections, struct report_activity *activity);

#endif
