/* Time. A tick is the unit of the cheapest steady clock: the cycle counter, or else a nanosecond.
 * Only the difference of two readings, both taken after clock_init(), has a meaning. */
#ifndef GPUSHIM_BASE_CLOCK_H
#define GPUSHIM_BASE_CLOCK_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL
#define CLOCK_SCALE_BITS 32

struct tick_source {
    uint64_t scale; /* nanoseconds per tick, times 2^CLOCK_SCALE_BITS */
    bool is_counter;
};

extern HIDDEN struct tick_source tick_source;

/* Chooses the clock. Where its rate has to be measured, this takes a quarter of a millisecond. */
void clock_init(void);

uint64_t clock_now_ns(void);  /* monotonic */
uint64_t clock_unix_ns(void); /* since 1970 */

ALWAYS_INLINE uint64_t clock_read_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
#error "gpushim is for x86-64 and aarch64"
#endif
}

ALWAYS_INLINE uint64_t clock_ticks(void)
{
    return LIKELY(tick_source.is_counter) ? clock_read_counter() : clock_now_ns();
}

/* A thread that moves between cores can see the counter step back; that counts as no time. */
ALWAYS_INLINE uint64_t clock_ticks_to_ns(uint64_t ticks)
{
    if (UNLIKELY((int64_t)ticks < 0))
        return 0;
    return (uint64_t)((unsigned __int128)ticks * tick_source.scale >> CLOCK_SCALE_BITS);
}

#endif
