/* Small bar charts of the main calls' latencies, one above the other on a shared log axis. */
#ifndef GPUSHIM_REPORT_CHART_H
#define GPUSHIM_REPORT_CHART_H

#include "report/report.h"

/* The width of a call's name, in the charts as in the table above them. */
#define NAME_COLUMNS 27

/* Adds nothing unless some call was made more than once. */
void chart_write(struct text *out, const struct report *report, bool utf8);

#endif
