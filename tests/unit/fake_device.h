/* A device of addresses only, with one context. Its events pass when the test says so. */
#ifndef GPUSHIM_TESTS_FAKE_DEVICE_H
#define GPUSHIM_TESTS_FAKE_DEVICE_H

#include "pool/pool.h"

#define FAKE_MEMORY (16 * GIB)
#define FAKE_STREAM(index) ((CUstream)(uintptr_t)(0x1000 + 0x100 * (index)))

struct fake_device {
    bool busy; /* no event passes */
    uint64_t allocated_bytes;
    uint64_t allocations;
    uint64_t events_recorded;
};

extern struct fake_device fake;

/* An empty pool over an empty device, with one NAME=value setting, or none if null. */
void fake_device_start(char *setting);

struct pool_figures figures_now(void);

#endif
