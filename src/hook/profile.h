/* Where GPUSHIM_KERNELS meets the process: its start and its launches. */
#ifndef GPUSHIM_HOOK_PROFILE_H
#define GPUSHIM_HOOK_PROFILE_H

#include <cuda.h>
#include <stdint.h>

/* These are only for when the setting is on. The first comes after wiring_connect(). */
void profile_init(void);
void profile_cuda_is_up(void);
void profile_launch(CUfunction function, uint64_t ticks);

#endif
