/* The modules that this process's call sites lie in. They are kept even once they are unloaded. */
#ifndef GPUSHIM_STATS_MODULES_H
#define GPUSHIM_STATS_MODULES_H

#include "report/sites.h"

#define MOST_MODULES 1024

/* Takes the loader's lock, so it is not for use under any other. */
struct site_frame modules_locate(uintptr_t address);

/* Safe in a signal handler. */
void modules_read(struct report_sites *into);

void modules_after_fork(void);

#endif
