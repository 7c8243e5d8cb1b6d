/*
 * The launch lock. `turn` counts up, and is odd while a launch holds it, so a waiter can tell one
 * holder that is stuck from many that come and go.
 */
#include "launch/launch.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/settings.h"

/* A launch takes microseconds, and waking a sleeper takes longer. Enough for a queue of dozens. */
#define SPIN_NS (200 * NS_PER_US)
#define SPINS_PER_LOOK_AT_CLOCK 32

struct launch_calls launch_device;

static struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t turn;
    _Atomic(CUfunction) function;
    atomic_int thread;
    _Atomic uint64_t stuck_turn; /* whose holder outstayed the timeout; others go round it */
    atomic_bool warned;
} lock;

static THREAD_LOCAL int thread_id;

static const char *name_of(CUfunction function)
{
    const char *name;

    if (!function)
        return "a graph";
    if (launch_device.function_name && launch_device.function_name(&name, function) == CUDA_SUCCESS)
        return name;
    if (launch_device.kernel_name &&
        launch_device.kernel_name(&name, (CUkernel)function) == CUDA_SUCCESS)
        return name;
    return "a kernel";
}

static void go_round(uint64_t turn)
{
    CUfunction function = PEEK(lock.function);
    int thread = PEEK(lock.thread);

    atomic_store(&lock.stuck_turn, turn);
    if (!atomic_exchange(&lock.warned, true))
        log_warn("thread %d has been launching %s for longer than GPUSHIM_SERIALIZE_TIMEOUT; "
                 "launches are not serialized until it returns",
                 thread, name_of(function));
}

static bool try_turn(struct launch *launch, uint64_t turn)
{
    if (turn % 2 || !atomic_compare_exchange_strong(&lock.turn, &turn, turn + 1))
        return false;
    launch->turn = turn + 1;
    POKE(lock.function, launch->function);
    POKE(lock.thread, thread_id);
    return true;
}

static void spin_while(uint64_t turn)
{
    for (int i = 0; i < SPINS_PER_LOOK_AT_CLOCK && PEEK(lock.turn) == turn; i++)
        cpu_relax();
}

static void wait_for_turn(struct launch *launch)
{
    uint64_t start = clock_now_ns();
    uint64_t watched = 0;
    uint64_t watched_since = start;
    unsigned round = 0;

    for (uint64_t turn; turn = PEEK(lock.turn), !try_turn(launch, turn);) {
        if (turn % 2 == 0)
            continue;
        if (turn == PEEK(lock.stuck_turn))
            return;
        spin_while(turn);
        if (PEEK(lock.turn) != turn)
            continue;

        uint64_t now = clock_now_ns();
        if (turn != watched) {
            watched = turn;
            watched_since = now;
        }
        if (now - watched_since >= settings.serialize_timeout_ns)
            go_round(turn);
        else if (now - start > SPIN_NS)
            lock_pause(&round);
    }
}

void launch_enter(struct launch *launch)
{
    if (UNLIKELY(!thread_id))
        thread_id = (int)syscall(SYS_gettid);
    if (LIKELY(try_turn(launch, PEEK(lock.turn))))
        return;

    uint64_t start = clock_ticks();
    wait_for_turn(launch);
    launch->waited_ticks += clock_ticks() - start;
}

void launch_leave(struct launch *launch)
{
    if (launch->turn)
        atomic_store_explicit(&lock.turn, launch->turn + 1, memory_order_release);
    launch->turn = 0;
}

void launch_after_fork(void)
{
    POKE(lock.turn, 0);
    POKE(lock.stuck_turn, 0);
    thread_id = 0;
}
