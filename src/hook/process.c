#include "hook/process.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "hook/handlers.h"
#include "hook/handlers/contexts.h"
#include "hook/handlers/observed.h"
#include "hook/handlers/shortage.h"
#include "hook/housekeeper.h"
#include "hook/lookup/loader.h"
#include "hook/profile.h"
#include "hook/sanitizer.h"
#include "hook/wiring.h"
#include "launch/launch.h"
#include "profile/collector.h"
#include "stats/dump.h"
#include "stats/stacks.h"
#include "trace/trace.h"

static atomic_bool started;

static void after_fork(void)
{
    pool_forget();
    pool_init();
    launch_after_fork();
    contexts_after_fork();
    housekeeper_after_fork();
    stats_after_fork();
    shortage_init();
    if (settings.stacks)
        stacks_after_fork();
    if (settings.kernels)
        collector_prepare();
    dump_after_fork();
    trace_after_fork();
}

static void write_final_report(void)
{
    struct pool_figures figures;

    if (!atomic_load(&started))
        return;
    trace_finish();
    pool_read_figures(&figures);
    dump_final(&figures);
}

/* A CUDA call from another library's constructor may come before this one's. */
static void note_origin(void)
{
    static atomic_bool noted;

    if (atomic_exchange(&noted, true))
        return;
    log_init();
    dump_remember_start();
}

static void start(void)
{
    note_origin();
    settings_load();
    sanitizer_make_way();
    clock_init();
    stats_init();
    wiring_connect();
    if (settings.kernels)
        profile_init();
    pool_init();
    dump_init();
    trace_start();
    observed_init();
    shortage_init();
    pthread_atfork(NULL, NULL, after_fork);
    at_quick_exit(write_final_report);
    atomic_store(&started, true);
}

bool process_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static THREAD_LOCAL bool starting;

    if (starting)
        return false;
    starting = true;

    /* First, since a thread waiting for the start may be in dlopen, holding the loader's lock. */
    for (enum call_id call = 0; call < CALL_COUNT && !atomic_load(&started); call++)
        driver_resolve(call);
    pthread_once(&once, start);
    starting = false;
    return true;
}

bool process_has_started(void)
{
    return atomic_load(&started);
}

static void notice_exit(void)
{
    launch_exiting();
    pool_exiting();
}

/*
 * Exit handlers run last to first, and the driver and each copy of the runtime add theirs as they
 * start. One set at the first use of each call comes before them all.
 */
void process_expect_exit(enum call_id call)
{
    static atomic_bool expected[CALL_COUNT];

    if (!PEEK(expected[call]) && !atomic_exchange(&expected[call], true))
        atexit(notice_exit);
}

void process_cuda_is_up(void)
{
    struct pool_figures figures;

    pool_read_figures(&figures);
    dump_snapshot(&figures);
    if (settings.kernels)
        profile_cuda_is_up();
    housekeeper_start();
}

static void on_last_exit_handler(int status, void *unused)
{
    (void)status;
    (void)unused;
    write_final_report();
}

/* A handler set this early runs after every destructor, so their calls are in the report too. */
__attribute__((constructor)) static void on_load(void)
{
    note_origin();
    housekeeper_watch_main_thread();
    on_exit(on_last_exit_handler, NULL);
}

static _Noreturn void leave(const char *name, int status)
{
    void (*next)(int) = (void (*)(int))loader_next_function(name);

    write_final_report();
    if (next)
        next(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORT void _exit(int status)
{
    leave("_exit", status);
}

EXPORT void _Exit(int status)
{
    leave("_Exit", status);
}
