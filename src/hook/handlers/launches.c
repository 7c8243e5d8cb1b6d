/* Hooks of the four kinds of launch. */
#include "hook/handlers.h"
#include "hook/profile.h"
#include "launch/launch.h"

struct attempt {
    struct launch launch;
    enum row row;
    uint64_t start;
    struct pool_retry retry;
};

ALWAYS_INLINE void begin(struct attempt *attempt, enum row row)
{
    attempt->launch.captured = pool_is_capturing(attempt->launch.stream);
    attempt->row = attempt->launch.captured ? ROW_LAUNCH_CAPTURED : row;
    attempt->retry = pool_retry_begin();
    attempt->start = timing_begin(row);
    if (UNLIKELY(settings.serialize))
        launch_enter(&attempt->launch);
}

/* Making room may wait for the device, so the launch lock is let go meanwhile. */
ALWAYS_INLINE bool again(struct attempt *attempt, CUresult *result)
{
    CUresult launched = *result;

    pool_note_launch();
    if (UNLIKELY(settings.serialize))
        *result = launch_leave(&attempt->launch, launched);
    if (!pool_retry(&attempt->retry, launched))
        return false;
    if (settings.serialize)
        launch_enter(&attempt->launch);
    return true;
}

/* For a timed launch that is serialized, or counted by kernel. */
static NOINLINE CUresult end_in_detail(const struct attempt *attempt, CUresult result)
{
    const struct launch *launch = &attempt->launch;
    uint64_t ticks = clock_ticks() - (attempt->start + launch->lock_ticks + launch->device_ticks);

    stats_record(attempt->row, ticks);
    if (settings.serialize)
        stats_record(ROW_LAUNCH_WAIT, launch->lock_ticks);
    if (launch->device_ticks)
        stats_record(ROW_KERNEL_WAIT, launch->device_ticks);
    if (settings.kernels && launch->function && !launch->captured && result == CUDA_SUCCESS)
        profile_launch(launch->function, ticks);
    return noted(result);
}

ALWAYS_INLINE CUresult end(const struct attempt *attempt, CUresult result)
{
    if (UNLIKELY(settings.serialize | settings.kernels) && attempt->start)
        return end_in_detail(attempt, result);
    return finish(attempt->row, attempt->start, result);
}

/* The last arguments are the first fields of a struct launch. */
#define LAUNCH(row, driver_call, ...)                                      \
    struct attempt attempt = {.launch = {__VA_ARGS__, .captured = false}}; \
    CUresult result;                                                       \
    begin(&attempt, row);                                                  \
    do                                                                     \
        result = (driver_call);                                            \
    while (again(&attempt, &result));                                      \
    return end(&attempt, result)

CUresult on_launch(enum call_id call, CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                   unsigned bx, unsigned by, unsigned bz, unsigned shared, CUstream stream,
                   void **arguments, void **extra)
{
    LaunchKernel_call *next = NEXT(LaunchKernel, call);

    LAUNCH(ROW_LAUNCH, next(function, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra),
           function, call_stream(call, stream), {gx, gy, gz}, {bx, by, bz});
}

CUresult on_launch_ex(enum call_id call, const CUlaunchConfig *config, CUfunction function,
                      void **arguments, void **extra)
{
    LaunchKernelEx_call *next = NEXT(LaunchKernelEx, call);
    const CUlaunchConfig *shape = config ? config : &(CUlaunchConfig){0};

    LAUNCH(ROW_LAUNCH_EX, next(config, function, arguments, extra), function,
           call_stream(call, shape->hStream), {shape->gridDimX, shape->gridDimY, shape->gridDimZ},
           {shape->blockDimX, shape->blockDimY, shape->blockDimZ});
}

CUresult on_launch_cooperative(enum call_id call, CUfunction function, unsigned gx, unsigned gy,
                               unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
                               CUstream stream, void **arguments)
{
    LaunchCooperativeKernel_call *next = NEXT(LaunchCooperativeKernel, call);

    LAUNCH(ROW_LAUNCH_COOPERATIVE,
           next(function, gx, gy, gz, bx, by, bz, shared, stream, arguments), function,
           call_stream(call, stream), {gx, gy, gz}, {bx, by, bz});
}

CUresult on_graph_launch(enum call_id call, CUgraphExec graph, CUstream stream)
{
    LAUNCH(ROW_GRAPH_LAUNCH, NEXT(GraphLaunch, call)(graph, stream), NULL,
           call_stream(call, stream));
}
