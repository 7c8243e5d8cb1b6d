/* Another tool's preload, which counts three driver calls and prints the counts at exit. It is
 * built once for each way in which such tools work:
 *
 *   BY_NEXT     exports the calls, and goes on with RTLD_NEXT
 *   BY_HANDLE   exports the calls, and finds the driver's by dlsym on its handle
 *   BY_DLSYM    exports dlsym, and replaces its answers
 *   BY_LOOKUP   exports dlsym only to hook cuGetProcAddress, and replaces that one's answers */
#include "base/compiler.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum {
    ALLOCATE,
    FILL,
    FREE,
    CALLS
};

static const char *const symbols[CALLS] = {"cuMemAlloc_v2", "cuMemsetD32_v2", "cuMemFree_v2"};
static void *originals[CALLS];
static _Atomic unsigned counts[CALLS];

static void *count(int call)
{
    counts[call]++;
#if defined(BY_NEXT)
    originals[call] = dlsym(RTLD_NEXT, symbols[call]);
#elif defined(BY_HANDLE)
    originals[call] = dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbols[call]);
#endif
    return originals[call];
}

static CUresult on_allocate(CUdeviceptr *address, size_t size)
{
    return ((__typeof__(&on_allocate))count(ALLOCATE))(address, size);
}

static CUresult on_fill(CUdeviceptr address, unsigned value, size_t words)
{
    return ((__typeof__(&on_fill))count(FILL))(address, value, words);
}

static CUresult on_free(CUdeviceptr address)
{
    return ((__typeof__(&on_free))count(FREE))(address);
}

__attribute__((destructor)) static void print_counts(void)
{
    printf("interposer: %u %u %u\n", counts[ALLOCATE], counts[FILL], counts[FREE]);
}

#if defined(BY_NEXT) || defined(BY_HANDLE)

EXPORT __typeof__(cuMemAlloc_v2) cuMemAlloc_v2 __attribute__((alias("on_allocate")));
EXPORT __typeof__(cuMemsetD32_v2) cuMemsetD32_v2 __attribute__((alias("on_fill")));
EXPORT __typeof__(cuMemFree_v2) cuMemFree_v2 __attribute__((alias("on_free")));

#else

static void *replace(const char *symbol, void *answer)
{
    void *const hooks[CALLS] = {(void *)on_allocate, (void *)on_fill, (void *)on_free};
    for (int call = 0; answer && call < CALLS; call++) {
        if (strcmp(symbol, symbols[call]) != 0)
            continue;
        originals[call] = answer;
        return hooks[call];
    }
    return answer;
}

#ifdef BY_LOOKUP
static __typeof__(cuGetProcAddress_v2) *original_lookup;

static CUresult on_lookup(const char *name, void **answer, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status)
{
    char symbol[64];
    CUresult result = original_lookup(name, answer, version, flags, status);
    snprintf(symbol, sizeof symbol, "%s_v2", name);
    if (result == CUDA_SUCCESS && version >= 3020 &&
        flags != CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        *answer = replace(symbol, *answer);
    return result;
}
#endif

#ifdef __aarch64__
#define FIRST_GLIBC "GLIBC_2.17"
#else
#define FIRST_GLIBC "GLIBC_2.2.5"
#endif

/* As such tools do, it gets libc's dlsym by its version. */
EXPORT void *dlsym(void *restrict handle, const char *restrict name)
{
    __typeof__(dlsym) *original = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
    void *answer = original(handle, name);
#ifdef BY_LOOKUP
    if (!answer || strcmp(name, "cuGetProcAddress_v2") != 0)
        return answer;
    original_lookup = answer;
    return (void *)on_lookup;
#else
    return replace(name, answer);
#endif
}

#endif
