/*
 * A lock for short sections. Zeroed memory is an open lock, so a forked child gets fresh ones by
 * clearing them. Releasing is a plain store; the price is that waiters poll, with growing pauses.
 */
#ifndef GPUSHIM_BASE_LOCK_H
#define GPUSHIM_BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

struct lock {
    atomic_bool held;
};

/* One pause of a polling loop: spins at first, then yields, then sleeps. Start with *round = 0. */
void lock_pause(unsigned *round);

void lock_wait(struct lock *lock);

ALWAYS_INLINE void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

ALWAYS_INLINE bool lock_try(struct lock *lock)
{
    return !atomic_exchange_explicit(&lock->held, true, memory_order_acquire);
}

ALWAYS_INLINE void lock_acquire(struct lock *lock)
{
    if (UNLIKELY(!lock_try(lock)))
        lock_wait(lock);
}

ALWAYS_INLINE void lock_release(struct lock *lock)
{
    atomic_store_explicit(&lock->held, false, memory_order_release);
}

/* For values that have one writer at a time, and readers that can do with a recent value. */
#define PEEK(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define POKE(variable, value) atomic_store_explicit(&(variable), (value), memory_order_relaxed)
#define BUMP(variable, amount) POKE(variable, PEEK(variable) + (amount))

/* Makes such a member for each entry of a list of names. */
#define ATOMIC_FIELD(name) _Atomic uint64_t name;

/* Raises *variable to at least value, and returns what it then holds. */
static inline uint64_t atomic_raise(_Atomic uint64_t *variable, uint64_t value)
{
    uint64_t seen = atomic_load(variable);

    while (seen < value && !atomic_compare_exchange_weak(variable, &seen, value))
        continue;
    return seen < value ? value : seen;
}

#endif
