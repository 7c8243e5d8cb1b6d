/*
 * A lock that costs its usual holder no atomic instruction. On GPU hosts an atomic exchange takes
 * longer than all the rest of a pool hit.
 *
 * A thread that takes the lock many times in a row becomes its owner, and from then on only writes
 * down that it is inside. Anyone else takes the ordinary lock, removes the owner, and has the
 * kernel run a memory barrier on all the process's threads: after that, the owner has either seen
 * the removal or been seen inside. Without membarrier(2) there are no owners.
 *
 * A thread holds at most one such lock at a time.
 */
#ifndef GPUSHIM_POOL_COMMON_BIAS_H
#define GPUSHIM_POOL_COMMON_BIAS_H

#include <stddef.h>

#include "base/lock.h"

/* One per thread, in memory that outlives the thread. */
struct bias_holder {
    _Atomic(struct bias_lock *) inside;
};

struct bias_lock {
    _Atomic(struct bias_holder *) owner;
    struct bias_holder *previous;
    unsigned streak;
    struct lock lock;
};

extern HIDDEN atomic_bool bias_has_barrier;

void bias_init(void);

/*
 * The same trick for any flag. If one thread announces and then reads a second variable, and
 * another writes that variable, gathers and then reads the flag, at least one sees the other's
 * write.
 */
ALWAYS_INLINE void bias_announce(atomic_int *flag, int value)
{
    if (LIKELY(PEEK(bias_has_barrier))) {
        atomic_store_explicit(flag, value, memory_order_release);
        atomic_signal_fence(memory_order_seq_cst);
    } else {
        atomic_store(flag, value);
    }
}

void bias_gather(void);

void bias_acquire_slowly(struct bias_lock *lock, struct bias_holder *holder);

ALWAYS_INLINE void bias_leave(struct bias_holder *holder)
{
    atomic_store_explicit(&holder->inside, NULL, memory_order_release);
}

/* Succeeds for the owner alone, who may then use bias_leave in place of bias_release. */
ALWAYS_INLINE bool bias_enter(struct bias_lock *lock, struct bias_holder *holder)
{
    atomic_store_explicit(&holder->inside, lock, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(atomic_load_explicit(&lock->owner, memory_order_acquire) == holder))
        return true;
    bias_leave(holder);
    return false;
}

ALWAYS_INLINE void bias_acquire(struct bias_lock *lock, struct bias_holder *holder)
{
    if (UNLIKELY(!bias_enter(lock, holder)))
        bias_acquire_slowly(lock, holder);
}

ALWAYS_INLINE void bias_release(struct bias_lock *lock, struct bias_holder *holder)
{
    if (LIKELY(PEEK(holder->inside)))
        bias_leave(holder);
    else
        lock_release(&lock->lock);
}

#endif
