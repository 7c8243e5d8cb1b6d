/* This process's rows for kernels, copies and ranges, and its GPUs' busy time.
 *
 * Any thread may record, under one lock that is never held across a call into CUDA or the loader.
 * Reading takes no lock. Nothing is ever freed, so a row's address stays good. A sample for which
 * there is no memory is left out.
 */
#ifndef GPUSHIM_STATS_ROSTER_H
#define GPUSHIM_STATS_ROSTER_H

#include "report/activity.h"
#include "stats/rows.h"

/* Before any of the functions that record, and any number of times. A forked child starts empty. */
void roster_open(void);

/* Finds or adds a row. Past MOST_NAMES_IN_SECTION it is the shared one. Never NULL. */
struct activity_row *roster_row(enum section section, const char *name);

/* Returns a name for people that the caller frees, or NULL if the symbol will do. */
typedef char *demangler(const char *symbol);

/* As roster_row(). Symbols that read alike share a row. */
struct activity_row *roster_kernel(const char *symbol, demangler *demangle);

/* A lasting copy, the same for equal strings. Past a bound it is the shared range's name. */
const char *roster_keep(const char *string);

void roster_add_launch(struct activity_row *kernel, uint64_t ns);
void roster_add_range(struct activity_row *range, uint64_t ns, const struct row_total *calls);

struct gpu_work {
    uint32_t device;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t bytes;
};

/* Work is timed on a clock that read `origin_ns` before any of it began. */
void roster_set_origin(uint64_t origin_ns);
void roster_add_work(struct activity_row *row, struct gpu_work work);
void roster_add_lost(uint64_t records);

/* Brings the busy time up to date, after a batch of work. */
void roster_settle(void);

/* Once `flushed`, a complete report misses nothing that the GPU had finished. */
void roster_set_coverage(enum coverage coverage, bool flushed);

/* Room for a report's view of the roster. Its pages are touched only as rows are added. */
struct roster_view {
    struct ranked_row rows[SECTION_COUNT][MOST_NAMES_IN_SECTION + 1];
    struct histogram scratch[ACTIVITY_SCRATCHES];
};

/* Safe in a signal handler. */
struct report_activity roster_read(struct roster_view *view, bool complete);

#endif
