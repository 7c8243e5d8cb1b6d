/*
 * Keeps the pool's own driver calls away from stream captures, which they would destroy, and from
 * context teardown, which would destroy their events.
 *
 * Any number of threads pass at once, each writing only its own record. Whoever closes the gate
 * adds to `halts`, which also turns hits away, and then waits for those inside.
 */
#ifndef GPUSHIM_POOL_GATE_GATE_H
#define GPUSHIM_POOL_GATE_GATE_H

#include "pool/common/thread.h"

#define HALT_OFF 0x1ULL
#define HALT_FAULT 0x2ULL
#define HALT_EXIT 0x4ULL
#define HALT_TEARDOWN 0x8ULL /* a count, in the bits of HALT_TEARDOWNS */
#define HALT_TEARDOWNS 0xfffffff8ULL
#define HALT_CAPTURE 0x100000000ULL /* a count, in the upper half */

enum gate_state {
    GATE_OUTSIDE,
    GATE_WAITING, /* for the device, in a context of the program's choosing; holds off only exit */
    GATE_RELAXED, /* holds off teardown too, but a capture may begin */
    GATE_HELD,    /* holds off captures too, so must not wait for the device */
};

/* On a line of its own: every hit reads it. */
struct halts {
    _Alignas(CACHE_LINE) _Atomic uint64_t reasons;
};
extern HIDDEN struct halts halts;

ALWAYS_INLINE uint64_t gate_halts(void)
{
    return atomic_load_explicit(&halts.reasons, memory_order_acquire);
}

/*
 * As gate_halts, but sits out another thread's teardown, within reason. Until that is over the
 * driver may be reusing addresses and handles that the pool still has on its books.
 */
uint64_t gate_settled_halts(void);

/* Around a teardown, on the thread that does it. */
void gate_teardown_begin(void);
void gate_teardown_end(void);

/* Fails when halted, or when another interposer has called back in from inside the gate. */
bool gate_enter(struct thread *self);

/* Lets captures begin, and makes this thread's calls harmless to them, except context-wide ones. */
void gate_relax(struct thread *self);

/* The same, before a wait for the device. Only gate_leave may follow that. */
void gate_wait(struct thread *self);

/* Enters in the relaxed state, even while captures are open or the pool is off. */
bool gate_enter_relaxed(struct thread *self);

void gate_leave(struct thread *self);

/* Waits until no other thread is in this state or a stronger one, or until the time is up. */
void gate_drain(enum gate_state state, uint64_t patience_ns);

/* Why gate_enter would fail. */
enum forward_reason gate_reason(void);

#endif
