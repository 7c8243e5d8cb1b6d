#include "base/lock.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SPINS = 200,
    YIELDS = 50,
    SHORT_SLEEPS = 200,
};

void lock_pause(unsigned *round)
{
    if (*round < SPINS) {
        cpu_relax();
    } else if (*round < SPINS + YIELDS) {
        sched_yield();
    } else {
        /* The bare system call, because nanosleep is a cancellation point. */
        bool early = *round < SPINS + YIELDS + SHORT_SLEEPS;
        struct timespec pause = {.tv_nsec = early ? 20000 : 1000000};
        int saved = errno;

        syscall(SYS_nanosleep, &pause, NULL);
        errno = saved;
    }
    ++*round;
}

void lock_wait(struct lock *lock)
{
    unsigned round = 0;

    while (PEEK(lock->held) || !lock_try(lock))
        lock_pause(&round);
}
