/* Uses gpushim.h to leave a warm-up out of the report. It also runs without the shim.
 *
 *     cc -I include examples/warm_up.c -lcuda && LD_PRELOAD=libgpushim.so ./a.out
 */
#include <cuda.h>
#include <gpushim.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(CUresult result)
{
    if (result == CUDA_SUCCESS)
        return;
    fprintf(stderr, "CUDA error %d\n", (int)result);
    exit(EXIT_FAILURE);
}

static void run_steps(int steps)
{
    for (int step = 0; step < steps; step++) {
        CUdeviceptr block;
        check(cuMemAlloc(&block, 4 << 20));
        check(cuMemsetD8(block, 0, 4 << 20));
        check(cuMemFree(block));
    }
}

int main(void)
{
    CUcontext context;
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));

    run_steps(10);
    gpushim_reset_histograms();
    run_steps(100);

    if (!gpushim_active()) {
        puts("done, without gpushim");
        return EXIT_SUCCESS;
    }
    uint64_t requests, hits, released;
    gpushim_figure("requests", &requests);
    gpushim_figure("hits", &hits);
    gpushim_trim(&released);
    printf("%" PRIu64 " hits in %" PRIu64 " requests; %" PRIu64 " bytes released\n", hits, requests,
           released);

    int error = gpushim_write_report("steady.json");
    if (error)
        fprintf(stderr, "steady.json: %s\n", strerror(error));
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
