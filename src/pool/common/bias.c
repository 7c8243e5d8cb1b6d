#include "pool/common/bias.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

/* Removing an owner takes microseconds; this many uses in a row have paid for one removal. */
#define STREAK_TO_OWN 1024

/* Far longer than any store stays in a processor's buffer. */
#define DRAIN_NS 10000000

atomic_bool bias_has_barrier;

void bias_init(void)
{
    bias_has_barrier =
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

static void barrier_on_all_threads(void)
{
    if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0)
        return;

    /* The program has sandboxed itself since. Time does the same job, once for each lock. */
    bias_has_barrier = false;
    unsigned round = 0;
    for (uint64_t end = clock_now_ns() + DRAIN_NS; clock_now_ns() < end;)
        lock_pause(&round);
}

void bias_gather(void)
{
    if (bias_has_barrier)
        barrier_on_all_threads();
}

static void remove_owner(struct bias_lock *lock, struct bias_holder *owner)
{
    unsigned round = 0;

    atomic_store(&lock->owner, NULL);
    barrier_on_all_threads();
    while (atomic_load(&owner->inside) == lock)
        lock_pause(&round);
}

void bias_acquire_slowly(struct bias_lock *lock, struct bias_holder *holder)
{
    lock_acquire(&lock->lock);

    struct bias_holder *owner = PEEK(lock->owner);
    if (owner)
        remove_owner(lock, owner);

    lock->streak = lock->previous == holder ? lock->streak + 1 : 0;
    lock->previous = holder;
    if (lock->streak >= STREAK_TO_OWN && PEEK(bias_has_barrier))
        atomic_store(&lock->owner, holder);
}
