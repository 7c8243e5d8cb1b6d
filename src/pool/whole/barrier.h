/* What cudaFree waits for: on the host, or with GPUSHIM_FREE=ordered on the device. */
#ifndef GPUSHIM_POOL_WHOLE_BARRIER_H
#define GPUSHIM_POOL_WHOLE_BARRIER_H

#include "pool/whole/registry.h"

/* Inside the gate. Puts the work that may use a claimed block before all later work. */
CUresult barrier_pass(struct thread *self, struct whole *block, uint64_t *waited_ticks);

/* Outside the gate. Waits for the barriers that ordered frees have left on the device. */
void barriers_finish(struct thread *self);

#endif
