/* cudaMalloc and cudaFree: whole blocks, handed out and taken back. */
#ifndef GPUSHIM_POOL_WHOLE_WHOLE_H
#define GPUSHIM_POOL_WHOLE_WHOLE_H

#include "pool/whole/registry.h"

void whole_init(void);

/* cudaFreeAsync of an address that is in no segment. */
CUresult whole_free_async(struct thread *self, CUdeviceptr address, CUstream handle);

void whole_forget_context(struct context *context);

#endif
