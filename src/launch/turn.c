#include "launch/turn.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/settings.h"
#include "launch/name.h"

/* A launch takes microseconds, and waking a sleeper takes longer. Enough for a queue of dozens. */
#define SPIN_NS (200 * NS_PER_US)

/* A thread that has waited this long sleeps most of the time, so the others leave it a turn. */
#define STARVING_NS (5 * NS_PER_MS)

#define SPINS_PER_LOOK_AT_CLOCK 32

static struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t turn;
    _Atomic(CUfunction) function;
    atomic_int thread;
    _Atomic uint64_t stuck_turn; /* whose holder outstayed the timeout; others go round it */
    atomic_uint starving;
    atomic_bool warned;
} lock;

static THREAD_LOCAL int thread_id;

static bool is_held(uint64_t turn)
{
    return turn % 2 != 0;
}

static void go_round(uint64_t turn)
{
    CUfunction function = PEEK(lock.function);
    int thread = PEEK(lock.thread);

    atomic_store(&lock.stuck_turn, turn);
    if (function != TURN_TEARDOWN && !atomic_exchange(&lock.warned, true))
        log_warn("thread %d has been %s %s for longer than GPUSHIM_SERIALIZE_TIMEOUT; "
                 "launches are not serialized until it returns",
                 thread, settings.serialize == SERIALIZE_SYNC ? "waiting for" : "launching",
                 launch_label(function, launch_kernel_name(function)).text);
}

static bool try_turn(uint64_t turn, CUfunction function)
{
    if (is_held(turn) || !atomic_compare_exchange_strong(&lock.turn, &turn, turn + 1))
        return false;
    POKE(lock.function, function);
    POKE(lock.thread, thread_id);
    return true;
}

struct watch {
    uint64_t turn;
    uint64_t since;
};

static void apply_timeout(struct watch *watch, uint64_t turn, uint64_t now)
{
    if (turn != watch->turn)
        *watch = (struct watch){turn, now};
    else if (is_held(turn) && now - watch->since >= settings.serialize_timeout_ns)
        go_round(turn);
}

static void spin_while(uint64_t turn)
{
    for (int i = 0; i < SPINS_PER_LOOK_AT_CLOCK && PEEK(lock.turn) == turn; i++)
        cpu_relax();
}

static uint64_t wait_for_turn(CUfunction function)
{
    uint64_t start = clock_now_ns();
    struct watch watch = {0};
    bool starving = false;
    unsigned round = 0;
    uint64_t turn;

    for (;;) {
        turn = PEEK(lock.turn);
        if ((starving || !PEEK(lock.starving)) && try_turn(turn, function))
            break;
        if (is_held(turn) && turn == PEEK(lock.stuck_turn))
            break;
        spin_while(turn);

        uint64_t now = clock_now_ns();
        if (!starving && now - start > STARVING_NS) {
            starving = true;
            atomic_fetch_add(&lock.starving, 1);
        }
        if (PEEK(lock.turn) != turn)
            continue;
        apply_timeout(&watch, turn, now);
        if (now - start > SPIN_NS)
            lock_pause(&round);
    }
    if (starving)
        atomic_fetch_sub(&lock.starving, 1);
    return is_held(turn) ? 0 : turn + 1;
}

uint64_t turn_take(CUfunction function, uint64_t *waited_ticks)
{
    uint64_t turn = PEEK(lock.turn);

    if (UNLIKELY(!thread_id))
        thread_id = (int)syscall(SYS_gettid);
    if (LIKELY(!PEEK(lock.starving) && try_turn(turn, function)))
        return turn + 1;

    uint64_t start = clock_ticks();
    turn = wait_for_turn(function);
    *waited_ticks += clock_ticks() - start;
    return turn;
}

void turn_end(uint64_t turn)
{
    if (turn)
        atomic_store_explicit(&lock.turn, turn + 1, memory_order_release);
}

void turn_watch(uint64_t now_ns)
{
    static struct watch watch;

    apply_timeout(&watch, PEEK(lock.turn), now_ns);
}

void turn_after_fork(void)
{
    POKE(lock.turn, 0);
    POKE(lock.stuck_turn, 0);
    POKE(lock.starving, 0);
    thread_id = 0;
}
