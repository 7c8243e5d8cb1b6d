/* Puts together this process's report from its shards, settings and devices. */
#ifndef GPUSHIM_STATS_GATHER_H
#define GPUSHIM_STATS_GATHER_H

#include "report/report.h"

/* After settings_load(). */
void gather_init(void);

/* From any thread; takes no lock. */
void gather_add_card(const char *name, int driver_version);

/* A snapshot and the complete report each have their own storage, valid until the next of the
 * same kind. Safe in a signal handler. */
const struct report *gather_report(const struct pool_figures *pool, bool complete);

#endif
