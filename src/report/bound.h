/* What limits a program, judged from the GPU's busy time and the host's time in calls. */
#ifndef GPUSHIM_REPORT_BOUND_H
#define GPUSHIM_REPORT_BOUND_H

#include "report/report.h"

/* Enumerator, value in the file, and the words after "bound by". */
#define BOUNDS(X)                                   \
    X(BOUND_UNKNOWN, "unknown", "")                 \
    X(BOUND_KERNELS, "kernels", "its kernels")      \
    X(BOUND_COPIES, "copies", "copies and memsets") \
    X(BOUND_LAUNCHES, "launches", "launches")       \
    X(BOUND_ALLOCATION, "allocation", "allocation") \
    X(BOUND_HOST, "host", "other work on the host")

enum bound {
    BOUNDS(ENUMERATOR)
};

/* Where a run's time went, summed over threads, devices and processes. */
struct time_spent {
    uint64_t startup_ns;
    uint64_t launch_ns;
    uint64_t allocation_ns; /* frees too */
    uint64_t kernel_ns;
    uint64_t copy_ns;
};

struct time_spent bound_time_spent(const struct report *report);

/* The run's length, once for each device that did any work: what the busy time is a share of. */
uint64_t bound_available_ns(const struct report *report);

/* Whether the busy time stands for the run as a whole. */
bool bound_is_busy_known(const struct report *report);

enum bound bound_of(const struct report *report);
const char *bound_key(enum bound bound);
const char *bound_words(enum bound bound);

#endif
