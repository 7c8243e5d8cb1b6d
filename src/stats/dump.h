/* Gets the measurements out of the process: the report file, and the summary on stderr.
 *
 * All of these keep errno. Only dump_remember_start() is for a process that has not called CUDA.
 */
#ifndef GPUSHIM_STATS_DUMP_H
#define GPUSHIM_STATS_DUMP_H

#include "base/figures.h"

/* Notes the time and the working directory. For the library's constructor. */
void dump_remember_start(void);

/* After settings_load(). The first snapshot takes the report's name, or warns that it cannot;
 * outside a job's ranks, none is written until there is a context. */
void dump_init(void);

/* From any thread, for each device in use. Cards of one model are listed once. */
void dump_describe_device(const char *card_name, int driver_version);

/* Refreshes the report, marked incomplete. */
void dump_snapshot(const struct pool_figures *pool);

/* The same for a program that asks, to `path` unless that is null. Returns 0 or an errno. */
int dump_on_request(const struct pool_figures *pool, const char *path);

void dump_reset_histograms(void);

/* Writes the complete report and prints the summary; only the first call does so. Safe in a signal
 * handler, in a vfork child (where it does nothing), and while other threads record or take a
 * snapshot. Every wait is bounded. */
void dump_final(const struct pool_figures *pool);

/* In a forked child, which then reports under a name of its own once it has called CUDA. */
void dump_after_fork(void);

#endif
