/* The parts of the summary that GPUSHIM_KERNELS adds. With the setting off, they are empty. */
#ifndef GPUSHIM_REPORT_ACTIVITY_TEXT_H
#define GPUSHIM_REPORT_ACTIVITY_TEXT_H

#include "report/list.h"
#include "report/report.h"

/* The tables of kernels, copies and ranges. */
void activity_write_tables(struct text *out, const struct report_activity *activity,
                           struct screen screen);

/* How busy the GPU was, where the time went, and what the program is bound by. */
void activity_write_verdict(struct list *list, const struct report *report);

#endif
