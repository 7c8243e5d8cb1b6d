/* This process's rows for kernels, copies and ranges, and its GPUs' busy time.
 *
 * Any thread may record, under one lock that is never held across a call into CUDA or the loader.
 * Reading takes no lock. Nothing is ever freed, so a row's address stays good. A sample for which
 * there is no memory is left out.
 */
#ifndef GPUSHIM_STATS_LEDGER_H
#define GPUSHIM_STATS_LEDGER_H

#include "report/activity.h"
#include "stats/rows.h"

/* Before any of the functions that record, and any number of times. A forked child starts empty. */
void ledger_open(void);

/* Finds or adds a row. Past MOST_NAMES_IN_SECTION it is the shared one. Never NULL. */
struct activity_row *ledger_row(enum section section, const char *name);

/* Returns a name for people that the caller frees, or NULL if the symbol will do. */
typedef char *demangler(const char *symbol);

/* As ledger_row(). Symbols that read alike share a row. */
struct activity_row *ledger_kernel(const char *symbol, demangler *demangle);

/* A lasting copy, the same for equal strings. Past a bound it is the shared range's name. */
const char *ledger_keep(const char *string);

void ledger_add_launch(struct activity_row *kernel, uint64_t ns);
void ledger_add_range(struct activity_row *range, uint64_t ns, const struct row_total *calls);

struct gpu_work {
    uint32_t device;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t bytes;
};

/* Work is timed on a clock that read `origin_ns` before any of it began. */
void ledger_set_origin(uint64_t origin_ns);
void ledger_add_work(struct activity_row *row, struct gpu_work work);
void ledger_add_lost(uint64_t records);

/* Brings the busy time up to date, after a batch of work. */
void ledger_settle(void);

/* Once `flushed`, a complete report misses nothing that the GPU had finished. */
void ledger_set_coverage(enum coverage coverage, bool flushed);

/* Room for a report's view of the ledger. Its pages are touched only as rows are added. */
struct ledger_view {
    struct ranked_row rows[SECTION_COUNT][MOST_NAMES_IN_SECTION + 1];
    struct histogram scratch[ACTIVITY_SCRATCHES];
};

/* Safe in a signal handler. */
struct report_activity ledger_read(struct ledger_view *view, bool complete);

#endif
