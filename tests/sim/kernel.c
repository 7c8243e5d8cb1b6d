/* Modules and launches. PTX is not interpreted: a kernel's name picks one of these stand-ins.
 *
 *   vector_add(const float *a, const float *b, float *sum, int n)
 *   fill_words(unsigned *words, unsigned value, int n)
 *   copy_words(unsigned *to, const unsigned *from, int n)
 *   wait_for_flag(const unsigned *flag)     ends once the flag, in pinned memory, is not 0
 *   any name that contains "noop"           does nothing
 *
 * Each thread does one element. An address that the kernel cannot reach is a sticky error. */
#include "driver.h"

#include <uthash.h>

struct kernel {
    const char *name;
    const char *parameters; /* read pointer, written pointer, value, element count */
    bool (*run)(struct work *work);
};

/* A CUfunction or a CUkernel. */
struct CUfunc_st {
    char *name;
    const struct kernel *kernel;
    bool is_kernel;
    UT_hash_handle hh;
};

static size_t elements_of(const struct work *work)
{
    return work->spans[0].range.size / 4;
}

static bool run_vector_add(struct work *work)
{
    const float *a = span_bytes(&work->spans[0]), *b = span_bytes(&work->spans[1]);
    float *sum = span_bytes(&work->spans[2]);
    for (size_t i = 0, n = elements_of(work); i < n; i++)
        sum[i] = a[i] + b[i];
    return true;
}

static bool run_fill_words(struct work *work)
{
    unsigned *words = span_bytes(&work->spans[0]);
    for (size_t i = 0, n = elements_of(work); i < n; i++)
        __atomic_store_n(&words[i], (unsigned)work->value, __ATOMIC_RELAXED);
    return true;
}

static bool run_copy_words(struct work *work)
{
    memmove(span_bytes(&work->spans[0]), span_bytes(&work->spans[1]), 4 * elements_of(work));
    return true;
}

static bool run_wait_for_flag(struct work *work)
{
    return __atomic_load_n((unsigned *)span_bytes(&work->spans[0]), __ATOMIC_ACQUIRE);
}

static bool run_fault(struct work *work)
{
    work->context->root->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    return true;
}

static const struct kernel *kernel_named(const char *name)
{
    static const struct kernel noop = {"noop", "", NULL};
    static const struct kernel kernels[] = {
        {"vector_add", "rrwn", run_vector_add},
        {"fill_words", "wvn", run_fill_words},
        {"copy_words", "wrn", run_copy_words},
        {"wait_for_flag", "r", run_wait_for_flag},
    };
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if (!strcmp(name, kernels[i].name))
            return &kernels[i];
    return strstr(name, noop.name) ? &noop : NULL;
}

/* Every image holds every kernel, so all modules and libraries are the same one. */
CUresult module_load(void *out, const char *image)
{
    static char module;
    return image ? ANSWER((void **)out, &module) : CUDA_ERROR_INVALID_VALUE;
}

CUresult module_unload(void *module)
{
    return module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult module_function(void *out, void *module, const char *name, bool is_kernel)
{
    static CUfunction known[2];
    CUfunction function;
    if (!module || !name)
        return CUDA_ERROR_INVALID_VALUE;
    if (!kernel_named(name))
        return CUDA_ERROR_NOT_FOUND;
    HASH_FIND_STR(known[is_kernel], name, function);
    if (!function) {
        size_t length = strlen(name);
        function = zeroed(sizeof *function);
        function->name = memcpy(zeroed(length + 1), name, length);
        function->kernel = kernel_named(name);
        function->is_kernel = is_kernel;
        HASH_ADD_KEYPTR(hh, known[is_kernel], function->name, length, function);
    }
    return ANSWER((CUfunction *)out, function);
}

CUresult function_name(const char **name, const void *function, bool is_kernel)
{
    const struct CUfunc_st *found = function;
    if (!found || found->is_kernel != is_kernel)
        return CUDA_ERROR_INVALID_HANDLE;
    return ANSWER(name, found->name);
}

static bool must_stall(CUstream stream)
{
    return !stream->capture && (stream->context->root->waiting_frees ||
                                stream->line->submitted - stream->line->done >= SIM_QUEUE_DEPTH);
}

/* Finds the stream, and waits until it can take a launch. */
CUresult launch_admit(CUstream *stream)
{
    TRY(stream_use(stream));
    while (must_stall(*stream)) {
        doze();
        TRY(stream_use(stream));
    }
    return CUDA_SUCCESS;
}

static size_t element_count(const char *parameters, void **arguments, uint64_t threads)
{
    const char *count = strchr(parameters, 'n');
    if (!count)
        return 1;
    int n = *(const int *)arguments[count - parameters];
    return n > 0 ? MIN((uint64_t)n, threads) : 0;
}

static struct work bind_arguments(const struct kernel *kernel, void **arguments, uint64_t threads,
                                  CUcontext context)
{
    struct work work = {.run = kernel->run};
    struct span *span = work.spans;
    size_t size = 4 * element_count(kernel->parameters, arguments, threads);
    if (!size)
        return (struct work){0};
    for (const char *kind = kernel->parameters; *kind; kind++, arguments++) {
        if (*kind == 'v')
            work.value = *(const unsigned *)*arguments;
        if (*kind != 'r' && *kind != 'w')
            continue;
        uint64_t owner = *kind == 'r' ? OWNER_READER : OWNER_WRITER;
        if (!span_find(span, *(const CUdeviceptr *)*arguments, size, owner) ||
            !context_reaches(context, span->block))
            return (struct work){.run = run_fault};
        span++;
    }
    return work;
}

CUresult launch(CUfunction function, uint64_t blocks, uint64_t threads, CUstream stream,
                void **arguments)
{
    TRY(launch_admit(&stream));
    if (!function)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!blocks || !threads || threads > 1024 || (function->kernel->run && !arguments))
        return CUDA_ERROR_INVALID_VALUE;
    struct work work = {0};
    if (function->kernel->run)
        work = bind_arguments(function->kernel, arguments, blocks * threads, stream->context);
    work_submit(stream, &work);
    return CUDA_SUCCESS;
}

CUresult launch_configured(const CUlaunchConfig *config, CUfunction function, void **arguments)
{
    if (!config)
        return CUDA_ERROR_INVALID_VALUE;
    return launch(function, (uint64_t)config->gridDimX * config->gridDimY * config->gridDimZ,
                  (uint64_t)config->blockDimX * config->blockDimY * config->blockDimZ,
                  config->hStream, arguments);
}
