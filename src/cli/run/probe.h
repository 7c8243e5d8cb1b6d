/* The doctor's own use of the driver, which it loads at run time. */
#ifndef GPUSHIM_CLI_PROBE_H
#define GPUSHIM_CLI_PROBE_H

#include "cli/memory.h"
#include "cli/output/terminal.h"

/* A round is one allocation, memset, launch, copy and free. */
#define PROBE_ROUNDS 50

/* Programs find driver calls with dlsym, or with cuGetProcAddress as the runtime does. */
#define PROBE_ROUTES 2

bool probe_driver(int *version, struct problem *problem);

/* After probe_driver(). Describes each device; finding none is a problem. */
bool probe_devices(struct strings *devices, struct problem *problem);

/* Does the rounds by each route, and checks the memory's contents. */
bool probe_work(struct problem *problem);

#endif
