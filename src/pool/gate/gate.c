#include "pool/gate/gate.h"

#include "base/clock.h"
#include "pool/gate/exit.h"

POOL_STATE struct halts halts;

#define SIT_OUT_NS (5 * NS_PER_S)

static THREAD_LOCAL bool tearing_down;

void gate_teardown_begin(void)
{
    tearing_down = true;
    atomic_fetch_add(&halts.reasons, HALT_TEARDOWN);
}

void gate_teardown_end(void)
{
    atomic_fetch_sub(&halts.reasons, HALT_TEARDOWN);
    tearing_down = false;
}

uint64_t gate_settled_halts(void)
{
    if (LIKELY(!(gate_halts() & HALT_TEARDOWNS)) || tearing_down)
        return gate_halts();

    uint64_t start = clock_now_ns();
    unsigned round = 0;
    while (gate_halts() & HALT_TEARDOWNS && clock_now_ns() - start < SIT_OUT_NS)
        lock_pause(&round);
    return gate_halts();
}

static bool enter_unless(struct thread *self, uint64_t reasons)
{
    if (PEEK(self->gate) != GATE_OUTSIDE)
        return false;
    do {
        bias_announce(&self->gate, GATE_HELD);
        if (!(atomic_load(&halts.reasons) & reasons))
            return true;
        gate_leave(self);
    } while (!(gate_settled_halts() & reasons));
    return false;
}

bool gate_enter(struct thread *self)
{
    return enter_unless(self, UINT64_MAX);
}

void gate_relax(struct thread *self)
{
    if (PEEK(self->gate) != GATE_HELD)
        return;
    self->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (device.exchange_capture_mode(&self->capture_mode) == CUDA_SUCCESS)
        atomic_store_explicit(&self->gate, GATE_RELAXED, memory_order_release);
}

void gate_wait(struct thread *self)
{
    gate_relax(self);
    if (PEEK(self->gate) == GATE_RELAXED)
        atomic_store_explicit(&self->gate, GATE_WAITING, memory_order_release);
}

bool gate_enter_relaxed(struct thread *self)
{
    if (!enter_unless(self, HALT_TEARDOWNS | HALT_FAULT | (this_thread_exits ? 0 : HALT_EXIT)))
        return false;
    gate_relax(self);
    if (PEEK(self->gate) == GATE_RELAXED)
        return true;
    gate_leave(self);
    return false;
}

void gate_leave(struct thread *self)
{
    if (PEEK(self->gate) == GATE_RELAXED || PEEK(self->gate) == GATE_WAITING)
        device.exchange_capture_mode(&self->capture_mode);
    atomic_store_explicit(&self->gate, GATE_OUTSIDE, memory_order_release);
}

void gate_drain(enum gate_state state, uint64_t patience_ns)
{
    uint64_t start = clock_now_ns();

    bias_gather();
    for (struct thread *thread = thread_first(); thread; thread = thread->next) {
        unsigned round = 0;

        while (thread != this_thread && atomic_load(&thread->gate) >= (int)state &&
               clock_now_ns() - start < patience_ns)
            lock_pause(&round);
    }
}

enum forward_reason gate_reason(void)
{
    uint64_t reasons = gate_halts();

    if (reasons & HALT_OFF)
        return FORWARD_POOL_OFF;
    if (reasons & HALT_EXIT)
        return FORWARD_EXITING;
    if (reasons & HALT_FAULT)
        return FORWARD_FAULT;
    return reasons >= HALT_CAPTURE ? FORWARD_CAPTURE : FORWARD_CONTEXT;
}
