/* What belongs to the whole process: start-up, fork, the lock, and host memory. */
#include "driver.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

_Thread_local struct thread self;
struct sim_usage usage;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum {
    NOT_STARTED,
    STARTED,
    FORKED
} state;

void die(const char *format, ...)
{
    char message[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "simulated driver: %s\n", message);
    abort();
}

void *resized(void *memory, size_t size)
{
    void *moved = realloc(memory, size);
    if (!moved)
        die("the host has no memory for %zu bytes", size);
    return moved;
}

void *zeroed(size_t size)
{
    return memset(resized(NULL, size), 0, size);
}

uint64_t next_id(void)
{
    static uint64_t last;
    return ++last;
}

void driver_lock(void)
{
    pthread_mutex_lock(&lock);
    if (state == STARTED)
        work_advance();
}

void driver_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* Waits poll, because a kernel may be waiting for a plain store by the host. */
void doze(void)
{
    driver_unlock();
    usleep(100);
    driver_lock();
}

/* The lock is not taken before a fork: that would order it against the library's own locks. */
static void disable_in_child(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    state = FORKED;
}

static void start(void)
{
    pthread_atfork(NULL, NULL, disable_in_child);
    state = STARTED;
}

CUresult driver_init(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    pthread_once(&once, start);
    return driver_check();
}

CUresult driver_check(void)
{
    return state == STARTED ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

/* clang-format off */
#define ERRORS(X) \
    X(INVALID_VALUE) X(OUT_OF_MEMORY) X(NOT_INITIALIZED) X(DEINITIALIZED) X(INVALID_DEVICE) \
    X(INVALID_IMAGE) X(INVALID_CONTEXT) X(INVALID_HANDLE) X(ILLEGAL_STATE) X(NOT_FOUND) \
    X(NOT_READY) X(ILLEGAL_ADDRESS) X(PEER_ACCESS_ALREADY_ENABLED) X(PEER_ACCESS_NOT_ENABLED) \
    X(CONTEXT_IS_DESTROYED) X(LAUNCH_FAILED) X(NOT_SUPPORTED) X(OPERATING_SYSTEM) \
    X(HOST_MEMORY_ALREADY_REGISTERED) X(STREAM_CAPTURE_UNSUPPORTED) \
    X(STREAM_CAPTURE_INVALIDATED) X(STREAM_CAPTURE_MERGE) X(STREAM_CAPTURE_UNMATCHED) \
    X(STREAM_CAPTURE_UNJOINED) X(STREAM_CAPTURE_ISOLATION) X(STREAM_CAPTURE_IMPLICIT) \
    X(CAPTURED_EVENT) X(STREAM_CAPTURE_WRONG_THREAD) X(UNKNOWN)
/* clang-format on */

#define ERROR_NAME(word) [CUDA_ERROR_##word] = ("CUDA_ERROR_" #word),

CUresult error_name(CUresult error, const char **name)
{
    static const char *const names[] = {[CUDA_SUCCESS] = "CUDA_SUCCESS", ERRORS(ERROR_NAME)};
    TRY(ANSWER(name, (size_t)error < COUNT_OF(names) ? names[error] : NULL));
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
