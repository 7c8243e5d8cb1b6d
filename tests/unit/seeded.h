/* Random numbers that are the same in every run (SplitMix64). */
#ifndef GPUSHIM_TESTS_SEEDED_H
#define GPUSHIM_TESTS_SEEDED_H

#include <stdint.h>

static inline uint64_t seeded_next(uint64_t *seed)
{
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

/* Below 2^bits, with every length about as likely as any other. */
static inline uint64_t seeded_magnitude(uint64_t *seed, unsigned bits)
{
    uint64_t value = seeded_next(seed) >> (64 - bits);
    return value >> seeded_next(seed) % bits;
}

#endif
