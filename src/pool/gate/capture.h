/* The open stream captures. The driver has no query for them, so each begin and end is noted. */
#ifndef GPUSHIM_POOL_GATE_CAPTURE_H
#define GPUSHIM_POOL_GATE_CAPTURE_H

#include "pool/common/state.h"

/* A capture also ends with its context. */
void capture_drop_context(CUcontext context);

/* Or with the calling thread, if it began on that thread's default stream. */
void capture_drop_own(void);

#endif
