/* What the library knows of CUPTI. It is declared here so that the build needs no CUPTI headers,
 * and one binary serves every release: records have only grown at their ends since before
 * CUDA 11.8. tests/kernels/abi.c holds all of this against the headers. */
#ifndef GPUSHIM_PROFILE_CUPTI_H
#define GPUSHIM_PROFILE_CUPTI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    COLLECT_OK = 0,
    COLLECT_NO_MORE = 12,
    COLLECT_NOT_STARTED = 15,
    COLLECT_TAKEN = 39,

    COLLECT_FLUSH_FINISHED = 0,
    COLLECT_FLUSH_ALL = 1,

    RECORD_COPY = 1,
    RECORD_MEMSET = 2,
    RECORD_KERNEL = 10, /* the sort that lets kernels overlap */
    RECORD_PEER_COPY = 22,
};

/* H is the host, D a device, A an array on a device, and P another device. */
enum copy_route {
    COPY_UNKNOWN,
    COPY_HTOD,
    COPY_DTOH,
    COPY_HTOA,
    COPY_ATOH,
    COPY_ATOA,
    COPY_ATOD,
    COPY_DTOA,
    COPY_DTOD,
    COPY_HTOH,
    COPY_PTOP,
};

/* A start or an end of 0 is unknown. */
struct kernel_record {
    uint32_t kind;
    uint8_t unused_1[12];
    uint64_t start;
    uint64_t end;
    uint8_t unused_2[8];
    uint32_t device;
    uint8_t unused_3[60];
    const char *name;
};

/* Of a copy or a memset. */
struct memory_record {
    uint32_t kind;
    union {
        uint8_t route;
        uint32_t value;
    };
    uint64_t bytes;
    uint64_t start;
    uint64_t end;
    uint32_t device;
};

typedef void buffer_giver(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void buffer_taker(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                          size_t used);
typedef void event_listener(void *data, int domain, uint32_t id, const void *details);

/* Field, symbol, parameters. Each returns a COLLECT_ result. */
#define CUPTI_FUNCTIONS(X)                                                                     \
    X(subscribe, cuptiSubscribe, (void **subscriber, event_listener *listen, void *data))      \
    X(unsubscribe, cuptiUnsubscribe, (void *subscriber))                                       \
    X(now, cuptiGetTimestamp, (uint64_t * ns))                                                 \
    X(describe, cuptiGetResultString, (int result, const char **words))                        \
    X(set_buffers, cuptiActivityRegisterCallbacks, (buffer_giver * give, buffer_taker * take)) \
    X(enable, cuptiActivityEnable, (int kind))                                                 \
    X(disable, cuptiActivityDisable, (int kind))                                               \
    X(flush, cuptiActivityFlushAll, (uint32_t how))                                            \
    X(next_record, cuptiActivityGetNextRecord, (uint8_t * buffer, size_t used, void **record)) \
    X(dropped, cuptiActivityGetNumDroppedRecords, (void *context, uint32_t stream, size_t *count))

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `field`
#define CUPTI_FIELD(field, symbol, parameters) int(*field) parameters;

struct cupti {
    CUPTI_FUNCTIONS(CUPTI_FIELD)
};

/* As dlsym(), but past the library's own. */
typedef void *symbol_finder(void *handle, const char *name);

/* Finds the CUPTI that the process has, or else loads one that is no newer than the driver. */
bool cupti_load(struct cupti *cupti, int driver_version, symbol_finder *find);

/* The handle of a CUPTI that the process has already, or NULL. */
void *cupti_loaded(void);

#endif
