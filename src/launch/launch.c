#include "launch/launch.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/settings.h"
#include "launch/chain.h"
#include "launch/name.h"
#include "launch/turn.h"

struct launch_calls launch_device;

static atomic_bool exiting;

static bool mode_applies(const struct launch *launch, enum serialize_mode mode)
{
    return settings.serialize == mode && !launch->captured && !PEEK(exiting);
}

static const char *error_name(CUresult error)
{
    const char *name;

    return launch_device.error_name(error, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

void launch_enter(struct launch *launch)
{
    launch->turn = turn_take(launch->function, &launch->lock_ticks);

    /* The name now, because after a fault the driver answers nothing. */
    if (mode_applies(launch, SERIALIZE_SYNC))
        launch->name = launch_kernel_name(launch->function);
    if (mode_applies(launch, SERIALIZE_DEVICE) && launch->turn)
        launch->joined = chain_join(launch);
}

/* Only for a launch that succeeded: a failed one explains itself. */
static void extend_chain(const struct launch *launch)
{
    static atomic_bool warned;
    CUresult result = launch->joined;

    if (result == CUDA_SUCCESS && launch->chain)
        result = chain_extend(launch);
    if (result != CUDA_SUCCESS && !atomic_exchange(&warned, true))
        log_warn("GPUSHIM_SERIALIZE=device could not order a launch (%s), so kernels may overlap",
                 error_name(result));
}

static void report_fault(const struct launch *launch, CUresult result)
{
    static atomic_bool reported;
    char shape[128] = "";
    char stream[64];
    struct text text = text_in(shape, sizeof shape);

    if (atomic_exchange(&reported, true))
        return;
    if (launch->function)
        text_printf(&text, ", grid (%u, %u, %u), block (%u, %u, %u)", launch->grid[0],
                    launch->grid[1], launch->grid[2], launch->block[0], launch->block[1],
                    launch->block[2]);
    text = text_in(stream, sizeof stream);
    if (launch->stream == CU_STREAM_LEGACY)
        text_add(&text, "the legacy default stream");
    else if (launch->stream == CU_STREAM_PER_THREAD)
        text_add(&text, "the per-thread default stream");
    else
        text_printf(&text, "stream 0x%llx", (unsigned long long)(uintptr_t)launch->stream);
    log_warn("%s in %s%s, on %s", error_name(result),
             launch_label(launch->function, launch->name).text, shape, stream);
}

static CUresult wait_for_kernel(struct launch *launch)
{
    uint64_t start = clock_ticks();
    CUstreamCaptureMode mode = relax_capture_mode();
    CUresult result = launch_device.stream_sync(launch->stream);

    restore_capture_mode(mode);
    launch->device_ticks += clock_ticks() - start;
    return result;
}

CUresult launch_leave(struct launch *launch, CUresult result)
{
    bool waits = result == CUDA_SUCCESS && mode_applies(launch, SERIALIZE_SYNC);

    if (result == CUDA_SUCCESS && settings.serialize == SERIALIZE_DEVICE)
        extend_chain(launch);
    if (waits)
        result = wait_for_kernel(launch);
    turn_end(launch->turn);
    launch->chain = NULL;
    if (waits && result != CUDA_SUCCESS)
        report_fault(launch, result);
    return result;
}

void launch_watch(uint64_t now_ns)
{
    if (settings.serialize == SERIALIZE_SYNC && !atomic_load(&exiting))
        turn_watch(now_ns);
    if (settings.serialize == SERIALIZE_DEVICE && !atomic_load(&exiting))
        chain_watch(now_ns);
}

uint64_t launch_teardown_begin(void)
{
    uint64_t waited = 0;
    uint64_t turn = settings.serialize == SERIALIZE_DEVICE ? turn_take(TURN_TEARDOWN, &waited) : 0;

    chain_lock();
    return turn;
}

void launch_context_ended(CUcontext context)
{
    chain_forget(context);
}

void launch_teardown_end(uint64_t begun)
{
    chain_unlock();
    turn_end(begun);
}

void launch_exiting(void)
{
    atomic_store(&exiting, true);
}

void launch_after_fork(void)
{
    turn_after_fork();
    chain_after_fork();
}
