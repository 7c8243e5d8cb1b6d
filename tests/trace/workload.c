/* workload NAME COUNT */
#include "workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

CUcontext primary;

void must_succeed(int result, const char *call)
{
    if (result == 0)
        return;
    fprintf(stderr, "workload: %s gave %d\n", call, result);
    exit(EXIT_FAILURE);
}

CUstream new_stream(void)
{
    CUstream stream;
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

void sleep_ms(long milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

void pairs(long count)
{
    for (CUdeviceptr block; count > 0; count--) {
        OK(cuMemAllocAsync(&block, 4 * KIB, NULL));
        OK(cuMemFreeAsync(block, NULL));
    }
}

static const struct {
    const char *name;
    void (*run)(long count);
} workloads[] = {
    {"pairs", pairs},       {"plain", run_plain},
    {"mix", run_mix},       {"cross", run_cross},
    {"paced", run_paced},   {"lagging", run_lagging},
    {"pauses", run_pauses}, {"handover", run_handover},
    {"tour", run_tour},     {"cost", run_cost},
    {"killed", run_killed}, {"exit", run_exit},
    {"fork", run_fork},     {"descriptors", run_descriptors},
    {"full", run_full},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < COUNT_OF(workloads); i++) {
        if (strcmp(argv[1], workloads[i].name) != 0)
            continue;
        OK(cuInit(0));
        OK(cuDevicePrimaryCtxRetain(&primary, 0));
        OK(cuCtxSetCurrent(primary));
        workloads[i].run(strtol(argv[2], NULL, 10));
        return EXIT_SUCCESS;
    }
    fputs("usage: workload NAME COUNT\n", stderr);
    return 2;
}
