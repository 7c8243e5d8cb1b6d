/* Tells a sibling's report, which must stay, from an earlier run's, which a rerun replaces. */
#ifndef GPUSHIM_STATS_SIBLING_H
#define GPUSHIM_STATS_SIBLING_H

#include <stdbool.h>

/* How much of a report file says who wrote it. */
#define REPORT_HEAD_SIZE 512

/* `head` is the start of a file, as text. What is not a report belongs to no sibling. */
bool sibling_owns(const char *head);

#endif
