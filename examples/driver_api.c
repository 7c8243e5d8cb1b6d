/* A driver API program in C: 1,000 steps, each of which adds a vector to a running sum, puts the
 * result in a new buffer and frees the old one. It needs cuda.h to build, and no nvcc. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    COUNT = 4096,
    STEPS = 1000,
    BLOCK = 256,
    BUFFER_BYTES = 4 << 20, /* sized for the largest input, as buffers often are */
};

static const char vector_add_ptx[] =
    ".version 7.0\n"
    ".target sm_52\n"
    ".address_size 64\n"
    ".visible .entry vector_add(.param .u64 a, .param .u64 b, .param .u64 sum, .param .u32 n)\n"
    "{\n"
    "    .reg .pred %outside;\n"
    "    .reg .u32 %block, %width, %thread, %i, %n;\n"
    "    .reg .u64 %a, %b, %sum;\n"
    "    .reg .f32 %left, %right;\n"
    "    mov.u32 %block, %ctaid.x;\n"
    "    mov.u32 %width, %ntid.x;\n"
    "    mov.u32 %thread, %tid.x;\n"
    "    mad.lo.u32 %i, %block, %width, %thread;\n"
    "    ld.param.u32 %n, [n];\n"
    "    setp.ge.u32 %outside, %i, %n;\n"
    "    @%outside ret;\n"
    "    ld.param.u64 %a, [a];\n"
    "    ld.param.u64 %b, [b];\n"
    "    ld.param.u64 %sum, [sum];\n"
    "    mad.wide.u32 %a, %i, 4, %a;\n"
    "    mad.wide.u32 %b, %i, 4, %b;\n"
    "    mad.wide.u32 %sum, %i, 4, %sum;\n"
    "    ld.f32 %left, [%a];\n"
    "    ld.f32 %right, [%b];\n"
    "    add.f32 %left, %left, %right;\n"
    "    st.f32 [%sum], %left;\n"
    "    ret;\n"
    "}\n";

#define CHECK(call) check_result((call), #call)

static void check_result(CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS)
        return;
    const char *name = NULL;
    cuGetErrorName(result, &name);
    fprintf(stderr, "%s: %s\n", call, name ? name : "unknown error");
    exit(EXIT_FAILURE);
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static CUdeviceptr upload(const float *values)
{
    CUdeviceptr buffer;
    CHECK(cuMemAlloc(&buffer, BUFFER_BYTES));
    CHECK(cuMemcpyHtoD(buffer, values, COUNT * sizeof(float)));
    return buffer;
}

/* Returns a new buffer that holds sum + addend, and frees sum. */
static CUdeviceptr add(CUfunction kernel, CUdeviceptr sum, CUdeviceptr addend)
{
    CUdeviceptr result;
    int count = COUNT;
    void *arguments[] = {&sum, &addend, &result, &count};
    CHECK(cuMemAlloc(&result, BUFFER_BYTES));
    CHECK(cuLaunchKernel(kernel, COUNT / BLOCK, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL));
    CHECK(cuMemFree(sum));
    return result;
}

int main(void)
{
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, vector_add_ptx));
    CHECK(cuModuleGetFunction(&kernel, module, "vector_add"));

    static float input[COUNT], output[COUNT];
    for (int i = 0; i < COUNT; i++)
        input[i] = (float)i;
    CUdeviceptr addend = upload(input);
    CUdeviceptr sum = upload(output);

    double start = now_ms();
    for (int step = 0; step < STEPS; step++)
        sum = add(kernel, sum, addend);
    fprintf(stderr, "loop time: %.3f ms\n", now_ms() - start);

    CHECK(cuMemcpyDtoH(output, sum, sizeof output));
    CHECK(cuMemFree(sum));
    CHECK(cuMemFree(addend));
    CHECK(cuModuleUnload(module));
    CHECK(cuDevicePrimaryCtxRelease(device));

    double total = 0;
    int wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        total += output[i];
        wrong += output[i] != input[i] * STEPS;
    }
    printf("summed %d floats over %d steps: total %.0f, %d wrong\n", COUNT, STEPS, total, wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
