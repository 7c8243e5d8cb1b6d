/* The inside of the simulated driver.
 *
 * A block is one allocation, a span is part of a block, and work is one item on a stream.
 * One lock guards everything but the calling thread's own state. It is held for a whole call,
 * except inside doze(), so whatever was looked up before a wait may be gone after it.
 * Functions that return CUresult and take the driver's own types are the bodies of calls.h. */
#ifndef GPUSHIM_TESTS_SIM_DRIVER_H
#define GPUSHIM_TESTS_SIM_DRIVER_H

#include "base/compiler.h"
#include "order.h"
#include "sim.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#define MAX_CONTEXTS 64
#define MAX_SPANS 3
#define LARGE_PAGE (2 * MIB)

#define TRY(call)                 \
    do {                          \
        CUresult error_ = (call); \
        if (error_)               \
            return error_;        \
    } while (0)

/* Stores a call's result, unless the caller gave nowhere to put it. */
#define ANSWER(out, value) ((out) ? (*(out) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)

/* Owners that the driver makes up; a test's own are smaller. */
#define OWNER_READER UINT64_MAX
#define OWNER_WRITER (UINT64_MAX - 1)
#define OWNER_ALLOCATOR (UINT64_MAX - 2)

struct range {
    uint64_t start, size;
};

struct CUctx_st {
    uint64_t id; /* 0 while it does not exist */
    CUdevice device;
    unsigned flags;
    unsigned retains;
    CUcontext root; /* itself, or a green context's primary one */
    CUresult fault;
    unsigned waiting_frees;
    uint64_t peers;             /* a bit for each context whose memory it may touch */
    struct clock all_work;      /* on any stream */
    struct clock blocking_work; /* what the legacy stream waits for */
    struct clock barrier;       /* what every stream waits for */
    CUstream legacy, streams;
    CUevent events;
    struct block *blocks;
};

struct CUstream_st {
    CUcontext context; /* NULL once destroyed */
    unsigned flags;
    bool is_default;
    struct timeline *line;
    struct clock clock; /* its own work and all that comes before it */
    struct capture *capture;
    CUstream prev, next;
};

struct CUevent_st {
    CUcontext context; /* NULL once destroyed */
    struct clock clock;
    uint64_t capture_id; /* of the capture in which it was last recorded, or 0 */
    CUevent prev, next;
};

struct CUmemPoolHandle_st {
    CUdevice device;
    bool destroyed;
    unsigned readers; /* a bit for each device that may touch it */
    uint64_t max_size, threshold;
    uint64_t used;     /* allocated, and not freed by a call */
    uint64_t occupied; /* that, and frees which their streams have not reached */
    uint64_t reserved, used_high, reserved_high;
    int reuse_policy[3];
    CUmemoryPool prev, next;
};

enum block_kind {
    BLOCK_PLAIN,
    BLOCK_POOLED,
    BLOCK_GRAPH,
    BLOCK_IMPORTED,
    /* From here on, the address is the host's own. */
    BLOCK_MANAGED,
    BLOCK_PINNED,
    BLOCK_REGISTERED,
    BLOCK_STAGING,
};

struct block {
    struct range range;
    enum block_kind kind;
    bool live;
    bool sync_memops;
    CUdevice device;
    CUcontext context; /* NULL if it outlives contexts */
    CUmemoryPool pool;
    uint64_t id;
    size_t references;
    unsigned char *contents; /* NULL until first touched */
    int shared_file;         /* 0 until exported */
    void *history;           /* see history.c */
    struct block *prev, *next;
};

struct span {
    struct block *block; /* NULL for pageable memory */
    struct range range;
    uint64_t owner;
};

enum work_kind {
    WORK_PLAIN,
    WORK_ALLOCATE,
    WORK_FREE,
    WORK_HOLD,
};

struct work {
    enum work_kind kind;
    bool (*run)(struct work *work); /* optional; false means "not finished, ask again" */
    struct span spans[MAX_SPANS];
    uint64_t value;
    CUcontext context;
    struct clock after;
    struct work *prev, *next;
};

struct thread {
    CUcontext stack[16];
    unsigned depth;
    CUstreamCaptureMode capture_mode;
    bool in_per_thread_call;
    uint64_t id;
    struct {
        CUstream stream;
        uint64_t context_id;
    } own[MAX_CONTEXTS];
};

/* What a call needs before its body runs. Each level includes those above it. */
enum need {
    NEEDS_NOTHING,
    NEEDS_INIT,
    NEEDS_LOCK,
    NEEDS_CONTEXT,
    NEEDS_MEMORY,
};

struct call {
    const char *name, *symbol;
    int since;
    bool per_thread;
    enum need need;
    void (*entry)(void);
    _Atomic uint64_t count;
};

/* entry.c */
extern struct call calls[];
extern const size_t call_count;

/* process.c */
extern _Thread_local struct thread self;
extern struct sim_usage usage;
_Noreturn void die(const char *format, ...) PRINTF_LIKE(1, 2);
void *zeroed(size_t size) __attribute__((returns_nonnull));
void *resized(void *memory, size_t size) __attribute__((returns_nonnull));
uint64_t next_id(void);
void driver_lock(void);
void driver_unlock(void);
void doze(void);
CUresult driver_init(unsigned flags);
CUresult driver_check(void);
CUresult error_name(CUresult error, const char **name);

/* control.c */
CUresult call_enter(struct call *call);
CUresult call_leave(const struct call *call, CUresult result);

/* device.c */
CUresult device_check(CUdevice device);
CUresult device_get(CUdevice *device, int ordinal);
CUresult device_name(char *name, int length, CUdevice device);
CUresult device_attribute(int *value, CUdevice_attribute attribute, CUdevice device);
CUresult device_total(size_t *bytes, CUdevice device);
CUresult device_memory_info(size_t *free_bytes, size_t *total_bytes);
void device_set_total(CUdevice device, size_t bytes);
size_t device_taken(CUdevice device);
CUresult device_find_room(CUdevice device, size_t bytes);
CUresult device_take(CUdevice device, size_t bytes);
void device_give(CUdevice device, size_t bytes);
void device_give_at_sync(CUdevice device, size_t bytes);
void device_note_sync(void);
CUresult physical_create(uint64_t *handle, size_t size, CUdevice device);
CUresult physical_release(uint64_t handle);

/* context.c */
extern struct CUctx_st contexts[MAX_CONTEXTS];
CUcontext context_current(void);
CUcontext context_or_current(CUcontext context);
CUresult context_check(CUcontext context);
CUresult context_create(CUcontext *out, unsigned flags, CUdevice device);
CUresult context_destroy(CUcontext context);
CUresult context_set(CUcontext context);
CUresult context_push(CUcontext context);
CUresult context_pop(CUcontext *out);
CUresult context_device(CUdevice *device, CUcontext context);
CUresult context_flags(unsigned *flags, CUcontext context);
CUresult context_id(CUcontext context, unsigned long long *id);
CUresult context_synchronize(CUcontext context);
void context_wait_for_users(CUcontext owner);
bool context_reaches(CUcontext context, const struct block *block);
CUresult context_set_peer(CUcontext peer, bool enabled);
CUresult primary_retain(CUcontext *out, CUdevice device);
CUresult primary_release(CUdevice device);
CUresult primary_reset(CUdevice device);
CUresult primary_state(CUdevice device, unsigned *flags, int *active);
CUresult green_create(CUcontext *out, CUdevice device);
CUresult green_destroy(CUcontext green);

/* stream.c */
CUstream stream_open(CUcontext context, unsigned flags, bool is_default);
void stream_close(CUstream stream);
CUresult stream_find(CUstream *stream);
CUresult stream_use(CUstream *stream);
CUresult stream_create(CUstream *out, unsigned flags, CUcontext context);
CUresult stream_destroy(CUstream stream);
CUresult stream_finish(CUstream stream, bool wait);
CUresult stream_id(CUstream stream, unsigned long long *id);
CUresult stream_flags(CUstream stream, unsigned *flags);
CUresult stream_context(CUstream stream, CUcontext *context, CUcontext *green);

/* event.c */
void event_close(CUevent event);
CUresult event_create(CUevent *out);
CUresult event_destroy(CUevent event);
CUresult event_record(CUevent event, CUstream stream);
CUresult event_finish(CUevent event, bool wait);
CUresult event_order_stream(CUstream stream, CUevent event);
CUresult event_record_context(CUcontext context, CUevent event);
CUresult event_order_context(CUcontext context, CUevent event);

/* work.c */
struct work *work_copy(const struct work *work);
void work_destroy(struct work *work);
void work_add_implicit_order(CUstream stream);
void work_submit(CUstream stream, struct work *work);
void work_advance(void);
void work_wait(const struct clock *clock);
CUresult work_finish(CUcontext context, const struct clock *clock, bool wait);

/* history.c */
void history_touch(const struct span *span, CUstream stream);
void history_check_finished(struct block *block);
void history_clear(struct block *block);
int range_compare(const void *left, const void *right);

/* capture.c */
CUresult capture_begin(CUstream stream, CUstreamCaptureMode mode, CUgraph graph);
CUresult capture_end(CUstream stream, CUgraph *graph);
CUresult capture_status(CUstream stream, CUstreamCaptureStatus *status);
CUresult capture_exchange_mode(CUstreamCaptureMode *mode);
CUresult capture_check_stream(CUstream stream);
CUresult capture_check_unsafe_call(void);
CUresult capture_check_context(CUcontext context);
CUresult capture_spoil(struct capture *capture, CUresult error);
struct capture *capture_find(uint64_t id);
void capture_add(struct capture *capture, const struct work *work);
void capture_record(CUstream stream, CUevent event);
CUresult capture_join(CUstream stream, CUevent event);
void capture_leave(CUstream stream);

/* graph.c */
void graph_append(CUgraph graph, const struct work *work);
CUresult graph_create(CUgraph *out);
CUresult graph_destroy(CUgraph graph);
CUresult graph_instantiate(CUgraphExec *out, CUgraph graph);
CUresult graph_launch(CUgraphExec executable, CUstream stream);

/* block.c */
struct block *block_create(enum block_kind kind, size_t size, CUdevice device, void *contents);
void block_publish(struct block *block);
void block_retire(struct block *block);
void block_drop(struct block *block);
void block_release_address(const struct block *block);
struct block *block_at(uint64_t address);
struct block *block_starting_at(uint64_t address);
size_t block_footprint(enum block_kind kind, size_t size);
unsigned char *block_contents(struct block *block);
CUresult block_share(struct block *block);
bool span_find(struct span *span, uint64_t address, size_t size, uint64_t owner);
bool is_device_address(uint64_t address);
void *span_bytes(const struct span *span);

/* memory.c */
CUresult memory_allocate(CUdeviceptr *out, size_t size);
CUresult memory_allocate_pitch(CUdeviceptr *out, size_t *pitch, size_t width, size_t height);
CUresult memory_allocate_async(CUdeviceptr *out, size_t size, CUmemoryPool pool, CUstream stream);
CUresult memory_allocate_managed(CUdeviceptr *out, size_t size);
CUresult memory_allocate_pinned(void **out, size_t size);
CUresult memory_register(void *address, size_t size);
CUresult memory_free(CUdeviceptr address);
CUresult memory_free_async(CUdeviceptr address, CUstream stream);
CUresult memory_free_kind(uint64_t address, enum block_kind kind);
void memory_discard(struct block *block);

/* pool.c */
CUmemoryPool pool_current(CUdevice device);
CUresult pool_get(CUmemoryPool *out, CUdevice device, bool want_default);
CUresult pool_set_current(CUdevice device, CUmemoryPool pool);
CUresult pool_create(CUmemoryPool *out, const CUmemPoolProps *properties);
CUresult pool_destroy(CUmemoryPool pool);
CUresult pool_trim(CUmemoryPool pool, size_t keep);
CUresult pool_get_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value);
CUresult pool_set_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, const void *value);
CUresult pool_set_access(CUmemoryPool pool, const CUmemAccessDesc *list, size_t count);
CUresult pool_take(CUmemoryPool pool, size_t size);
void pool_give(CUmemoryPool pool, size_t size);
void pools_trim(CUdevice device, bool keep_threshold);

/* pointer.c */
CUresult pointer_range(CUdeviceptr *base, size_t *size, CUdeviceptr address);
CUresult pointer_attribute(void *value, CUpointer_attribute attribute, CUdeviceptr address);
CUresult pointer_attributes(unsigned count, const CUpointer_attribute *attributes, void **values,
                            CUdeviceptr address);
CUresult pointer_set_attribute(const void *value, CUpointer_attribute attribute,
                               CUdeviceptr address);
CUresult pointer_export_range(int *file, CUdeviceptr address, size_t size);
CUresult ipc_export(CUipcMemHandle *handle, CUdeviceptr address);
CUresult ipc_open(CUdeviceptr *out, CUipcMemHandle handle);

/* copy.c */
CUresult copy_async(uint64_t to, uint64_t from, size_t size, CUstream stream);
CUresult copy_now(uint64_t to, uint64_t from, size_t size);
CUresult copy_rows(const CUDA_MEMCPY2D *rows, CUstream stream, bool wait);
CUresult fill(CUdeviceptr address, unsigned value, size_t width, size_t count, CUstream stream);

/* kernel.c */
CUresult module_load(void *out, const char *image);
CUresult module_unload(void *module);
CUresult module_function(void *out, void *module, const char *name, bool is_kernel);
CUresult function_name(const char **name, const void *function, bool is_kernel);
CUresult launch_admit(CUstream *stream);
CUresult launch(CUfunction function, uint64_t blocks, uint64_t threads, CUstream stream,
                void **arguments);
CUresult launch_configured(const CUlaunchConfig *config, CUfunction function, void **arguments);

#endif
