#include "pool/gate/exit.h"

#include <pthread.h>
#include <time.h>

#include "base/clock.h"
#include "pool/gate/gate.h"

/* For threads that are in the gate, waiting for the device. */
#define DRAIN_NS (500 * NS_PER_MS)

/* An exiting thread that sleeps this long, outside a teardown, may be joining the one held back. */
#define ASLEEP_NS (100 * NS_PER_MS)

/* It may also be polling for it. No thread is held later than this after the exit began. */
#define LONGEST_HOLD_NS (2 * NS_PER_S)

THREAD_LOCAL bool this_thread_exits;
POOL_STATE static _Atomic clockid_t exit_cpu_clock;
POOL_STATE static _Atomic uint64_t exit_began_ns;
POOL_STATE static _Atomic uint64_t cpu_when_asleep;

void pool_exiting(void)
{
    clockid_t clock;

    if (gate_halts() & HALT_EXIT)
        return;
    this_thread_exits = true;
    if (pthread_getcpuclockid(pthread_self(), &clock) == 0) {
        exit_cpu_clock = clock;
        exit_began_ns = clock_now_ns();
    }
    atomic_fetch_or(&halts.reasons, HALT_EXIT);
    gate_drain(GATE_WAITING, DRAIN_NS);
}

static uint64_t exit_cpu_ns(void)
{
    struct timespec time = {0};

    clock_gettime(exit_cpu_clock, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

void exit_sit_out(void)
{
    if (!exit_began_ns || this_thread_exits)
        return;

    uint64_t cpu = 0;
    uint64_t moved = 0;
    for (unsigned round = 0; clock_now_ns() - exit_began_ns < LONGEST_HOLD_NS; lock_pause(&round)) {
        uint64_t cpu_now = exit_cpu_ns();

        if (cpu_now != cpu || gate_halts() & HALT_TEARDOWNS) {
            cpu = cpu_now;
            moved = clock_now_ns();
        }
        if (clock_now_ns() - moved >= ASLEEP_NS)
            cpu_when_asleep = cpu;
        if (cpu == cpu_when_asleep)
            return;
    }
}
