/* What the pool tells about itself: filled in by the pool, shown by reports. */
#ifndef GPUSHIM_BASE_FIGURES_H
#define GPUSHIM_BASE_FIGURES_H

#include "base/compiler.h"

#include <stdint.h>

/* Traces hold places in these two lists, so they grow only at their ends. */

/* Where a hit's memory came from: enumerator, JSON key, words for people. */
#define REUSE_KINDS(X)                                                   \
    X(REUSE_SAME_STREAM, "same_stream", "same stream")                   \
    X(REUSE_AFTER_WAIT, "after_event_or_sync", "after an event or sync") \
    X(REUSE_CACHED_BLOCK, "cached_block", "cached block")

/* Why an allocation or a free went to the driver as it was. */
#define FORWARD_REASONS(X)                                                      \
    X(FORWARD_POOL_OFF, "pool_off", "pool off")                                 \
    X(FORWARD_CAPTURE, "capture", "open capture")                               \
    X(FORWARD_FAULT, "sticky_error", "sticky error")                            \
    X(FORWARD_EMPTY, "zero_or_null", "size 0 or null")                          \
    X(FORWARD_FOREIGN, "foreign_pointer", "foreign pointer")                    \
    X(FORWARD_SPECIAL_POOL, "special_pool", "special pool")                     \
    X(FORWARD_NO_GROWTH, "growth_failed", "pool could not grow")                \
    X(FORWARD_EXPORTED, "exported", "exported block")                           \
    X(FORWARD_OTHER_FAMILY, "other_family", "async free of a cudaMalloc block") \
    X(FORWARD_CONTEXT, "no_context", "no usable context")                       \
    X(FORWARD_SHARED, "shared_memory", "peer access or green context")          \
    X(FORWARD_EXITING, "exiting", "process exiting")                            \
    X(FORWARD_LIMIT, "over_limit", "over the idle limit")

/* The single numbers of struct pool_figures: field and JSON key, words for people. */
#define POOL_SCALARS(X)                         \
    X(requests, "requests")                     \
    X(hits, "hits")                             \
    X(failures, "failures")                     \
    X(frees, "frees")                           \
    X(driver_allocations, "driver allocations") \
    X(driver_frees, "driver frees")             \
    X(retries, "retries after a trim")          \
    X(live_bytes, "live at the end")            \
    X(reserved_bytes, "reserved at the end")    \
    X(peak_live_bytes, "peak live")             \
    X(peak_reserved_bytes, "peak reserved")

enum reuse_kind {
    REUSE_KINDS(ENUMERATOR) REUSE_KIND_COUNT
};
enum forward_reason {
    FORWARD_REASONS(ENUMERATOR) FORWARD_REASON_COUNT
};

/* How one call was served. Traces hold these numbers, and the next enum's. */
enum served {
    SERVED_NOT = 0,
    SERVED_NEW = 1,        /* from memory that the pool got from the driver for it */
    SERVED_KEPT = 2,       /* a free whose memory the pool took back */
    SERVED_UNPOOLED = 3,   /* a kind of memory that only the driver gives */
    SERVED_REUSED = 8,     /* plus an enum reuse_kind */
    SERVED_FORWARDED = 16, /* plus an enum forward_reason */
};

enum restraint {
    RESTRAINT_CAPTURE = 1,
    RESTRAINT_FAULT = 2,
    RESTRAINT_EXIT = 4,
    RESTRAINT_SHARED = 8,    /* peer access, or a green context */
    RESTRAINT_BLOCKING = 16, /* there are streams that are ordered with the legacy one */
};

struct pool_figures {
    uint64_t requests;           /* allocation calls, however they ended */
    uint64_t hits;               /* requests served with no allocation by the driver */
    uint64_t failures;           /* requests that returned an error */
    uint64_t frees;              /* free calls, however they ended */
    uint64_t driver_allocations; /* made by the driver: growth and forwarded requests */
    uint64_t driver_frees;       /* made by the driver: releases and forwarded frees */
    uint64_t retries;            /* calls repeated after idle memory was given up */
    uint64_t live_bytes;         /* held by the program, as requested; pooled memory only */
    uint64_t reserved_bytes;     /* held by the pool, live or not */
    uint64_t peak_live_bytes;
    uint64_t peak_reserved_bytes;
    uint64_t reuse[REUSE_KIND_COUNT]; /* adds up to hits */
    uint64_t forwarded[FORWARD_REASON_COUNT];
};

#endif
