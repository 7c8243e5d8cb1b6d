/* A second opinion on the shim's counts. Preloaded into a program that uses the shared runtime,
 * it counts calls on their way into the runtime, and prints the counts at exit. */
#include "base/compiler.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>

struct dim3 {
    unsigned x, y, z;
};

#define LAUNCH_PARAMETERS \
    (void *kernel, struct dim3 grid, struct dim3 block, void **values, size_t shared, void *stream)
#define LAUNCH_ARGUMENTS (kernel, grid, block, values, shared, stream)

/* Symbol, row of the report, parameters, arguments. */
#define CALLS(X)                                                                            \
    X(cudaMalloc, cudaMalloc, (void **block, size_t bytes), (block, bytes))                 \
    X(cudaFree, cudaFree, (void *block), (block))                                           \
    X(cudaLaunchKernel, cudaLaunchKernel, LAUNCH_PARAMETERS, LAUNCH_ARGUMENTS)              \
    X(__cudaLaunchKernel, cudaLaunchKernel, LAUNCH_PARAMETERS, LAUNCH_ARGUMENTS)            \
    X(cudaLaunchKernelExC, cudaLaunchKernelEx, (void *config, void *kernel, void **values), \
      (config, kernel, values))                                                             \
    X(cudaMemcpyAsync, cudaMemcpyAsync,                                                     \
      (void *to, void *from, size_t bytes, int kind, void *stream),                         \
      (to, from, bytes, kind, stream))                                                      \
    X(cudaMemsetAsync, cudaMemsetAsync, (void *to, int value, size_t bytes, void *stream),  \
      (to, value, bytes, stream))                                                           \
    X(cudaStreamSynchronize, cudaStreamSynchronize, (void *stream), (stream))               \
    X(cudaDeviceSynchronize, cudaDeviceSynchronize, (void), ())

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own. */
#define DEFINE_CALL(symbol, row, parameters, arguments)    \
    static atomic_ulong count_##symbol;                    \
    EXPORT int symbol parameters                           \
    {                                                      \
        int(*next) parameters = dlsym(RTLD_NEXT, #symbol); \
        count_##symbol++;                                  \
        return next arguments;                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
CALLS(DEFINE_CALL)

__attribute__((destructor)) static void print_counts(void)
{
#define PRINT_COUNT(symbol, row, parameters, arguments) \
    fprintf(stderr, "witness: %s %lu\n", #row, (unsigned long)count_##symbol);
    CALLS(PRINT_COUNT)
}
