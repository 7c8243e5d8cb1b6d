/* cudaMalloc and cudaFree: whole blocks, handed out, waited for and cached. */
#ifndef GPUSHIM_POOL_WHOLE_H
#define GPUSHIM_POOL_WHOLE_H

#include "pool/registry.h"

void whole_init(void);

/* cudaFreeAsync of an address that is in no segment. */
CUresult whole_free_async(struct thread *self, CUdeviceptr address, CUstream handle);

/* Waits for the barriers that ordered frees have left on the device. */
void whole_finish_barriers(struct thread *self);

void whole_forget_context(struct context *context);

#endif
