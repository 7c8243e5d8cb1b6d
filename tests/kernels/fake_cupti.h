/* Controls of a stand-in for CUPTI, libcupti.so.13, which records whatever a test tells it to.
 *
 * Like the real one, it keeps a buffer until that is full or flushed, holds back one with
 * unfinished work from any but a forced flush, and hands it to whichever client registered last.
 * FAKE_CUPTI=taken gives it another subscriber, and FAKE_CUPTI=broken makes enabling fail. */
#ifndef GPUSHIM_TESTS_FAKE_CUPTI_H
#define GPUSHIM_TESTS_FAKE_CUPTI_H

#include "profile/cupti.h"

/* What its clock reads, always. */
#define FAKE_NOW_NS 1700000000000000000ULL

union fake_record {
    uint32_t kind;
    struct kernel_record kernel;
    struct memory_record memory;
};

struct fake_controls {
    void (*add)(union fake_record record); /* ignored unless its kind is enabled */
    void (*drop)(size_t records);
    void (*shut_down)(void); /* as CUDA's exit does: whatever was not flushed is gone */
};

#endif
