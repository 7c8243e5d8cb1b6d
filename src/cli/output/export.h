/* A report in other tools' formats. */
#ifndef GPUSHIM_CLI_EXPORT_H
#define GPUSHIM_CLI_EXPORT_H

#include "cli/output/tables.h"

/* The columns of Nsight Systems' cuda_api_sum, and bytes for copies. With `only`, the one row of
 * that name. */
void export_csv(struct text *out, const struct report *report, enum table_kind table,
                const char *only);

/* HdrHistogram's percentile distribution, in microseconds. Without `only`, each row's comes
 * after a comment that names it. */
void export_hgrm(struct text *out, const struct report *report, enum table_kind table,
                 const char *only);

#endif
