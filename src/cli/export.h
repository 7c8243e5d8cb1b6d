/* A report in other tools' formats. */
#ifndef GPUSHIM_CLI_EXPORT_H
#define GPUSHIM_CLI_EXPORT_H

#include "report/report.h"

/* The columns of Nsight Systems' cuda_api_sum. With `only`, the one call of that name. */
void export_csv(struct text *out, const struct report *report, const char *only);

/* HdrHistogram's percentile distribution, in microseconds. Without `only`, each call's comes
 * after a comment that names it. */
void export_hgrm(struct text *out, const struct report *report, const char *only);

#endif
