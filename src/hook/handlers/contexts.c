#include "hook/handlers/contexts.h"

#include <pthread.h>

#include "hook/handlers.h"
#include "hook/process.h"
#include "launch/launch.h"
#include "profile/collector.h"
#include "stats/dump.h"
#include "stats/stacks.h"
#include "trace/trace.h"

#define COUNTED_DEVICES 64

/*
 * Calls that make a context share this, and calls that may end one take it alone. Otherwise a
 * context could end and come back, under the same handle, before the pool had heard of its end.
 */
static pthread_rwlock_t lifetime = PTHREAD_RWLOCK_INITIALIZER;

/* Only to guess whether a release is the last: the driver is asked afterwards. */
static atomic_int retains[COUNTED_DEVICES];

void contexts_after_fork(void)
{
    lifetime = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
}

static int count_retain(CUdevice ordinal, int change)
{
    if (ordinal < 0 || ordinal >= COUNTED_DEVICES)
        return 0;
    return atomic_fetch_add(&retains[ordinal], change) + change;
}

enum primary_state {
    PRIMARY_UNKNOWN,
    PRIMARY_ACTIVE,
    PRIMARY_INACTIVE,
};

static enum primary_state primary_state(CUdevice ordinal)
{
    DevicePrimaryCtxGetState_call *get_state = DRIVER(DevicePrimaryCtxGetState);
    unsigned flags;
    int active;

    /* Twice, because a wrong guess either way loses track of memory. */
    for (int attempt = 0; get_state && attempt < 2; attempt++)
        if (get_state(ordinal, &flags, &active) == CUDA_SUCCESS)
            return active ? PRIMARY_ACTIVE : PRIMARY_INACTIVE;
    return PRIMARY_UNKNOWN;
}

static void describe_device(CUdevice ordinal)
{
    DeviceGetName_call *get_name = DRIVER(DeviceGetName);
    DriverGetVersion_call *get_version = DRIVER(DriverGetVersion);
    char name[256];
    int version;

    if (get_name && get_version && get_name(name, sizeof name, ordinal) == CUDA_SUCCESS &&
        get_version(&version) == CUDA_SUCCESS)
        dump_describe_device(name, version);
}

CUresult on_init(enum call_id call, unsigned flags)
{
    static atomic_bool up;

    /* Libraries call this over and over; only the first time is a start. */
    enum row row = atomic_load(&up) ? NO_ROW : ROW_DRIVER_START;
    uint64_t start = timing_begin(row);
    CUresult result = finish(row, start, NEXT(Init, call)(flags));

    if (result == CUDA_SUCCESS && !atomic_exchange(&up, true))
        process_cuda_is_up();
    return result;
}

struct creation {
    CUdevice ordinal;
    bool primary;
    bool locked;
    enum row row;
    uint64_t start;
};

static struct creation creation_begin(CUdevice ordinal, bool primary)
{
    struct creation creation = {ordinal, primary, pthread_rwlock_rdlock(&lifetime) == 0, NO_ROW, 0};

    if (!primary || primary_state(ordinal) != PRIMARY_ACTIVE)
        creation.row = ROW_CONTEXT_START;
    creation.start = timing_begin(creation.row);
    return creation;
}

static CUresult creation_end(const struct creation *creation, const CUcontext *context,
                             CUresult result)
{
    timing_end(creation->row, creation->start);
    if (result == CUDA_SUCCESS) {
        pool_context_created(*context, creation->primary);
        count_retain(creation->ordinal, creation->primary);
    }
    if (creation->locked)
        pthread_rwlock_unlock(&lifetime);
    if (result == CUDA_SUCCESS && creation->row != NO_ROW) {
        describe_device(creation->ordinal);
        process_cuda_is_up();
    }
    return result;
}

#define CREATE(primary, driver_call)                             \
    struct creation creation = creation_begin(ordinal, primary); \
    CUresult result;                                             \
    WITH_MEMORY(result, driver_call);                            \
    return creation_end(&creation, context, result)

CUresult on_context_create(enum call_id call, CUcontext *context, unsigned flags, CUdevice ordinal)
{
    CREATE(false, NEXT(CtxCreate_v2, call)(context, flags, ordinal));
}

CUresult on_context_create_v3(enum call_id call, CUcontext *context, CUexecAffinityParam *affinity,
                              int count, unsigned flags, CUdevice ordinal)
{
    CREATE(false, NEXT(CtxCreate_v3, call)(context, affinity, count, flags, ordinal));
}

CUresult on_context_create_v4(enum call_id call, CUcontext *context,
                              struct CUctxCreateParams_st *parameters, unsigned flags,
                              CUdevice ordinal)
{
    CREATE(false, NEXT(CtxCreate_v4, call)(context, parameters, flags, ordinal));
}

CUresult on_primary_retain(enum call_id call, CUcontext *context, CUdevice ordinal)
{
    CREATE(true, NEXT(DevicePrimaryCtxRetain, call)(context, ordinal));
}

struct teardown {
    bool locked;
    uint64_t launches;
};

static struct teardown teardown_begin(bool likely)
{
    bool locked = pthread_rwlock_wrlock(&lifetime) == 0;

    if (likely)
        collector_flush();
    pool_teardown_begin(likely);
    return (struct teardown){locked, locked ? launch_teardown_begin() : 0};
}

static CUresult teardown_end(struct teardown teardown, CUresult result)
{
    pool_teardown_end();
    if (teardown.locked) {
        launch_teardown_end(teardown.launches);
        pthread_rwlock_unlock(&lifetime);
    }
    return result;
}

static void context_ended(CUcontext context)
{
    pool_context_ended(context);
    launch_context_ended(context);
    if (settings.stacks)
        stacks_context_ended(context);
}

static void primary_ended(CUdevice ordinal)
{
    trace_primary_ended(ordinal);
    CUcontext context = pool_primary_context(ordinal);

    if (context)
        context_ended(context);
}

CUresult on_context_destroy(enum call_id call, CUcontext context)
{
    struct teardown teardown = teardown_begin(true);
    CUresult result = NEXT(CtxDestroy, call)(context);

    if (result == CUDA_SUCCESS)
        context_ended(context);
    return teardown_end(teardown, result);
}

/* The context has to be current, and is popped if this was its last user. */
CUresult on_context_detach(enum call_id call, CUcontext context)
{
    struct teardown teardown = teardown_begin(true);
    CUresult result = NEXT(CtxDetach, call)(context);
    CUcontext current;
    unsigned flags;

    if (result == CUDA_SUCCESS && device.context_current(&current) == CUDA_SUCCESS &&
        (current != context || device.context_flags(&flags) == CUDA_ERROR_CONTEXT_IS_DESTROYED))
        context_ended(context);
    return teardown_end(teardown, result);
}

CUresult on_primary_release(enum call_id call, CUdevice ordinal)
{
    struct teardown teardown = teardown_begin(count_retain(ordinal, 0) <= 1);
    CUresult result = NEXT(DevicePrimaryCtxRelease, call)(ordinal);

    if (result == CUDA_SUCCESS) {
        count_retain(ordinal, -1);
        if (primary_state(ordinal) != PRIMARY_ACTIVE)
            primary_ended(ordinal);
    }
    return teardown_end(teardown, result);
}

CUresult on_primary_reset(enum call_id call, CUdevice ordinal)
{
    struct teardown teardown = teardown_begin(true);
    CUresult result = NEXT(DevicePrimaryCtxReset, call)(ordinal);

    if (result == CUDA_SUCCESS)
        primary_ended(ordinal);
    return teardown_end(teardown, result);
}

/* The pool follows a green context's work through the primary context, so must know that one. */
static void introduce_primary(CUdevice ordinal)
{
    DevicePrimaryCtxRetain_call *retain = DRIVER(DevicePrimaryCtxRetain);
    DevicePrimaryCtxRelease_v2_call *release = DRIVER(DevicePrimaryCtxRelease_v2);
    CUcontext primary;

    if (!retain || !release || retain(&primary, ordinal) != CUDA_SUCCESS)
        return;
    pool_context_created(primary, true);
    release(ordinal);
}

CUresult on_green_create(enum call_id call, struct CUgreenCtx_st **green,
                         struct CUdevResourceDesc_st *resources, CUdevice ordinal, unsigned flags)
{
    CUresult result;

    WITH_MEMORY(result, NEXT(GreenCtxCreate, call)(green, resources, ordinal, flags));
    if (result == CUDA_SUCCESS) {
        introduce_primary(ordinal);
        pool_green_context_created();
    }
    return result;
}

/* It may have held the last reference to its primary context. */
CUresult on_green_destroy(enum call_id call, struct CUgreenCtx_st *green)
{
    DeviceGetCount_call *get_count = DRIVER(DeviceGetCount);
    struct teardown teardown = teardown_begin(true);
    CUcontext context = NULL;
    int count = 0;

    if (green && DRIVER(CtxFromGreenCtx))
        DRIVER(CtxFromGreenCtx)(&context, green);

    CUresult result = NEXT(GreenCtxDestroy, call)(green);
    if (result == CUDA_SUCCESS && context)
        context_ended(context);
    if (result == CUDA_SUCCESS && get_count)
        get_count(&count);
    for (CUdevice ordinal = 0; ordinal < count; ordinal++)
        if (primary_state(ordinal) == PRIMARY_INACTIVE)
            primary_ended(ordinal);
    return teardown_end(teardown, result);
}

CUresult on_enable_peer(enum call_id call, CUcontext peer, unsigned flags)
{
    CUresult result;

    WITH_MEMORY(result, NEXT(CtxEnablePeerAccess, call)(peer, flags));
    if (result == CUDA_SUCCESS)
        pool_peer_access_enabled();
    return noted(result);
}
