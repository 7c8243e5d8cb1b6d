#include "cli/run/probe.h"

#include "report/readable.h"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>

#define BLOCK_BYTES 4096

/* Name, what its symbol adds to that, and the version of its ABI. */
#define PROBE_CALLS(X)                    \
    X(cuInit, "", 2000)                   \
    X(cuDriverGetVersion, "", 2020)       \
    X(cuGetErrorName, "", 6000)           \
    X(cuDeviceGetCount, "", 2000)         \
    X(cuDeviceGet, "", 2000)              \
    X(cuDeviceGetName, "", 2000)          \
    X(cuDeviceTotalMem, "_v2", 3020)      \
    X(cuDevicePrimaryCtxRetain, "", 7000) \
    X(cuCtxSetCurrent, "", 4000)          \
    X(cuModuleLoadData, "", 2000)         \
    X(cuModuleGetFunction, "", 2000)      \
    X(cuMemAlloc, "_v2", 3020)            \
    X(cuMemsetD32, "_v2", 3020)           \
    X(cuLaunchKernel, "", 4000)           \
    X(cuMemcpyDtoH, "_v2", 3020)          \
    X(cuMemFree, "_v2", 3020)

/* cuda.h renames several of these with macros; here that changes only the names of fields. */
#define DECLARE(name, suffix, version) PFN_##name##_v##version name;
static struct {
    PROBE_CALLS(DECLARE)
} driver;

typedef CUresult entry_lookup(const char *name, void **function, int version, cuuint64_t flags);

static const char noop_ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n"
                               ".visible .entry noop()\n{\n    ret;\n}\n";

static void *find(void *library, entry_lookup *lookup, const char *name, const char *symbol,
                  int version)
{
    void *function = NULL;
    if (!lookup)
        return dlsym(library, symbol);
    return lookup(name, &function, version, 0) == CUDA_SUCCESS ? function : NULL;
}

#define RESOLVE(name, suffix, version)                                                          \
    driver.name = (PFN_##name##_v##version)find(library, lookup, #name, #name suffix, version); \
    missing = driver.name ? missing : #name;

static bool connect(bool as_the_runtime_does, struct problem *problem)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return refuse(problem, "%s", dlerror());
    entry_lookup *lookup = NULL;
    if (as_the_runtime_does && !(lookup = (entry_lookup *)dlsym(library, "cuGetProcAddress")))
        return refuse(problem, "the driver has no cuGetProcAddress, so it is older than CUDA 11.3");
    const char *missing = NULL;
    PROBE_CALLS(RESOLVE)
    return !missing || refuse(problem, "the driver has no %s", missing);
}

static bool succeeded(CUresult result, const char *call, struct problem *problem)
{
    const char *name = NULL;
    if (result == CUDA_SUCCESS)
        return true;
    driver.cuGetErrorName(result, &name);
    return refuse(problem, "%s returned %s (%d)", call, name ? name : "an error", (int)result);
}

#define CALL(name, ...) succeeded(driver.name(__VA_ARGS__), #name, problem)

bool probe_driver(int *version, struct problem *problem)
{
    return connect(false, problem) && CALL(cuDriverGetVersion, version);
}

bool probe_devices(struct strings *devices, struct problem *problem)
{
    int count;
    if (!CALL(cuInit, 0) || !CALL(cuDeviceGetCount, &count))
        return false;
    for (int i = 0; i < count; i++) {
        char name[256] = "";
        CUdevice device;
        size_t bytes;
        if (!CALL(cuDeviceGet, &device, i) ||
            !CALL(cuDeviceGetName, name, sizeof name - 1, device) ||
            !CALL(cuDeviceTotalMem, &bytes, device))
            return false;
        strings_add(devices, "%d: %s, %s", i, name, readable_bytes(bytes).text);
    }
    return count > 0 || refuse(problem, "the driver sees no device");
}

static bool do_round(CUfunction kernel, unsigned value, struct problem *problem)
{
    unsigned words[BLOCK_BYTES / sizeof value];
    CUdeviceptr block;
    if (!CALL(cuMemAlloc, &block, sizeof words) ||
        !CALL(cuMemsetD32, block, value, COUNT_OF(words)) ||
        !CALL(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) ||
        !CALL(cuMemcpyDtoH, words, block, sizeof words) || !CALL(cuMemFree, block))
        return false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i] != value)
            return refuse(problem, "device memory read back %u in place of %u", words[i], value);
    return true;
}

bool probe_work(struct problem *problem)
{
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction kernel = NULL;
    bool sound = connect(false, problem) && CALL(cuInit, 0) && CALL(cuDeviceGet, &device, 0) &&
                 CALL(cuDevicePrimaryCtxRetain, &context, device) &&
                 CALL(cuCtxSetCurrent, context) && CALL(cuModuleLoadData, &module, noop_ptx) &&
                 CALL(cuModuleGetFunction, &kernel, module, "noop");
    for (unsigned round = 0; sound && round < PROBE_ROUTES * PROBE_ROUNDS; round++)
        sound = (round != PROBE_ROUNDS || connect(true, problem)) &&
                do_round(kernel, round + 1, problem);
    return sound;
}
