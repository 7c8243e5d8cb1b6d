/* Hooks of the four kinds of launch. */
#include "hook/handlers.h"
#include "launch/launch.h"

struct attempt {
    struct launch launch;
    enum row row;
    uint64_t start;
    struct pool_retry retry;
};

ALWAYS_INLINE void begin(struct attempt *attempt, enum row row, CUfunction function,
                         CUstream stream)
{
    bool captured = pool_is_capturing(stream);

    attempt->launch = (struct launch){.function = function, .stream = stream, .captured = captured};
    attempt->row = captured ? ROW_LAUNCH_CAPTURED : row;
    attempt->retry = pool_retry_begin();
    attempt->start = timing_begin(row);
    if (UNLIKELY(settings.serialize))
        launch_enter(&attempt->launch);
}

/* Making room may wait for the device, so the launch lock is let go meanwhile. */
ALWAYS_INLINE bool again(struct attempt *attempt, CUresult result)
{
    if (UNLIKELY(settings.serialize))
        launch_leave(&attempt->launch);
    if (!pool_retry(&attempt->retry, result))
        return false;
    if (settings.serialize)
        launch_enter(&attempt->launch);
    return true;
}

ALWAYS_INLINE CUresult end(const struct attempt *attempt, CUresult result)
{
    uint64_t waited = attempt->start ? attempt->launch.waited_ticks : 0;

    result = finish(attempt->row, attempt->start + waited, result);
    if (UNLIKELY(settings.serialize) && attempt->start)
        stats_record(ROW_LAUNCH_WAIT, waited);
    return result;
}

#define LAUNCH(row, function, stream, driver_call)             \
    struct attempt attempt;                                    \
    CUresult result;                                           \
    begin(&attempt, row, function, call_stream(call, stream)); \
    do                                                         \
        result = (driver_call);                                \
    while (again(&attempt, result));                           \
    return end(&attempt, result)

CUresult on_launch(enum call_id call, CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                   unsigned bx, unsigned by, unsigned bz, unsigned shared, CUstream stream,
                   void **arguments, void **extra)
{
    LaunchKernel_call *next = NEXT(LaunchKernel, call);

    LAUNCH(ROW_LAUNCH, function, stream,
           next(function, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra));
}

CUresult on_launch_ex(enum call_id call, const CUlaunchConfig *config, CUfunction function,
                      void **arguments, void **extra)
{
    LaunchKernelEx_call *next = NEXT(LaunchKernelEx, call);

    LAUNCH(ROW_LAUNCH_EX, function, config ? config->hStream : NULL,
           next(config, function, arguments, extra));
}

CUresult on_launch_cooperative(enum call_id call, CUfunction function, unsigned gx, unsigned gy,
                               unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
                               CUstream stream, void **arguments)
{
    LaunchCooperativeKernel_call *next = NEXT(LaunchCooperativeKernel, call);

    LAUNCH(ROW_LAUNCH_COOPERATIVE, function, stream,
           next(function, gx, gy, gz, bx, by, bz, shared, stream, arguments));
}

CUresult on_graph_launch(enum call_id call, CUgraphExec graph, CUstream stream)
{
    LAUNCH(ROW_GRAPH_LAUNCH, NULL, stream, NEXT(GraphLaunch, call)(graph, stream));
}
