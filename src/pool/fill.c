/* GPUSHIM_FILL: gives new memory known contents. */
#include "base/log.h"
#include "base/settings.h"
#include "pool/gate/gate.h"
#include "pool/order/context.h"

/* A NaN in every floating-point format, -1 in every signed one, and no valid pointer. */
#define POISON 0xff

/* On a stream of its own, so as not to wait for the program's kernels. */
static CUresult fill_now(CUdeviceptr address, unsigned char value, size_t size)
{
    struct thread *self = thread_self();
    CUstream stream;

    if (!self || !gate_enter_relaxed(self))
        return CUDA_ERROR_NOT_PERMITTED;

    struct context *context = context_current();
    CUresult result = CUDA_SUCCESS;
    stream = context ? context_own_stream(context) : NULL;

    bool temporary = !stream;
    if (temporary)
        result = device.stream_create(&stream, CU_STREAM_NON_BLOCKING);
    if (result == CUDA_SUCCESS) {
        result = device.fill(address, value, size, stream);
        if (result == CUDA_SUCCESS)
            result = device.stream_sync(stream);
        if (temporary)
            device.stream_destroy(stream);
    }
    gate_leave(self);
    return result;
}

void pool_fill(CUdeviceptr address, size_t size, CUstream handle)
{
    static atomic_bool warned;
    unsigned char value = settings.fill == FILL_POISON ? POISON : 0;

    if (!address || !size)
        return;

    CUresult result =
        handle ? device.fill(address, value, size, handle) : fill_now(address, value, size);
    pool_note_error(result);
    if (result != CUDA_SUCCESS && !atomic_exchange(&warned, true))
        log_warn("GPUSHIM_FILL: a block of %zu bytes could not be filled (CUDA error %d)", size,
                 (int)result);
}
