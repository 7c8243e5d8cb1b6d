/* Hooks of the calls that start the driver, and that make, join or end contexts. */
#ifndef GPUSHIM_HOOK_HANDLERS_CONTEXTS_H
#define GPUSHIM_HOOK_HANDLERS_CONTEXTS_H

void contexts_after_fork(void);

#endif
