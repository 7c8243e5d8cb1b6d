#include "pool/gate/capture.h"

#include <pthread.h>

#include "pool/gate/gate.h"

/* Each holds one HALT_CAPTURE. */
struct capture {
    CUstream origin;
    CUcontext context;
    pthread_t thread;
    struct capture *next;
};

POOL_STATE static struct lock captures_lock;
POOL_STATE static struct capture *captures;

static CUcontext context_of(CUstream handle)
{
    CUcontext context = NULL;

    if (device.stream_context(handle, &context) != CUDA_SUCCESS)
        device.context_current(&context);
    return context;
}

static bool any_open(void)
{
    return gate_halts() >= HALT_CAPTURE;
}

static bool capture_matches(const struct capture *capture, CUstream origin, CUcontext context)
{
    if (origin == CU_STREAM_PER_THREAD && !pthread_equal(capture->thread, pthread_self()))
        return false;
    return (!origin || capture->origin == origin) && (!context || capture->context == context);
}

/* Null matches any. A handle may have begun its next capture already, so only its oldest goes. */
static bool drop(CUstream origin, CUcontext context)
{
    bool dropped = false;

    lock_acquire(&captures_lock);
    for (struct capture **link = &captures; *link;) {
        struct capture *capture = *link;

        if (!capture_matches(capture, origin, context)) {
            link = &capture->next;
            continue;
        }
        *link = capture->next;
        free(capture);
        atomic_fetch_sub(&halts.reasons, HALT_CAPTURE);
        dropped = true;
        if (origin)
            break;
    }
    lock_release(&captures_lock);
    return dropped;
}

static void drop_stream(CUstream handle)
{
    if (any_open())
        drop(handle, handle == CU_STREAM_PER_THREAD ? context_of(handle) : NULL);
}

void capture_drop_context(CUcontext context)
{
    drop(NULL, context);
}

void capture_drop_own(void)
{
    while (any_open() && drop(CU_STREAM_PER_THREAD, NULL))
        continue;
}

void pool_capture_beginning(void)
{
    atomic_fetch_add(&halts.reasons, HALT_CAPTURE);
    gate_drain(GATE_HELD, UINT64_MAX);
}

void pool_capture_begun(CUstream handle, CUresult result)
{
    if (result != CUDA_SUCCESS) {
        atomic_fetch_sub(&halts.reasons, HALT_CAPTURE);
        return;
    }

    /* Only a thread with a record is seen to end. */
    if (handle == CU_STREAM_PER_THREAD)
        thread_self();

    /* With no record the halt is never lifted, which is slow but right. */
    struct capture *capture = malloc(sizeof *capture);
    if (!capture)
        return;
    *capture = (struct capture){handle, context_of(handle), pthread_self(), NULL};
    lock_acquire(&captures_lock);
    LL_APPEND(captures, capture);
    lock_release(&captures_lock);
}

/* Some failed ends finish the capture and others do not, so the driver is asked. */
void pool_capture_ended(CUstream handle, CUresult result)
{
    CUstreamCaptureStatus status;

    if (result == CUDA_SUCCESS || (device.stream_capturing(handle, &status) == CUDA_SUCCESS &&
                                   status == CU_STREAM_CAPTURE_STATUS_NONE))
        drop_stream(handle);
}

void pool_stream_destroyed(CUstream handle)
{
    drop_stream(handle);
}

bool pool_is_capturing(CUstream handle)
{
    CUstreamCaptureStatus status;

    return any_open() && device.stream_capturing(handle, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}
