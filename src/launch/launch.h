/*
 * What happens around a launch: GPUSHIM_SERIALIZE.
 *
 *   submit   takes the launch lock (turn.h) for the call
 *   device   also puts the launch on its GPU's chain of events (chain.h)
 *   sync     instead keeps the lock until the kernel has finished, so a fault can only be its own
 *
 * A captured launch takes the lock and nothing more.
 */
#ifndef GPUSHIM_LAUNCH_LAUNCH_H
#define GPUSHIM_LAUNCH_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>

#include "launch/driver.h"

struct launch {
    CUfunction function; /* may be a CUkernel; null for a graph */
    CUstream stream;     /* never 0 */
    unsigned grid[3], block[3];
    bool captured;

    uint64_t turn;       /* of the launch lock, while this launch holds it */
    struct chain *chain; /* that it is being put on */
    CUcontext context;
    CUresult joined;
    const char *name;
    uint64_t lock_ticks, device_ticks; /* spent waiting */
};

/* Only with serialization on. A launch that is tried again enters and leaves again. */
void launch_enter(struct launch *launch);

/* Takes the driver's answer to the launch, and returns the one that the program is to get. */
CUresult launch_leave(struct launch *launch, CUresult result);

/* From the housekeeping thread: warns of a kernel that has run past the timeout. */
void launch_watch(uint64_t now_ns);

/* Around a call that may end a context; in between, name each that it ended. */
uint64_t launch_teardown_begin(void);
void launch_context_ended(CUcontext context);
void launch_teardown_end(uint64_t begun);

/* CUDA is about to shut down. */
void launch_exiting(void);

void launch_after_fork(void);

#endif
