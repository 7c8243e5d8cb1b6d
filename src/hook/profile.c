#include "hook/profile.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "hook/handlers.h"
#include "hook/loader.h"
#include "launch/name.h"
#include "profile/collector.h"
#include "profile/nvtx.h"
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
    return finish(NO_ROW, 0, result);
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

/* NVTX: each copy of it asks the environment for a tool, at its first call. */

EXPORT int InitializeInjectionNvtx2(tool_table_getter *get_table);

static bool wants_ranges(void)
{
    struct settings early;

    settings_peek("GPUSHIM_KERNELS", &early);
    return early.kernels;
}

int InitializeInjectionNvtx2(tool_table_getter *get_table)
{
    return wants_ranges() && nvtx_attach(get_table);
}

static NOINLINE char *offer_as_tool(void)
{
    Dl_info self;

    return wants_ranges() && dladdr((void *)offer_as_tool, &self) ? (char *)self.dli_fname : NULL;
}

/*
 * NVTX may ask before CUDA starts. Setting its variable that early would change the environment of
 * every process that inherits the preload, so only the answer changes, and only if there is none.
 */
EXPORT EARLY char *getenv(const char *name)
{
    static void *found;
    char *(*next)(const char *) = (char *(*)(const char *))loader_next_once(&found, "getenv");
    char *value = next(name);

    return value || !early_equal(name, TOOL_PATH_VARIABLE) ? value : offer_as_tool();
}

/* CUPTI: it does not tell one client that another has come, so their first calls are watched. */

// NOLINTBEGIN(bugprone-macro-parentheses): these take lists that are in parentheses already
#define CLAIMS(X)                                                                       \
    X(cuptiSubscribe, (void *handle, void *listen, void *data), (handle, listen, data)) \
    X(cuptiSubscribe_v2, (void *handle, void *listen, void *data, void *options),       \
      (handle, listen, data, options))                                                  \
    X(cuptiActivityRegisterCallbacks, (void *give, void *take), (give, take))           \
    X(cuptiActivityRegisterTimestampCallback, (void *read_clock), (read_clock))

/* What the caller would have been bound to without this library's export. */
static void *past_export(const char *symbol, const void *caller)
{
    void *function = loader_find(RTLD_NEXT, symbol);

    if (!function)
        function = loader_find_near(symbol, caller);
    return loader_same_object(function, (void *)past_export) ? NULL : function;
}

/* After a tail call, the return address is in some other object than the true caller's. */
static void *claim(const char *symbol, const void *caller)
{
    void *function = past_export(symbol, caller);
    void *library = function ? NULL : cupti_loaded();

    if (library)
        function = loader_find(library, symbol);
    if (function)
        collector_give_way();
    return function;
}

#define DEFINE_CLAIM(symbol, parameters, arguments)                                             \
    EXPORT int symbol parameters;                                                               \
    int symbol parameters                                                                       \
    {                                                                                           \
        int(*next) parameters = (int(*) parameters)claim(#symbol, __builtin_return_address(0)); \
        return next ? next arguments : COLLECT_NOT_STARTED;                                     \
    }
CLAIMS(DEFINE_CLAIM)
// NOLINTEND(bugprone-macro-parentheses)

#define OR_IS(name, parameters, arguments) || early_equal(symbol, #name)

EARLY bool profile_is_claim(const char *symbol)
{
    return symbol && symbol[0] == 'c' && (false CLAIMS(OR_IS));
}

/* The program will call the answer directly, so the lookup is the last chance to give way. */
void *profile_look_up_claim(void *handle, const char *symbol, const void *caller)
{
    void *answer = loader_next_dlsym()(handle, symbol);
    int saved = errno;

    if (loader_same_object(answer, (void *)past_export)) {
        answer = past_export(symbol, caller);
        if (!answer) /* a lookup that is sure to fail gives dlerror its message */
            answer = loader_next_dlsym()(RTLD_NEXT, symbol);
    }
    if (answer)
        collector_give_way();
    errno = saved;
    return answer;
}
