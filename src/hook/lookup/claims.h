/* CUPTI does not tell one client that another has come, so profilers' first calls are watched. */
#ifndef GPUSHIM_HOOK_LOOKUP_CLAIMS_H
#define GPUSHIM_HOOK_LOOKUP_CLAIMS_H

#include <stdbool.h>

/* Whether this is one of the functions with which a profiler begins to use CUPTI. Safe in dlsym. */
bool claims_include(const char *symbol);

/* Answers a program's dlsym for one of those. */
void *claims_look_up(void *handle, const char *symbol, const void *caller);

#endif
