/* A library that holds device memory from its constructor to its destructor. */
#include "base/compiler.h"

#include <cuda.h>
#include <stdio.h>

static CUdeviceptr block;

__attribute__((constructor)) static void acquire(void)
{
    CUcontext context = NULL;
    int started = cuInit(0);
    int retained = cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    printf("constructor: %d %d %d\n", started, retained, cuMemAlloc(&block, MIB));
}

__attribute__((destructor)) static void release(void)
{
    printf("destructor: %d\n", cuMemFree(block));
}
