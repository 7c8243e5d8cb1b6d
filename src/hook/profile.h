/* Where GPUSHIM_KERNELS meets the process: its start, its launches, NVTX, and other profilers. */
#ifndef GPUSHIM_HOOK_PROFILE_H
#define GPUSHIM_HOOK_PROFILE_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

/* These three are only for when the setting is on. The first comes after wiring_connect(). */
void profile_init(void);
void profile_cuda_is_up(void);
void profile_launch(CUfunction function, uint64_t ticks);

/* Whether this is one of the functions with which a profiler begins to use CUPTI. Safe in dlsym. */
bool profile_is_claim(const char *symbol);

/* Answers a program's dlsym for one of those. */
void *profile_look_up_claim(void *handle, const char *symbol, const void *caller);

#endif
