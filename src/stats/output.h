/* Puts a report where GPUSHIM_OUTPUT says.
 *
 * A report is written to a draft in the same directory and then renamed, so a reader, a kill or a
 * full disk never meets half a file. It takes the first of NAME.json, NAME.PID.json,
 * NAME.PID-2.json and so on that no sibling owns. A device or pipe is written to directly instead,
 * and gets only the complete report.
 *
 * A snapshot and the complete report may be written at the same time, one of each. Functions
 * return 0 or an errno, allocate nothing, and expect the caller to keep errno.
 */
#ifndef GPUSHIM_STATS_OUTPUT_H
#define GPUSHIM_STATS_OUTPUT_H

#include "report/report.h"

/* Works out the path for this process. Again in a forked child, which leaves its parent's alone. */
void output_locate(void);

/* Once the complete report has begun, no snapshot appears any more. */
int output_write(const struct report *report);

/* Never while a snapshot is being written. Takes no pattern, and replaces any file that is there.
 */
int output_write_to(const char *path, const struct report *report);

bool output_is_stream(void);

/* Where the complete report went; before that, or if it failed, where it was meant to go. */
const char *output_path(void);

#endif
