/* Preloaded behind the library, this takes one of its waits away: the call that LIE names reports
 * success and does nothing. The model test must then fail, or it could not notice such a fault. */
#include "base/compiler.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* NULL if this call is the lie. */
static void *honest(const char *name)
{
    const char *lie = getenv("LIE");
    return lie && !strcmp(lie, name) ? NULL : dlsym(RTLD_NEXT, name);
}

static CUresult on_event(const char *name, CUevent event)
{
    CUresult (*next)(CUevent) = honest(name);
    return next ? next(event) : CUDA_SUCCESS;
}

EXPORT CUresult cuEventSynchronize(CUevent hEvent)
{
    return on_event("cuEventSynchronize", hEvent);
}

EXPORT CUresult cuEventQuery(CUevent hEvent)
{
    return on_event("cuEventQuery", hEvent);
}

EXPORT CUresult cuCtxWaitEvent(CUcontext hCtx, CUevent hEvent)
{
    CUresult (*next)(CUcontext, CUevent) = honest("cuCtxWaitEvent");
    return next ? next(hCtx, hEvent) : CUDA_SUCCESS;
}
