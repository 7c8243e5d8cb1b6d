/*
 * Threads that are still allocating when the process exits.
 *
 * The runtime drops its state some 100 ms before it starts to refuse calls, and a cudaMalloc in
 * between crashes in the runtime. Without the pool such a thread tends to spend that time blocked
 * in the driver; with fast calls it never does. So it is held back here while the exit goes on.
 */
#ifndef GPUSHIM_POOL_GATE_EXIT_H
#define GPUSHIM_POOL_GATE_EXIT_H

#include "pool/common/state.h"

extern HIDDEN THREAD_LOCAL bool this_thread_exits;

/* Before a forwarded call returns. */
void exit_sit_out(void);

#endif
