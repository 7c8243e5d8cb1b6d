#include "pool/gate/fault.h"

#include "pool/gate/gate.h"
#include "pool/order/context.h"

bool error_is_sticky(CUresult result)
{
    switch ((int)result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case 226: /* CUDA_ERROR_CONTAINED, since CUDA 12.8 */
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case 721: /* CUDA_ERROR_TENSOR_MEMORY_LEAK, likewise */
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
        return true;
    default:
        return false;
    }
}

void pool_note_error(CUresult result)
{
    if (error_is_sticky(result))
        atomic_fetch_or(&halts.reasons, HALT_FAULT);
}

static bool any_context_has_faulted(void)
{
    CUstreamCaptureStatus status;

    for (struct context *context = context_first(); context; context = context->next) {
        CUstream stream = atomic_load(&context->own_stream);

        if (stream && error_is_sticky(device.stream_capturing(stream, &status)))
            return true;
    }
    return false;
}

void fault_recheck(void)
{
    if (gate_halts() & HALT_FAULT && !any_context_has_faulted())
        atomic_fetch_and(&halts.reasons, ~HALT_FAULT);
}
