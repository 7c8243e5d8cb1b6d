#include "subject.h"

#include "base/compiler.h"
#include "fake_cupti.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SMALL "_Z4noopIiEvPT_"
#define LARGE "noop_large"

/* Bound to the library's exports, as a profiler's own references would be. */
__attribute__((weak)) int cuptiSubscribe(void **subscriber, event_listener *listen, void *data);

static CUcontext context;
static CUmodule module;
static CUstream stream;
static void *cupti;
static const struct fake_controls *fake;

void require(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: %s\n", line, text);
    _exit(1);
}

static void shut_down_cuda(void)
{
    if (fake)
        fake->shut_down();
}

void start_cuda(void)
{
    atexit(shut_down_cuda);
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuModuleLoadData(&module, "image"));
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    cupti = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD);
    fake = cupti ? dlsym(cupti, "fake_controls") : NULL;
    printf("%s\n", fake ? "CUPTI is loaded" : "CUPTI is not loaded");
    fflush(stdout);
}

static CUfunction function_of(const char *symbol)
{
    CUfunction function;
    OK(cuModuleGetFunction(&function, module, symbol));
    return function;
}

void launch(const char *symbol, int times)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    OK(cuCtxSetCurrent(context));
    pthread_mutex_lock(&mutex);
    CUfunction function = function_of(symbol);
    pthread_mutex_unlock(&mutex);
    for (int i = 0; i < times; i++)
        OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
}

void in_threads(int count, void *(*run)(void *))
{
    pthread_t threads[8];
    for (int i = 0; i < count; i++)
        OK(pthread_create(&threads[i], NULL, run, NULL));
    for (int i = 0; i < count; i++)
        OK(pthread_join(threads[i], NULL));
}

static void add(union fake_record record)
{
    if (fake)
        fake->add(record);
}

/* Times count from the fake's clock; an end of 0 stays 0. */
static void ran(const char *symbol, uint32_t device, uint64_t start, uint64_t end)
{
    add((union fake_record){.kernel = {.kind = RECORD_KERNEL,
                                       .name = symbol,
                                       .device = device,
                                       .start = FAKE_NOW_NS + start,
                                       .end = end ? FAKE_NOW_NS + end : 0}});
}

static void moved(uint32_t kind, uint32_t route_or_value, uint64_t bytes, uint64_t start)
{
    add((union fake_record){.memory = {.kind = kind,
                                       .value = route_or_value,
                                       .bytes = bytes,
                                       .start = FAKE_NOW_NS + start,
                                       .end = FAKE_NOW_NS + start + 100}});
}

/* Busy from 1,000 to 6,000 and from 10,000 to 12,100, then for five times 100 ns. */
static void ordinary(void)
{
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, .hStream = stream};
    launch(SMALL, 2);
    OK(cuLaunchKernelEx(&config, function_of(SMALL), NULL, NULL));
    launch(LARGE, 1);
    ran(SMALL, 0, 10000, 11000);
    ran(LARGE, 0, 1000, 6000);
    ran(SMALL, 0, 2000, 3000);
    ran(SMALL, 0, 10900, 12100);
    moved(RECORD_COPY, COPY_HTOD, 1000, 20000);
    moved(RECORD_COPY, COPY_HTOA, 24, 21000);
    moved(RECORD_COPY, COPY_DTOH, 7, 22000);
    moved(RECORD_PEER_COPY, COPY_PTOP, 1ULL << 40, 23000);
    moved(RECORD_MEMSET, 0, 64, 24000);
}

static void two_devices(void)
{
    ran(SMALL, 0, 1000, 2000);
    ran(SMALL, 1, 1000, 4000);
}

static void not_launches(void)
{
    CUgraph graph;
    CUgraphExec executable;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch(SMALL, 2);
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cuGraphLaunch(executable, stream));
    OK(cuGraphExecDestroy(executable));
    OK(cuGraphDestroy(graph));
    ran(SMALL, 0, 100, 200);
    ran(SMALL, 0, 200, 300);
    REQUIRE(cuLaunchKernel(function_of(LARGE), 0, 0, 0, 0, 0, 0, 0, stream, NULL, NULL) != 0);
}

static void unfinished(void)
{
    ordinary();
    ran(LARGE, 0, 30000, 0);
    if (fake)
        fake->drop(5);
}

static void sudden_exit(void)
{
    ordinary();
    _exit(0);
}

/* Ends when the test has seen a snapshot, and closed stdin. */
static void waiting(void)
{
    ordinary();
    REQUIRE(getchar() == EOF);
}

static void reset(void)
{
    ordinary();
    OK(cuDevicePrimaryCtxReset(0));
    shut_down_cuda();
}

/* For GPUSHIM_FILL=zero: two fills, and three memsets of the program's. */
static void fills(void)
{
    CUdeviceptr block;
    OK(cuMemAlloc(&block, 4096));
    OK(cuMemAllocAsync(&block, 4096, stream));
    for (uint64_t i = 1; i <= 3; i++)
        moved(RECORD_MEMSET, 0, 4096, 1000 * i);
    moved(RECORD_MEMSET, 1, 4096, 5000);
    moved(RECORD_MEMSET, 0, 100, 6000);
}

static void many_names(void)
{
    static char names[10050][16];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        snprintf(names[i], sizeof names[i], "noop_%zu", i);
        launch(names[i], 1);
        ran(names[i], 0, 1000 * i + 1, 1000 * i + 501);
    }
}

static void odd_names(void)
{
    static char long_name[100000] = "noop";
    memset(long_name + strlen(long_name), 'x', sizeof long_name - sizeof "noop");
    launch(long_name, 1);
    launch("=noop \"</script><b>\x1b[2J\xff", 1);
    launch("_Z4noopv", 1);
    launch("_ZL4noopv", 1);
}

static void *launch_and_run(void *unused)
{
    for (uint64_t i = 0; i < 5000; i++) {
        launch(SMALL, 1);
        ran(SMALL, 0, 1000 * i + 1, 1000 * i + 301);
    }
    return unused;
}

static void threads(void)
{
    in_threads(4, launch_and_run);
}

static void forks(void)
{
    ordinary();
    pid_t child = fork();
    if (child == 0)
        exit(0);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static uint8_t profilers_buffer[4096] __attribute__((aligned(8)));
static size_t profilers_records;

static void give_profilers(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = profilers_buffer;
    *size = sizeof profilers_buffer;
    *most_records = 0;
}

static void take_profilers(void *from, uint32_t queue, uint8_t *buffer, size_t size, size_t used)
{
    (void)from, (void)queue, (void)size;
    REQUIRE(buffer == profilers_buffer);
    profilers_records += used / sizeof(union fake_record);
}

static void profile_one_kernel(void)
{
    struct cupti own;
    *(void **)&own.set_buffers = dlsym(cupti, "cuptiActivityRegisterCallbacks");
    *(void **)&own.enable = dlsym(cupti, "cuptiActivityEnable");
    *(void **)&own.flush = dlsym(cupti, "cuptiActivityFlushAll");
    OK(own.set_buffers(give_profilers, take_profilers));
    OK(own.enable(RECORD_KERNEL));
    launch(SMALL, 1);
    ran(SMALL, 0, 50000, 51000);
    OK(own.flush(COLLECT_FLUSH_ALL));
    REQUIRE(profilers_records == 1);
}

static void profiler_by_lookup(void)
{
    ordinary();
    profile_one_kernel();
}

static void profiler_by_link(void)
{
    void *subscriber;
    ordinary();
    OK(cuptiSubscribe(&subscriber, NULL, NULL));
    ran(SMALL, 0, 40000, 41000);
    profile_one_kernel();
}

static void probe(void)
{
    REQUIRE(!dlsym(RTLD_DEFAULT, "cuptiSubscribe") && dlerror());
}

const struct scene *scene_named(const struct scene *scenes, const char *name)
{
    while (scenes->name && strcmp(scenes->name, name) != 0)
        scenes++;
    return scenes->name ? scenes : NULL;
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        {"ordinary", ordinary},
        {"two_devices", two_devices},
        {"not_launches", not_launches},
        {"unfinished", unfinished},
        {"sudden_exit", sudden_exit},
        {"waiting", waiting},
        {"reset", reset},
        {"fills", fills},
        {"many_names", many_names},
        {"odd_names", odd_names},
        {"threads", threads},
        {"forks", forks},
        {"profiler_by_lookup", profiler_by_lookup},
        {"profiler_by_link", profiler_by_link},
        {"profile_one_kernel", profile_one_kernel},
        {"probe", probe},
        {NULL, NULL},
    };
    if (argc != 2)
        return 2;
    const struct scene *scene = scene_named(scenes, argv[1]);
    if (!scene)
        return play_range_scene(argv[1]) ? 0 : 2;
    start_cuda();
    scene->play();
    return 0;
}
