/* Sticky errors. After one the driver fails every call, so the pool halts and forwards them. */
#ifndef GPUSHIM_POOL_GATE_FAULT_H
#define GPUSHIM_POOL_GATE_FAULT_H

#include "pool/common/state.h"

bool error_is_sticky(CUresult result);

/* After a context has ended. Lifts the halt if that was the last one with a fault. */
void fault_recheck(void);

#endif
