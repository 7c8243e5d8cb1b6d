/*
 * Finds where each call goes after its hook: to the next definition, so that another preload still
 * sees it; else to whatever a lookup answered; else to the driver that the program loaded.
 *
 * Another interposer may take a hook of ours for the driver's function. So calls to it go through
 * a relay, and a hook that is reached from there hands the call straight to the driver.
 */
#include <dlfcn.h>

#include "hook/calls.h"
#include "hook/lookup/loader.h"
#include "hook/process.h"
#include "pool/pool.h"

struct destination destinations[CALL_COUNT];
THREAD_LOCAL bool relaying;

static atomic_bool looked_up;

/* Once found the handle is kept, and with it the driver stays loaded. */
void *driver_handle(void)
{
    static _Atomic(void *) handle;

    if (!atomic_load(&handle)) {
        void *loaded = loader_open_loaded("libcuda.so.1");

        if (loaded)
            atomic_store(&handle, loaded);
    }
    return atomic_load(&handle);
}

/*
 * A program that opens the driver privately and looks its calls up never meets another preload's
 * exports. Nor may it now: their RTLD_NEXT would find nothing to call.
 */
static void *next_definition(enum call_id call)
{
    if (atomic_load(&looked_up) && !loader_find(RTLD_NEXT, "cuGetErrorName"))
        return NULL;
    return loader_find(RTLD_NEXT, calls[call].symbol);
}

static void *choose(enum call_id call, void *answer)
{
    struct destination *destination = &destinations[call];
    void *handle = driver_handle();
    void *driver = handle ? loader_find(handle, calls[call].symbol) : NULL;
    void *next = next_definition(call);

    if (!next || next == driver)
        next = answer ? answer : driver;
    if (!next)
        return NULL;
    if (loader_same_object(next, driver) || !calls[call].relay) {
        atomic_store(&destination->driver, next);
    } else {
        atomic_store(&destination->driver, driver);
        atomic_store(&destination->interposer, next);
        atomic_store(&destination->direct, false);
        next = calls[call].relay;
    }

    /* With no driver yet, the choice may still change. */
    if (handle)
        atomic_store(&destination->next, next);
    return next;
}

void *driver_resolve(enum call_id call)
{
    void *next = atomic_load(&destinations[call].next);

    return next ? next : choose(call, NULL);
}

void *driver_substitute(enum call_id call, void *answer)
{
    atomic_store(&looked_up, true);
    if (answer != calls[call].hook && !atomic_load(&destinations[call].interposer) &&
        answer != atomic_load(&destinations[call].next))
        choose(call, answer);
    return calls[call].hook;
}

bool driver_prepare(enum call_id call, void **bypass)
{
    struct destination *destination = &destinations[call];

    *bypass = driver_resolve(call);
    if (!*bypass || !driver_handle())
        return false;
    if (relaying && *bypass == calls[call].relay) {
        *bypass = atomic_load(&destination->driver);
        return false;
    }

    /* A lookup alone is no CUDA call: a process that stops there stays silent. */
    if (call != CALL_GetProcAddress && call != CALL_GetProcAddress_v2) {
        if (!process_start())
            return false;
        process_expect_exit(call);
    }
    if (calls[call].per_thread)
        pool_stream_in_use(CU_STREAM_DEFAULT);
    if (*bypass != calls[call].relay)
        atomic_store(&destination->direct, true);
    return true;
}
