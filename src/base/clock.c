#include "base/clock.h"

#include "base/io.h"

#include <string.h>
#include <time.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

struct tick_source tick_source = {.scale = 1ULL << CLOCK_SCALE_BITS};

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

uint64_t clock_unix_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}

#if defined(__x86_64__)

#define CALIBRATION_NS (250 * NS_PER_US)
#define CALIBRATION_ROUNDS 16
#define READINGS 8
#define CPUID_POWER_LEAF 0x80000007
#define CPUID_INVARIANT_TSC (1U << 8)

/* The kernel's verdict comes first: it stops offering a counter that it has seen drift. */
static bool counter_is_steady(void)
{
    char sources[128];
    if (io_read_file("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources,
                     sizeof sources) > 0)
        return strncmp(sources, "tsc ", 4) == 0 || strstr(sources, " tsc ");
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(CPUID_POWER_LEAF, &eax, &ebx, &ecx, &edx) && (edx & CPUID_INVARIANT_TSC);
}

struct instant {
    uint64_t ns;
    uint64_t ticks;
    uint64_t doubt; /* ticks that passed while `ns` was read */
};

/* The tightest of a few readings, since any one of them may be interrupted. */
static struct instant read_both_clocks(void)
{
    struct instant best = {.doubt = UINT64_MAX};
    for (int i = 0; i < READINGS; i++) {
        uint64_t before = clock_read_counter();
        uint64_t ns = clock_now_ns();
        uint64_t doubt = clock_read_counter() - before;
        if (doubt < best.doubt)
            best = (struct instant){.ns = ns, .ticks = before + doubt / 2, .doubt = doubt};
    }
    return best;
}

/* Measures until the rate is certain to 0.1%. Returns 0 if the counter is not fit for use. */
static uint64_t counter_scale(void)
{
    if (!counter_is_steady())
        return 0;
    struct instant first = read_both_clocks();
    for (uint64_t round = 1; round <= CALIBRATION_ROUNDS; round++) {
        while (clock_now_ns() - first.ns < round * CALIBRATION_NS)
            continue;
        struct instant last = read_both_clocks();
        if (last.ticks <= first.ticks)
            return 0;
        uint64_t ticks = last.ticks - first.ticks;
        if ((first.doubt + last.doubt) / 2 <= ticks / 1000)
            return (uint64_t)(((unsigned __int128)(last.ns - first.ns) << CLOCK_SCALE_BITS) /
                              ticks);
    }
    return 0;
}

#elif defined(__aarch64__)

static uint64_t counter_scale(void)
{
    uint64_t hertz;
    __asm__ volatile("mrs %0, cntfrq_el0" : "=r"(hertz));
    return hertz ? (NS_PER_S << CLOCK_SCALE_BITS) / hertz : 0;
}

#endif

void clock_init(void)
{
    struct visit visit = visit_begin();
    uint64_t scale = counter_scale();
    if (scale)
        tick_source = (struct tick_source){.scale = scale, .is_counter = true};
    visit_end(visit);
}
