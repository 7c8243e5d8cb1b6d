/* What happens around a launch: GPUSHIM_SERIALIZE. */
#ifndef GPUSHIM_LAUNCH_LAUNCH_H
#define GPUSHIM_LAUNCH_LAUNCH_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

/* Filled in by the hooks. A call that the driver is too old for is null. */
struct launch_calls {
    CUresult (*function_name)(const char **name, CUfunction function);
    CUresult (*kernel_name)(const char **name, CUkernel kernel);
};

extern HIDDEN struct launch_calls launch_device;

struct launch {
    CUfunction function; /* may be a CUkernel; null for a graph */
    CUstream stream;     /* never 0 */
    bool captured;

    uint64_t turn; /* of the launch lock, while this launch holds it */
    uint64_t waited_ticks;
};

/* Only with serialization on. A launch that is tried again enters and leaves again. */
void launch_enter(struct launch *launch);
void launch_leave(struct launch *launch);

void launch_after_fork(void);

#endif
