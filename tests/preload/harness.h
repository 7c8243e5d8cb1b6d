/* Behaviour tests on the driver API. Each case is a process of its own, and runs unchanged on the
 * simulated driver or a real one, bare or preloaded. The bare run on a GPU defines what is right.
 *
 * A case starts with device 0's primary context current, the kernels loaded and `work` created;
 * getting there makes no call that a report counts. A failed check prints what it saw, and the
 * case goes on. A case also fails if it writes anything unannounced on stderr. */
#ifndef GPUSHIM_TESTS_PRELOAD_HARNESS_H
#define GPUSHIM_TESTS_PRELOAD_HARNESS_H

#include "../sim/sim.h"
#include "base/compiler.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum trait {
    PRELOADED = 1 << 0,  /* tests what only the library does, so has no bare run */
    SIMULATED = 1 << 1,  /* needs two devices or the controls, so is skipped on a GPU */
    WHOLE_CARD = 1 << 2, /* must have the card to itself */
    ABORTS = 1 << 3,     /* the simulated driver must stop it; has only a bare run */
    NEIGHBOUR = 1 << 4,  /* no test, but the second process of one */
};

struct test_case {
    const char *name;
    void (*run)(void);
    unsigned traits;
    int since;            /* the oldest driver version that it can run on */
    const char *settings; /* NAME=value, separated by blanks */
    struct test_case *next;
};

/* CASE(name, .traits = ..., .since = ..., .settings = ...) { body } */
#define CASE(...) CASE_WITH(__VA_ARGS__, .next = NULL)
#define CASE_WITH(id, ...)                                                    \
    static void id(void);                                                     \
    __attribute__((constructor)) static void register_##id(void)              \
    {                                                                         \
        static struct test_case test = {.name = #id, .run = id, __VA_ARGS__}; \
        case_register(&test);                                                 \
    }                                                                         \
    static void id(void)

void case_register(struct test_case *test);
_Noreturn void skip(const char *why);
/* Runs a NEIGHBOUR without the library, and returns its exit status. It gets a copy of the data. */
int run_neighbour(const char *name, const void *data, size_t size);
void neighbour_data(void *data, size_t size);

/* Checks: check.c */

#define WITHIN(value, low, high) \
    check_within((uint64_t)(value), (uint64_t)(low), (uint64_t)(high), #value, __FILE__, __LINE__)
#define EXPECT(value, wanted) \
    check_equal((uint64_t)(value), (uint64_t)(wanted), #value, __FILE__, __LINE__)
#define OK(call) EXPECT(call, CUDA_SUCCESS)
#define CHECK(condition) EXPECT(!!(condition), true)
#define MANY UINT64_MAX

bool check_within(uint64_t value, uint64_t low, uint64_t high, const char *text, const char *file,
                  int line);
bool check_equal(uint64_t value, uint64_t wanted, const char *text, const char *file, int line);
/* Names the round of a loop in later failures. */
void doing(const char *format, ...) PRINTF_LIKE(1, 2);
bool any_check_failed(void);

/* Checked once the process has ended: outcome.c. The first two do nothing in a bare run. */

void expect_calls(const char *row, uint64_t count);
void expect_figure(const char *key, uint64_t low, uint64_t high);
/* How many lines of stderr contain the text. */
void expect_messages(const char *text, uint64_t low, uint64_t high);

/* The device: gpu.c. Helpers check their own calls. */

extern const struct sim_controls *sim; /* NULL on a GPU */
extern bool preloaded;
extern int driver_version;
extern CUcontext primary;
extern CUstream work; /* non-blocking, like every new_stream() */

enum family {
    PLAIN, /* cudaMalloc */
    ASYNC, /* cudaMallocAsync on `work` */
    FAMILIES
};

void gpu_start(void);
/* Retains the primary context, and renews what its end destroyed. */
void gpu_enter(void);
void gpu_finish(void);

void *driver_symbol(const char *symbol);
/* Through cuGetProcAddress, so that a test builds against headers that lack the call. */
void *driver_call(const char *name, int version);
CUcontext new_context(CUdevice device);
CUstream new_stream(void);
CUevent new_event(void);
CUmemoryPool new_pool(CUmemPoolProps properties);
CUmemoryPool default_pool(void);
uint64_t pool_counter(CUmemoryPool pool, CUmemPool_attribute counter);
size_t free_memory(void);

CUdeviceptr take(enum family family, size_t size);
CUdeviceptr take_on(CUstream stream, size_t size);
void give(enum family family, CUdeviceptr block);
/* Leaves an idle block of this size in the library, so that the next request is a hit. */
void warm(enum family family, size_t size);

/* Kernels: kernels.c. They run in the current context. */

struct hold {
    atomic_uint released;
    atomic_uint expired;
};

CUmodule load_kernels(void);
void forget_kernels(void);
extern const char kernels_ptx[];
CUfunction kernel(const char *name);
CUlaunchConfig one_thread_on(CUstream stream);
CUresult launch_noop(CUstream stream);
void fill_on(CUstream stream, CUdeviceptr block, size_t size, unsigned value);
void copy_on(CUstream stream, CUdeviceptr to, CUdeviceptr from, size_t size);
/* Waits for the stream. Returns `wanted` if every word has that value, or else one that differs. */
unsigned words_on(CUstream stream, CUdeviceptr block, size_t size, unsigned wanted);
#define EXPECT_WORDS(stream, block, size, value) EXPECT(words_on(stream, block, size, value), value)

/* Occupies the stream with a kernel. On a GPU it gives up after a while, and the case fails. */
struct hold *hold(CUstream stream);
void release(struct hold *held);
/* From another thread, late enough that a call which does not wait has returned by then. */
void release_soon(struct hold *held);
void check_holds(void);
/* Gives the current context a sticky CUDA_ERROR_ILLEGAL_ADDRESS. */
void cause_fault(void);

/* Threads start with the creator's current context. */
pthread_t start_thread(void (*run)(void *), void *argument);
void in_thread(void (*run)(void *), void *argument);

#endif
