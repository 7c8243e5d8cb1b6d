/* Has CUPTI record what the GPU does, from CUDA's start until the process exits.
 *
 * CUPTI serves one client, and the program's own profiler comes first. So the collector never holds
 * CUPTI's one subscription, and gives way for good when the program turns to CUPTI. Records reach
 * the roster on CUPTI's thread, or on one that flushes. All of these keep errno.
 */
#ifndef GPUSHIM_PROFILE_COLLECTOR_H
#define GPUSHIM_PROFILE_COLLECTOR_H

#include "profile/cupti.h"

/* When the library starts with the setting on, and again in a forked child. */
void collector_prepare(void);

/* Once the driver has started; only the first call does anything, and returns true. It warns if
 * there will be no GPU times. */
bool collector_start(int driver_version, symbol_finder *find);

bool collector_is_recording(void);

/* Collects what the GPU has finished, without waiting for the rest. */
void collector_flush(void);

/* The last flush, for an exit handler that runs before CUDA's own. */
void collector_finish(void);

/* The program is about to use CUPTI. This may come at any time, even with the setting off. */
void collector_give_way(void);

#endif
