/* An allocation or a free as the program asked for it: how to count it, and how to forward it. */
#ifndef GPUSHIM_POOL_COMMON_REQUEST_H
#define GPUSHIM_POOL_COMMON_REQUEST_H

#include "pool/common/thread.h"

struct request {
    CUdeviceptr *address;
    size_t size;
    CUstream handle; /* null for cudaMalloc */
    bool names_pool;
    CUmemoryPool pool;
};

CUresult request_forward(struct thread *self, const struct request *request,
                         enum forward_reason reason);

/* Its two halves, for a caller that has a use for the driver's answer before it is final. */
CUresult request_ask(const struct request *request);
CUresult request_conclude(struct thread *self, const struct request *request,
                          enum forward_reason reason, CUresult result);

/* A null handle means cudaFree. */
CUresult request_forward_free(struct thread *self, CUdeviceptr address, CUstream handle,
                              enum forward_reason reason);

/* What the driver would say to a free of ordinary memory here and now, whatever its address. */
CUresult request_check_free(CUstream handle);

/* Whether the driver must judge the request, whatever state the pool is in; and if so, why. */
bool request_is_unusual(const struct request *request, enum forward_reason *reason);

/* A request served from memory that the driver allocated for it. */
static inline void request_count_growth(struct thread *self)
{
    BUMP(self->counters.misses, 1);
    BUMP(self->counters.driver_allocations, 1);
}

#endif
