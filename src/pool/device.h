/*
 * The pool's only way to the device. The hooks fill it with the driver's functions; tests fill it
 * with their own. A stream handle given to these is never 0.
 */
#ifndef GPUSHIM_POOL_DEVICE_H
#define GPUSHIM_POOL_DEVICE_H

#include <cuda.h>

#include "base/compiler.h"

struct device_calls {
    CUresult (*total_memory)(size_t *bytes, CUdevice ordinal);
    CUresult (*memory_info)(size_t *available, size_t *total); /* only for pool_survey_memory */
    CUresult (*default_pool)(CUmemoryPool *pool, CUdevice ordinal);
    CUresult (*current_pool)(CUmemoryPool *pool, CUdevice ordinal);
    CUresult (*pool_attribute)(CUmemoryPool pool, CUmemPool_attribute attribute, void *value);

    CUresult (*alloc)(CUdeviceptr *address, size_t size);
    CUresult (*free)(CUdeviceptr address);
    CUresult (*alloc_async)(CUdeviceptr *address, size_t size, CUstream stream);
    CUresult (*alloc_from_pool)(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                CUstream stream);
    CUresult (*free_async)(CUdeviceptr address, CUstream stream);
    CUresult (*address_range)(CUdeviceptr *base, size_t *size, CUdeviceptr address);
    CUresult (*fill)(CUdeviceptr address, unsigned char value, size_t size, CUstream stream);

    CUresult (*context_current)(CUcontext *context);
    CUresult (*context_push)(CUcontext context);
    CUresult (*context_pop)(CUcontext *context);
    CUresult (*context_device)(CUdevice *ordinal);
    CUresult (*context_flags)(unsigned *flags);
    CUresult (*context_sync)(void);
    CUresult (*context_record)(CUcontext context, CUevent event); /* null before CUDA 12.5 */
    CUresult (*context_wait)(CUcontext context, CUevent event);   /* likewise */

    CUresult (*stream_create)(CUstream *stream, unsigned flags);
    CUresult (*stream_destroy)(CUstream stream);
    CUresult (*stream_context)(CUstream stream, CUcontext *context);
    CUresult (*stream_flags)(CUstream stream, unsigned *flags);
    CUresult (*stream_query)(CUstream stream);
    CUresult (*stream_wait)(CUstream stream, CUevent event, unsigned flags);
    CUresult (*stream_sync)(CUstream stream);
    CUresult (*stream_capturing)(CUstream stream, CUstreamCaptureStatus *status);
    CUresult (*exchange_capture_mode)(CUstreamCaptureMode *mode);

    CUresult (*event_create)(CUevent *event, unsigned flags);
    CUresult (*event_record)(CUevent event, CUstream stream);
    CUresult (*event_query)(CUevent event);
    CUresult (*event_sync)(CUevent event);
};

extern HIDDEN struct device_calls device;

#endif
