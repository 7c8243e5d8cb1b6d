/* A runtime API program that opens whichever libcudart it is given, so that one build serves for
 * every CUDA version. It registers its kernel as nvcc's own code would.
 *
 *     any_runtime LIBCUDART FATBIN runtime|driver     the last word says who launches the kernel */
#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNT = 4096,
    BYTES = COUNT * sizeof(float),
    BLOCK = 256,
    STEPS = 100
};
enum {
    HOST_TO_DEVICE = 1,
    DEVICE_TO_HOST = 2,
    FATBIN_WRAPPER = 0x466243b1
};

struct dim3 {
    unsigned x, y, z;
};

#define RUNTIME_CALLS(X)                                                                          \
    X(int, cudaRuntimeGetVersion, (int *))                                                        \
    X(int, cudaMalloc, (void **, size_t))                                                         \
    X(int, cudaFree, (void *))                                                                    \
    X(int, cudaMallocAsync, (void **, size_t, CUstream))                                          \
    X(int, cudaFreeAsync, (void *, CUstream))                                                     \
    X(int, cudaMemset, (void *, int, size_t))                                                     \
    X(int, cudaMemcpy, (void *, const void *, size_t, int))                                       \
    X(int, cudaStreamCreate, (CUstream *))                                                        \
    X(int, cudaStreamSynchronize, (CUstream))                                                     \
    X(int, cudaDeviceSynchronize, (void))                                                         \
    X(int, cudaLaunchKernel, (const void *, struct dim3, struct dim3, void **, size_t, CUstream)) \
    X(void **, __cudaRegisterFatBinary, (void *))                                                 \
    X(void, __cudaRegisterFunction,                                                               \
      (void **, const void *, const char *, const char *, int, void *, void *, void *, void *,    \
       void *))                                                                                   \
    X(void, __cudaRegisterFatBinaryEnd, (void **))

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own. */
#define DECLARE(result, name, parameters) result(*name) parameters;
static struct {
    RUNTIME_CALLS(DECLARE)
} runtime;
/* NOLINTEND(bugprone-macro-parentheses) */

static const char kernel_name[] = "vector_add";
static CUfunction driver_kernel; /* NULL if the runtime launches */
static float *sum, *addend;

static _Noreturn void fail(const char *what, const char *why)
{
    fprintf(stderr, "%s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

#define CHECK(call) check_result((int)(call), #call)

static void check_result(int result, const char *call)
{
    if (result == 0)
        return;
    fprintf(stderr, "%s: error %d\n", call, result);
    exit(EXIT_FAILURE);
}

static void open_runtime(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        fail("dlopen", dlerror());
#define FIND(result, name, parameters)    \
    runtime.name = dlsym(library, #name); \
    if (!runtime.name)                    \
        fail(#name, "the runtime has no such call");
    RUNTIME_CALLS(FIND)
}

static const void *read_fatbin(const char *path)
{
    static _Alignas(16) char image[1 << 20];
    FILE *file = fopen(path, "rb");
    if (!file || fread(image, 1, sizeof image, file) == 0 || !feof(file))
        fail(path, "cannot be read whole");
    fclose(file);
    return image;
}

/* Any host address may stand for a kernel. Here it is that of its name. */
static void register_kernel(const void *image)
{
    static struct {
        int magic, version;
        const void *image, *unused;
    } wrapper = {FATBIN_WRAPPER, 1, NULL, NULL};
    wrapper.image = image;
    void **handle = runtime.__cudaRegisterFatBinary(&wrapper);
    runtime.__cudaRegisterFunction(handle, kernel_name, kernel_name, kernel_name, -1, NULL, NULL,
                                   NULL, NULL, NULL);
    runtime.__cudaRegisterFatBinaryEnd(handle);
}

static void load_kernel(const void *image)
{
    CUmodule module;
    CHECK(cuModuleLoadData(&module, image));
    CHECK(cuModuleGetFunction(&driver_kernel, module, kernel_name));
}

static void add(void *to, void *from, CUstream stream)
{
    int count = COUNT;
    void *values[] = {&from, &addend, &to, &count};
    struct dim3 grid = {COUNT / BLOCK, 1, 1}, block = {BLOCK, 1, 1};
    if (driver_kernel)
        CHECK(cuLaunchKernel(driver_kernel, grid.x, 1, 1, block.x, 1, 1, 0, stream, values, NULL));
    else
        CHECK(runtime.cudaLaunchKernel(kernel_name, grid, block, values, 0, stream));
}

static void add_twice(void *scratch, CUstream stream)
{
    add(scratch, sum, stream);
    add(sum, scratch, stream);
}

static void run_steps(void)
{
    void *scratch;
    for (int step = 0; step < STEPS; step++) {
        CHECK(runtime.cudaMalloc(&scratch, BYTES));
        add_twice(scratch, NULL);
        CHECK(runtime.cudaFree(scratch));
    }
    CHECK(runtime.cudaDeviceSynchronize());

    CUstream stream;
    CHECK(runtime.cudaStreamCreate(&stream));
    for (int step = 0; step < STEPS; step++) {
        CHECK(runtime.cudaMallocAsync(&scratch, BYTES, stream));
        add_twice(scratch, stream);
        CHECK(runtime.cudaFreeAsync(scratch, stream));
    }
    CHECK(runtime.cudaStreamSynchronize(stream));
}

int main(int argc, char **argv)
{
    if (argc != 4)
        fail("usage", "any_runtime LIBCUDART FATBIN runtime|driver");
    bool by_driver = strcmp(argv[3], "driver") == 0;
    const void *image = read_fatbin(argv[2]);
    open_runtime(argv[1]);
    if (!by_driver)
        register_kernel(image);

    static float input[COUNT], output[COUNT];
    for (int i = 0; i < COUNT; i++)
        input[i] = (float)i;
    CHECK(runtime.cudaMalloc((void **)&sum, BYTES));
    CHECK(runtime.cudaMalloc((void **)&addend, BYTES));
    CHECK(runtime.cudaMemset(sum, 0, BYTES));
    CHECK(runtime.cudaMemcpy(addend, input, BYTES, HOST_TO_DEVICE));
    if (by_driver)
        load_kernel(image);
    run_steps();
    CHECK(runtime.cudaMemcpy(output, sum, BYTES, DEVICE_TO_HOST));
    CHECK(runtime.cudaFree(sum));
    CHECK(runtime.cudaFree(addend));

    int version, wrong = 0;
    CHECK(runtime.cudaRuntimeGetVersion(&version));
    for (int i = 0; i < COUNT; i++)
        wrong += output[i] != input[i] * 4 * STEPS;
    printf("runtime %d.%d: %d wrong\n", version / 1000, version % 1000 / 10, wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
