/*
 * Living beside NVIDIA's and the compiler's sanitizers.
 *
 * compute-sanitizer checks accesses against the driver's allocations, so a pool would hide overruns
 * and uses after free from it. Under it the pool is off; docs/debugging.md says why NVTX's memory
 * API is no way out.
 */
#ifndef GPUSHIM_HOOK_SANITIZER_H
#define GPUSHIM_HOOK_SANITIZER_H

/* After settings_load(), and before the pool starts. */
void sanitizer_make_way(void);

#endif
