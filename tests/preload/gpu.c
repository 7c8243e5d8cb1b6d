/* The device as a case finds it, and short ways to ask for things. */
#include "harness.h"

const struct sim_controls *sim;
int driver_version;
CUcontext primary;
CUstream work;

void gpu_start(void)
{
    if (!OK(cuInit(0)))
        exit(EXIT_FAILURE);
    gpu_enter();
}

void gpu_enter(void)
{
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuCtxSetCurrent(primary));
    forget_kernels();
    load_kernels();
    work = new_stream();
}

void gpu_finish(void)
{
    doing("at the end");
    check_holds();
}

void *driver_symbol(const char *symbol)
{
    static void *driver;
    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_LAZY);
    return dlsym(driver, symbol);
}

void *driver_call(const char *name, int version)
{
    CUresult (*look_up)(const char *, void **, int, uint64_t) = driver_symbol("cuGetProcAddress");
    void *call = NULL;
    if (!OK(look_up(name, &call, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM)))
        exit(EXIT_FAILURE);
    return call;
}

/* It becomes the current one. */
CUcontext new_context(CUdevice device)
{
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = driver_call("cuCtxCreate", 3020);
    CUcontext context = NULL;
    OK(create(&context, 0, device));
    load_kernels();
    return context;
}

CUstream new_stream(void)
{
    CUstream stream = NULL;
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

CUevent new_event(void)
{
    CUevent event = NULL;
    OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    return event;
}

CUmemoryPool new_pool(CUmemPoolProps properties)
{
    CUmemoryPool pool = NULL;
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    OK(cuMemPoolCreate(&pool, &properties));
    return pool;
}

CUmemoryPool default_pool(void)
{
    CUmemoryPool pool = NULL;
    OK(cuDeviceGetDefaultMemPool(&pool, 0));
    return pool;
}

uint64_t pool_counter(CUmemoryPool pool, CUmemPool_attribute counter)
{
    uint64_t value = 0;
    OK(cuMemPoolGetAttribute(pool, counter, &value));
    return value;
}

size_t free_memory(void)
{
    size_t available = 0, total;
    OK(cuMemGetInfo(&available, &total));
    return available;
}

CUdeviceptr take_on(CUstream stream, size_t size)
{
    CUdeviceptr block = 0;
    OK(cuMemAllocAsync(&block, size, stream));
    return block;
}

CUdeviceptr take(enum family family, size_t size)
{
    CUdeviceptr block = 0;
    if (family == ASYNC)
        return take_on(work, size);
    OK(cuMemAlloc(&block, size));
    return block;
}

void give(enum family family, CUdeviceptr block)
{
    if (family == ASYNC)
        OK(cuMemFreeAsync(block, work));
    else
        OK(cuMemFree(block));
}

void warm(enum family family, size_t size)
{
    give(family, take(family, size));
}

struct thread_start {
    void (*run)(void *);
    void *argument;
    CUcontext context;
};

static void *thread_main(void *given)
{
    struct thread_start *start = given;
    OK(cuCtxSetCurrent(start->context));
    start->run(start->argument);
    free(start);
    return NULL;
}

pthread_t start_thread(void (*run)(void *), void *argument)
{
    pthread_t thread;
    struct thread_start *start = malloc(sizeof *start);
    if (!start)
        abort();
    *start = (struct thread_start){run, argument, NULL};
    OK(cuCtxGetCurrent(&start->context));
    if (pthread_create(&thread, NULL, thread_main, start))
        abort();
    return thread;
}

void in_thread(void (*run)(void *), void *argument)
{
    pthread_join(start_thread(run, argument), NULL);
}
