/* What GPUSHIM_KERNELS adds to a report: rows for kernels, copies and ranges, and the GPU's time.
 *
 * A section is the rows of one of those three sorts. A row only ever grows, so the library's
 * reports point at the very rows that are being recorded in; sparse.h has the rules for that.
 */
#ifndef GPUSHIM_REPORT_ACTIVITY_H
#define GPUSHIM_REPORT_ACTIVITY_H

#include "report/sparse.h"

/* In a section. Whatever comes later shares one more row. */
#define MOST_NAMES_IN_SECTION 10000

/* How many histograms a writer may have expanded at once. */
#define ACTIVITY_SCRATCHES 6

enum section {
    SECTION_KERNELS,
    SECTION_COPIES,
    SECTION_RANGES,
    SECTION_COUNT,
};

struct section_words {
    const char *key;      /* of its list in the file */
    const char *one;      /* "kernel" */
    const char *time_key; /* of a row's `time` */
    const char *other;    /* the name of the shared row */
};

extern HIDDEN const struct section_words section_words[SECTION_COUNT];

/* The calls of one name that were made inside a range. */
struct inner_call {
    _Atomic(struct inner_call *) next;
    _Atomic uint64_t count;
    _Atomic uint64_t total_ns;
    char name[];
};

struct activity_row {
    const char *name;
    struct sparse time;                 /* on the GPU; for a range, from push to pop */
    struct sparse launch;               /* kernels: in the launch call */
    _Atomic uint64_t bytes;             /* copies */
    _Atomic(struct inner_call *) calls; /* ranges: in the order of their names */
};

/* Finds the call, or adds it with no figures. NULL if there is no memory. */
struct inner_call *activity_inner_call(struct activity_row *row, const char *name);

/* A row, with its totals as they were at one time. */
struct ranked_row {
    const struct activity_row *row;
    uint64_t time_ns;
    uint64_t launch_ns;
};

/* Fills in the totals, drops rows with no samples, and puts the greatest first. Returns how many
 * are left. Safe in a signal handler. */
size_t activity_rank(struct ranked_row *rows, size_t count);

/* How much of the GPU's time is known: enumerator, value in the file, and the caveat for people. */
#define COVERAGES(X)                                                                          \
    X(COVERAGE_OFF, "off", "")                                                                \
    X(COVERAGE_FULL, "full", "")                                                              \
    X(COVERAGE_CUT_SHORT, "cut_short", "the last GPU times are missing: no exit handler ran") \
    X(COVERAGE_TAKEN_OVER, "taken_over", "GPU times end where another profiler took CUPTI")   \
    X(COVERAGE_MIXED, "mixed", "GPU times are missing for some of the processes")             \
    X(COVERAGE_IN_USE, "in_use", "no GPU times: another profiler holds CUPTI")                \
    X(COVERAGE_NO_CUPTI, "no_cupti", "no GPU times: CUPTI was not found")                     \
    X(COVERAGE_FAILED, "failed", "no GPU times: CUPTI did not start")

enum coverage {
    COVERAGES(ENUMERATOR) COVERAGE_COUNT
};

const char *coverage_key(enum coverage coverage);
const char *coverage_caveat(enum coverage coverage); /* empty if there is none */

/* Whether the GPU's times stand for the run as a whole. */
bool coverage_is_whole(enum coverage coverage);

/* The single numbers of struct gpu_time, by field and JSON key. */
#define GPU_TIME_SCALARS(X) X(devices) X(busy_ns) X(span_ns) X(lost_records)

/* Times are sums over the devices that did any work. */
struct gpu_time {
    enum coverage coverage;
    uint64_t devices;
    uint64_t busy_ns; /* in which at least one kernel, copy or memset ran */
    uint64_t span_ns; /* from the start of the first to the end of the last */
    uint64_t lost_records;
};

struct report_section {
    const struct ranked_row *rows; /* the greatest first */
    size_t count;
};

uint64_t activity_total_ns(const struct report_section *rows); /* at most UINT64_MAX */
bool activity_has_overflowed(const struct report_section *rows, enum section section);

/* All zeros with the setting off. */
struct report_activity {
    struct gpu_time gpu;
    struct report_section sections[SECTION_COUNT];
    struct histogram *scratch; /* ACTIVITY_SCRATCHES of them, for writers to expand into */
};

#endif
