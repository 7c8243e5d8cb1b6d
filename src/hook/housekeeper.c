#include "hook/housekeeper.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "base/log.h"
#include "hook/handlers.h"
#include "launch/launch.h"
#include "profile/collector.h"
#include "stats/dump.h"
#include "stats/process.h"
#include "trace/trace.h"

static atomic_bool running;
static atomic_bool main_may_be_gone;

static void main_thread_ends(void *unused)
{
    (void)unused;
    atomic_store(&main_may_be_gone, true);
}

static pthread_key_t main_key;
static bool have_main_key;

void housekeeper_watch_main_thread(void)
{
    if (!have_main_key)
        have_main_key = pthread_key_create(&main_key, main_thread_ends) == 0;
    if (have_main_key)
        pthread_setspecific(main_key, &main_key);
}

/* An ended main thread still counts, as a zombie. With no /proc, leaving is the safe answer. */
static bool is_last_thread(void)
{
    return process_thread_count() <= 2;
}

static uint64_t period_ns(void)
{
    uint64_t period = UINT64_MAX;

    if (settings.output[0] && settings.interval_ns < period)
        period = settings.interval_ns;
    if (settings.serialize > SERIALIZE_SUBMIT && settings.serialize_timeout_ns / 4 < period)
        period = settings.serialize_timeout_ns / 4;
    return pool_housekeeping_period(period);
}

static void *keep_house(void *unused)
{
    uint64_t period = period_ns();
    uint64_t last_snapshot = clock_now_ns();

    (void)unused;
    pthread_setname_np(pthread_self(), "gpushim");
    while (!atomic_load(&main_may_be_gone) || !is_last_thread()) {
        nanosleep(&(struct timespec){.tv_nsec = (long)period}, NULL);

        collector_flush();

        uint64_t now = clock_now_ns();
        if (now - last_snapshot >= settings.interval_ns) {
            struct pool_figures figures;

            pool_read_figures(&figures);
            dump_snapshot(&figures);
            last_snapshot = now;
        }
        launch_watch(now);
        trace_flush();
        pool_housekeep(now, period);
    }
    return NULL;
}

static bool is_needed(void)
{
    return settings.pool || settings.kernels || tracing || settings.output[0] ||
           settings.serialize > SERIALIZE_SUBMIT;
}

void housekeeper_start(void)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;

    if (!is_needed() || atomic_exchange(&running, true))
        return;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, keep_house, NULL) == 0)
        pthread_detach(thread);
    else
        log_warn("cannot start a thread: idle memory will not decay, and no snapshot is written");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The thread that forked is the child's main thread. */
void housekeeper_after_fork(void)
{
    atomic_store(&running, false);
    atomic_store(&main_may_be_gone, false);
    housekeeper_watch_main_thread();
}
