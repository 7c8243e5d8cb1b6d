/* The driver calls that serialization makes. Filled in by the hooks. */
#ifndef GPUSHIM_LAUNCH_DRIVER_H
#define GPUSHIM_LAUNCH_DRIVER_H

#include <cuda.h>

#include "base/compiler.h"

struct launch_calls {
    CUresult (*function_name)(const char **name, CUfunction function); /* null before CUDA 12.3 */
    CUresult (*kernel_name)(const char **name, CUkernel kernel);       /* likewise */
    CUresult (*error_name)(CUresult error, const char **name);

    CUresult (*context_push)(CUcontext context);
    CUresult (*context_pop)(CUcontext *context);
    CUresult (*context_device)(CUdevice *ordinal);
    CUresult (*stream_context)(CUstream stream, CUcontext *context);
    CUresult (*stream_wait)(CUstream stream, CUevent event, unsigned flags);
    CUresult (*stream_sync)(CUstream stream);
    CUresult (*exchange_capture_mode)(CUstreamCaptureMode *mode);
    CUresult (*event_create)(CUevent *event, unsigned flags);
    CUresult (*event_destroy)(CUevent event);
    CUresult (*event_record)(CUevent event, CUstream stream);
    CUresult (*event_query)(CUevent event);
};

extern HIDDEN struct launch_calls launch_device;

/* Between these two, this thread's waits and queries harm no capture. */
static inline CUstreamCaptureMode relax_capture_mode(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

    launch_device.exchange_capture_mode(&mode);
    return mode;
}

static inline void restore_capture_mode(CUstreamCaptureMode mode)
{
    if (mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        launch_device.exchange_capture_mode(&mode);
}

#endif
