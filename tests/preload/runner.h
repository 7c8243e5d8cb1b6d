/* What the process that runs a case shares with the one that judges it: a scratch folder. */
#ifndef GPUSHIM_TESTS_PRELOAD_RUNNER_H
#define GPUSHIM_TESTS_PRELOAD_RUNNER_H

#include <stdbool.h>

#define SCRATCH_VARIABLE "BEHAVIOUR_SCRATCH"
#define REPORT_FILE "report.json"
#define STDERR_FILE "stderr"
#define EXPECTATIONS_FILE "expectations"

/* In the scratch folder. The answer lasts until the thread's next call. */
const char *scratch_path(const char *name);

/* Compares the report and stderr with what the case expected, and prints each difference. */
bool outcome_is_right(bool has_report);

#endif
