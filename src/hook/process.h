/* The library's life in a process: asleep until the first CUDA call, then awake until the end. */
#ifndef GPUSHIM_HOOK_PROCESS_H
#define GPUSHIM_HOOK_PROCESS_H

#include "hook/calls.h"

/* Starts everything, once. False for a call that comes back in from the start itself. */
bool process_start(void);

bool process_has_started(void);

/* The driver has started, or made a context. */
void process_cuda_is_up(void);

/* At the first use of a call. */
void process_expect_exit(enum call_id call);

#endif
