#include "hook/profile.h"

#include <errno.h>
#include <stdlib.h>

#include "hook/handlers.h"
#include "hook/lookup/loader.h"
#include "launch/name.h"
#include "profile/collector.h"
#include "profile/records.h"
#include "profile/symbols.h"
#include "stats/roster.h"

/* A captured fill is a node of the program's graph, and runs any number of times. */
static CUresult fill_unseen(CUdeviceptr address, unsigned char value, size_t size, CUstream stream)
{
    bool hidden = collector_is_recording() && !pool_is_capturing(stream);

    if (hidden)
        records_expect_fill(value, size, +1);

    CUresult result = DRIVER(MemsetD8Async)(address, value, size, stream);
    if (hidden && result != CUDA_SUCCESS)
        records_expect_fill(value, size, -1);
    return result;
}

void profile_init(void)
{
    collector_prepare();
    if (DRIVER(MemsetD8Async))
        device.fill = fill_unseen;
}

void profile_cuda_is_up(void)
{
    static atomic_int times;
    DriverGetVersion_call *get_version = DRIVER(DriverGetVersion);
    uint64_t start = timing_begin(ROW_CUPTI_START);
    int version = 0;

    /* Finds the demangler now, so that CUPTI's thread never waits for the loader. */
    free(launch_demangle("_Z"));
    if (get_version)
        get_version(&version);
    if (collector_start(version, loader_find))
        timing_end(ROW_CUPTI_START, start);

    /* After the driver's start and the first context's, to run before the handlers of both. */
    if (atomic_load(&times) < 2 && atomic_fetch_add(&times, 1) < 2)
        atexit(collector_finish);
}

CUresult on_get_function(enum call_id call, CUfunction *function, CUmodule module, const char *name)
{
    CUresult result;

    WITH_MEMORY(result, NEXT(ModuleGetFunction, call)(function, module, name));
    if (settings.kernels && result == CUDA_SUCCESS && !DRIVER(FuncGetName))
        symbols_note(*function, name);
    return noted(result);
}

void profile_launch(CUfunction function, uint64_t ticks)
{
    int saved = errno;
    const char *symbol =
        DRIVER(FuncGetName) ? launch_kernel_name(function) : symbols_find(function);

    roster_add_launch(roster_kernel(symbol ? symbol : UNNAMED_KERNEL, launch_demangle),
                      clock_ticks_to_ns(ticks));
    errno = saved;
}
