/* The kernels that cases launch. The simulated driver has a stand-in for each. */
#include "harness.h"

#define BLOCK_THREADS 256
#define MOST_CONTEXTS 16
#define MOST_HOLDS 256

/* Sets %i to the thread's index and %at to its byte offset, and leaves if it is past n. */
#define ELEMENT_OR_RETURN                                                    \
    "  .reg .b32 %i, %n, %a, %b, %word; .reg .b64 %at, %p; .reg .pred %q;\n" \
    "  mov.u32 %a, %ctaid.x; mov.u32 %b, %ntid.x; mov.u32 %i, %tid.x;\n"     \
    "  mad.lo.u32 %i, %a, %b, %i; mul.wide.u32 %at, %i, 4;\n"                \
    "  ld.param.u32 %n, [n]; setp.ge.u32 %q, %i, %n; @%q ret;\n"

/* wait_for_flag gives up after ten seconds, and says so in the word after the flag. */
const char kernels_ptx[] =
    ".version 7.0\n.target sm_60\n.address_size 64\n"
    ".visible .entry noop() { ret; }\n"
    ".visible .entry fill_words(.param .u64 to, .param .u32 value, .param .u32 n) {\n" //
    ELEMENT_OR_RETURN                                                                  //
    "  ld.param.u32 %word, [value];\n"
    "  ld.param.u64 %p, [to]; add.u64 %p, %p, %at; st.global.u32 [%p], %word; ret;\n"
    "}\n"
    ".visible .entry copy_words(.param .u64 to, .param .u64 from, .param .u32 n) {\n" //
    ELEMENT_OR_RETURN                                                                 //
    "  ld.param.u64 %p, [from]; add.u64 %p, %p, %at; ld.global.u32 %word, [%p];\n"
    "  ld.param.u64 %p, [to]; add.u64 %p, %p, %at; st.global.u32 [%p], %word; ret;\n"
    "}\n"
    ".visible .entry wait_for_flag(.param .u64 flag) {\n"
    "  .reg .b32 %word; .reg .b64 %p, %now, %end; .reg .pred %q;\n"
    "  ld.param.u64 %p, [flag]; mov.u64 %end, %globaltimer; add.u64 %end, %end, 10000000000;\n"
    "again:\n"
    "  ld.volatile.global.u32 %word, [%p]; setp.ne.u32 %q, %word, 0; @%q ret;\n"
    "  mov.u64 %now, %globaltimer; setp.lt.u64 %q, %now, %end; @%q bra again;\n"
    "  st.volatile.global.u32 [%p+4], 1; ret;\n"
    "}\n";

/* Changed only while a case has one thread. Later entries hide earlier ones. */
static struct {
    CUcontext context;
    CUmodule module;
} modules[MOST_CONTEXTS];
static size_t module_count;

static struct hold *holds; /* pinned */
static atomic_size_t hold_count;

CUmodule load_kernels(void)
{
    if (module_count == MOST_CONTEXTS)
        abort();
    OK(cuCtxGetCurrent(&modules[module_count].context));
    OK(cuModuleLoadData(&modules[module_count].module, kernels_ptx));
    return modules[module_count++].module;
}

void forget_kernels(void)
{
    module_count = 0;
    hold_count = 0;
    holds = NULL;
}

CUfunction kernel(const char *name)
{
    CUcontext context = NULL;
    CUfunction function = NULL;
    OK(cuCtxGetCurrent(&context));
    size_t i = module_count - 1;
    while (i > 0 && modules[i].context != context)
        i--;
    OK(cuModuleGetFunction(&function, modules[i].module, name));
    return function;
}

static CUresult launch(const char *name, unsigned threads, CUstream stream, void **arguments)
{
    unsigned width = threads < BLOCK_THREADS ? threads : BLOCK_THREADS;
    return cuLaunchKernel(kernel(name), (threads + width - 1) / width, 1, 1, width, 1, 1, 0, stream,
                          arguments, NULL);
}

CUlaunchConfig one_thread_on(CUstream stream)
{
    return (CUlaunchConfig){1, 1, 1, 1, 1, 1, .hStream = stream};
}

CUresult launch_noop(CUstream stream)
{
    return launch("noop", 1, stream, NULL);
}

void fill_on(CUstream stream, CUdeviceptr block, size_t size, unsigned value)
{
    unsigned n = (unsigned)(size / 4);
    OK(launch("fill_words", n, stream, (void *[]){&block, &value, &n}));
}

void copy_on(CUstream stream, CUdeviceptr to, CUdeviceptr from, size_t size)
{
    unsigned n = (unsigned)(size / 4);
    OK(launch("copy_words", n, stream, (void *[]){&to, &from, &n}));
}

unsigned words_on(CUstream stream, CUdeviceptr block, size_t size, unsigned wanted)
{
    unsigned *words = malloc(size), found = wanted;
    if (!words)
        abort();
    memset(words, (unsigned char)~wanted, size);
    OK(cuMemcpyDtoHAsync(words, block, size, stream));
    OK(cuStreamSynchronize(stream));
    for (size_t i = 0; i < size / 4 && found == wanted; i++)
        found = words[i];
    free(words);
    return found;
}

struct hold *hold(CUstream stream)
{
    size_t index = hold_count++;
    unsigned flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
    if (!holds)
        OK(cuMemHostAlloc((void **)&holds, MOST_HOLDS * sizeof *holds, flags));
    if (!holds || index >= MOST_HOLDS)
        abort();
    struct hold *held = &holds[index];
    held->released = held->expired = false;
    OK(launch("wait_for_flag", 1, stream, (void *[]){&held}));
    return held;
}

void release(struct hold *held)
{
    held->released = true;
}

static void *release_after_pause(void *held)
{
    usleep(sim ? 10000 : 100000);
    release(held);
    return NULL;
}

void release_soon(struct hold *held)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, release_after_pause, held))
        abort();
    pthread_detach(thread);
}

void check_holds(void)
{
    for (size_t i = 0; i < hold_count; i++) {
        EXPECT(holds[i].expired, false);
        release(&holds[i]);
    }
}

void cause_fault(void)
{
    fill_on(work, 512, 4, 1);
    EXPECT(cuStreamSynchronize(work), CUDA_ERROR_ILLEGAL_ADDRESS);
}
