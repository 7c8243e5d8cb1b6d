/*
 * The trace file, as docs/trace-format.md describes it. Every number here is a promise.
 *
 * Vocabulary
 *   event  one thing that happened: a kind, a time and some fields
 *   lane   a run of events in order of time, each written as its difference from the one before
 *   chunk  the next piece of one lane, with checksums; chunks of all lanes alternate in the file
 */
#ifndef GPUSHIM_TRACE_FORMAT_H
#define GPUSHIM_TRACE_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/figures.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are written as they lie");

#define TRACE_MAGIC "\x89gpushim-trace\r\n"
#define TRACE_MAGIC_SIZE 16
#define TRACE_VERSION 1

#define TRACE_MOST_LANES (1U << 16)
#define TRACE_MOST_DEVICES 1024
#define TRACE_LARGEST_CHUNK (128 * KIB)

/* Two chunks hold no events, but NAME=value strings that each end in a NUL. */
#define TRACE_DESCRIPTION_LANE 0xfffffffeU
#define TRACE_END_LANE 0xffffffffU

struct trace_chunk {
    uint32_t lane;
    uint32_t length;
    uint32_t payload_sum;
    uint32_t header_sum; /* of the three above, so that a damaged length is not taken for a cut */
};

struct trace_opening {
    char magic[TRACE_MAGIC_SIZE];
    uint32_t version;
};

/* Enumerator, number, name for people. */
#define TRACE_KINDS(X)                                      \
    X(TRACE_MALLOC, 1, "cudaMalloc")                        \
    X(TRACE_MALLOC_ASYNC, 2, "cudaMallocAsync")             \
    X(TRACE_MALLOC_FROM_POOL, 3, "cudaMallocFromPoolAsync") \
    X(TRACE_MALLOC_PITCH, 4, "cudaMallocPitch")             \
    X(TRACE_MALLOC_MANAGED, 5, "cudaMallocManaged")         \
    X(TRACE_FREE, 6, "cudaFree")                            \
    X(TRACE_FREE_ASYNC, 7, "cudaFreeAsync")                 \
    X(TRACE_STREAM_SYNC, 8, "cudaStreamSynchronize")        \
    X(TRACE_STREAM_QUERY, 9, "cudaStreamQuery")             \
    X(TRACE_CONTEXT_SYNC, 10, "cudaDeviceSynchronize")      \
    X(TRACE_STREAM_DESTROY, 11, "cudaStreamDestroy")        \
    X(TRACE_THREAD_END, 12, "thread ends")                  \
    X(TRACE_GROWTH, 13, "pool grows")                       \
    X(TRACE_RELEASE, 14, "pool releases")                   \
    X(TRACE_FENCE, 15, "pool records an event")             \
    X(TRACE_POLL, 16, "pool queries an event")              \
    X(TRACE_DEVICE, 17, "device first used")                \
    X(TRACE_CONTEXT_CREATE, 18, "cuCtxCreate")              \
    X(TRACE_CONTEXT_END, 19, "context ends")                \
    X(TRACE_PRIMARY_END, 20, "primary context ends")        \
    X(TRACE_MEMORY_INFO, 21, "cudaMemGetInfo")              \
    X(TRACE_EXPORT, 22, "block exported")                   \
    X(TRACE_POOL_CREATE, 23, "cudaMemPoolCreate")           \
    X(TRACE_POOL_DESTROY, 24, "cudaMemPoolDestroy")         \
    X(TRACE_POOL_CHOSEN, 25, "cudaDeviceSetMemPool")        \
    X(TRACE_POOL_TRIM, 26, "cudaMemPoolTrimTo")             \
    X(TRACE_POOL_QUERY, 27, "cudaMemPoolGetAttribute")      \
    X(TRACE_POOL_THRESHOLD, 28, "cudaMemPoolSetAttribute")  \
    X(TRACE_OUT_OF_MEMORY, 29, "out of memory")

#define TRACE_ENUMERATOR(id, number, name) id = (number),
enum trace_kind {
    TRACE_KINDS(TRACE_ENUMERATOR)
};

/* In the order of their bits in an event's mask. New ones go at the end. */
#define TRACE_FIELDS(X) TRACE_LIVELY_FIELDS(X) TRACE_STEADY_FIELDS(X)
#define TRACE_LIVELY_FIELDS(X) \
    X(latency) /* ns */        \
    X(address)                 \
    X(size)                    \
    X(served) /* enum served */
#define TRACE_STEADY_FIELDS(X)                       \
    X(stream)                                        \
    X(result)                                        \
    X(pool)                                          \
    X(context)                                       \
    X(device) /* its ordinal plus 1; 0 if unknown */ \
    X(thread)                                        \
    X(restraints) /* a set of enum restraint */

#define TRACE_MEMBER(name) uint64_t name;
struct trace_event {
    uint64_t kind;
    uint64_t time; /* ns since the trace began: when a free began, and when any other call ended */
    TRACE_FIELDS(TRACE_MEMBER)
};

#define TRACE_LONGEST_EVENT (10 * (sizeof(struct trace_event) / sizeof(uint64_t) + 1))

static inline bool trace_is_allocation(uint64_t kind)
{
    return kind >= TRACE_MALLOC && kind <= TRACE_MALLOC_MANAGED;
}

static inline bool trace_is_free(uint64_t kind)
{
    return kind == TRACE_FREE || kind == TRACE_FREE_ASYNC;
}

/* Writes the event, which is no earlier than `last`, makes it the last, and returns its end. */
uint8_t *trace_encode(uint8_t *out, struct trace_event *last, const struct trace_event *event);

/* Turns `last` into the next event and returns its end, or null if the bytes hold no whole one. */
const uint8_t *trace_decode(const uint8_t *in, const uint8_t *end, struct trace_event *last);

/* Adler-32. */
uint32_t trace_checksum(const void *bytes, size_t length);

struct trace_chunk trace_chunk_for(uint32_t lane, const void *payload, size_t length);

/* The value for a name among NAME=value strings, or "". The last byte must be a NUL. */
const char *trace_value(const char *strings, size_t length, const char *name);

/* The same as a number; `missing` if it is none. */
uint64_t trace_number(const char *strings, size_t length, const char *name, uint64_t missing);

#endif
