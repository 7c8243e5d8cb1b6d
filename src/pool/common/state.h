/* What every file of the pool needs: a home for its variables, and arithmetic on sizes. */
#ifndef GPUSHIM_POOL_COMMON_STATE_H
#define GPUSHIM_POOL_COMMON_STATE_H

#include "base/hash.h"
#include "base/lock.h"
#include "pool/pool.h"

#include <utlist.h>

/* All such variables lie in one section, which pool_forget clears. Zero must mean empty. */
#define POOL_STATE __attribute__((section("gpushim_pool")))

/* The time of the last housekeeping: idle memory needs no finer clock. */
extern HIDDEN _Atomic uint64_t coarse_now;

/* The driver's alignment, and the size in which it maps memory. */
#define GRAIN 512ULL
#define PAGE (2 * MIB)

/* No card has this much, and sums of such sizes cannot overflow. Larger requests are forwarded. */
#define LARGEST_REQUEST (1ULL << 42)

static inline uint64_t round_up(uint64_t size, uint64_t power_of_two)
{
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Numbers the sizes so that each doubling is cut into 2^bits equal classes. */
static inline unsigned size_class(uint64_t size, unsigned bits)
{
    uint64_t grains = size / GRAIN;
    unsigned shift = 63 - (unsigned)__builtin_clzll(grains | (1ULL << bits)) - bits;

    return (shift << bits) + (unsigned)(grains >> shift);
}

/* Rounds a multiple of GRAIN up to the smallest size of a class. */
static inline uint64_t size_class_ceiling(uint64_t size, unsigned bits)
{
    unsigned shift = 63 - (unsigned)__builtin_clzll(size | (GRAIN << bits)) - bits;

    return round_up(size, 1ULL << shift);
}

/* The top bits of the result are the well-mixed ones. */
static inline uint64_t scatter(uint64_t value)
{
    return value * 0x9e3779b97f4a7c15ULL;
}

#endif
