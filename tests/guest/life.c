/* A CUDA program that does ten rounds of work, and then forks, ends or waits in one of many ways.
 *
 *   life SCENARIO */
#include "base/compiler.h"

#include <cuda.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 10
#define STATUS 7
#define BUSY_THREADS 3
#define FORKS 20

#define REQUIRE(condition) require(condition, #condition)
#define OK(call) require((call) == CUDA_SUCCESS, #call)

static CUcontext context;
static CUfunction noop;
static atomic_bool stopping;
static atomic_uint busy_rounds;
static CUdeviceptr kept_plain, kept_async;

static void require(bool holds, const char *text)
{
    if (holds)
        return;
    dprintf(STDOUT_FILENO, "failed: %s\n", text);
    _exit(EXIT_FAILURE);
}

static CUresult launch(CUstream stream)
{
    return cuLaunchKernel(noop, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
}

static void work(void)
{
    OK(cuCtxSetCurrent(context));
    for (unsigned round = 0; round < ROUNDS; round++) {
        CUdeviceptr block;
        unsigned word;
        OK(cuMemAlloc(&block, sizeof word));
        OK(cuMemsetD32(block, round, 1));
        OK(launch(NULL));
        OK(cuMemcpyDtoH(&word, block, sizeof word));
        REQUIRE(word == round);
        OK(cuMemFree(block));
    }
}

static void start_and_work(void)
{
    CUmodule module;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuModuleLoadData(&module, ".version 7.0\n.target sm_60\n.address_size 64\n"
                                 ".visible .entry noop() { ret; }\n"));
    OK(cuModuleGetFunction(&noop, module, "noop"));
    work();
}

/* Errors are expected once the process has begun to exit. */
static void *keep_busy(void *unused)
{
    CUstream stream = NULL;
    cuCtxSetCurrent(context);
    cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    for (; !stopping; busy_rounds++) {
        CUdeviceptr plain = 0, async = 0;
        cuMemAlloc(&plain, 4 * KIB);
        cuMemAllocAsync(&async, 4 * KIB, stream);
        launch(stream);
        cuMemFreeAsync(async, stream);
        cuMemFree(plain);
    }
    return unused;
}

static void start_busy_threads(pthread_t *threads)
{
    for (int i = 0; i < BUSY_THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, keep_busy, NULL) == 0);
    while (busy_rounds < 100)
        usleep(1000);
}

static void show_child(pid_t child)
{
    int status = 0;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    dprintf(STDOUT_FILENO, "child: %#x\n", status);
}

static void fork_while_busy(void (*in_child)(void))
{
    pthread_t threads[BUSY_THREADS];
    start_busy_threads(threads);
    for (int i = 0; i < FORKS; i++) {
        pid_t child = fork();
        if (child == 0)
            in_child();
        show_child(child);
    }
    stopping = true;
    for (int i = 0; i < BUSY_THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void leave_at_once(void)
{
    _exit(STATUS);
}

static void call_cuda_and_leave(void)
{
    CUdeviceptr block;
    _exit(cuMemAlloc(&block, 4 * KIB));
}

static void become_a_shell(void)
{
    execl("/bin/sh", "sh", "-c", "exit 5", (char *)NULL);
    _exit(EXIT_FAILURE);
}

static void fork_idle(void)
{
    fork_while_busy(leave_at_once);
}

static void fork_and_call(void)
{
    fork_while_busy(call_cuda_and_leave);
}

static void fork_and_exec(void)
{
    fork_while_busy(become_a_shell);
}

/* The child shares the parent's memory, in which it must not mark the report as written. */
static void vfork_and_work(void)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0)
        _exit(STATUS);
    show_child(child);
    work();
}

static void fork_first(void)
{
    pid_t child = fork();
    if (child == 0) {
        start_and_work();
        exit(STATUS);
    }
    show_child(child);
}

static void free_kept_blocks(void)
{
    int plain = cuMemFree(kept_plain);
    dprintf(STDOUT_FILENO, "late frees: %d %d\n", plain, cuMemFreeAsync(kept_async, NULL));
}

/* Set before CUDA starts, so it runs after CUDA's own handlers, as a global's destructor would. */
static void free_at_exit(void)
{
    REQUIRE(atexit(free_kept_blocks) == 0);
}

static void keep_blocks(void)
{
    OK(cuMemAlloc(&kept_plain, MIB));
    OK(cuMemAllocAsync(&kept_async, MIB, NULL));
}

static void exit_while_busy(void)
{
    pthread_t threads[BUSY_THREADS];
    start_busy_threads(threads);
    exit(STATUS);
}

static void *outlive_main(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    work();
    return NULL;
}

static void end_main_thread(void)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, outlive_main, (void *)pthread_self()) == 0);
    pthread_exit(NULL);
}

static void change_directory(void)
{
    REQUIRE(chdir("elsewhere") == 0);
}

static void close_stderr(void)
{
    close(STDERR_FILENO);
}

static void reuse_stderr(void)
{
    close(STDERR_FILENO);
    REQUIRE(open("data", O_WRONLY | O_CREAT, 0600) == STDERR_FILENO);
    dprintf(STDERR_FILENO, "the program's own\n");
}

static void leave_by_capital_exit(void)
{
    _Exit(STATUS);
}

static void leave_quickly(void)
{
    quick_exit(STATUS);
}

static void on_signal(int number)
{
    _exit(number);
}

static void leave_from_handler(void)
{
    signal(SIGTERM, on_signal);
    raise(SIGTERM);
}

static void show_signal_state(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf("%d: %d %d\n", number, action.sa_handler == SIG_DFL, sigismember(&blocked, number));
    }
}

/* Any other thread that has the signal unblocked would take it, and end the process. */
static void wait_for_own_signal(void)
{
    sigset_t set;
    int number;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    usleep(20000);
    REQUIRE(sigwait(&set, &number) == 0);
}

static void wait_for_input(void)
{
    char byte;
    while (read(STDIN_FILENO, &byte, 1) > 0)
        continue;
    exit(STATUS);
}

static void launch_in_capture(void)
{
    CUstream stream;
    CUgraph graph;
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(launch(stream));
    OK(cuStreamEndCapture(stream, &graph));
}

static const struct scenario {
    const char *name;
    void (*before)(void), (*after)(void);
} scenarios[] = {
    {"return", NULL, NULL},
    {"fork-idle", NULL, fork_idle},
    {"fork-call", NULL, fork_and_call},
    {"fork-exec", NULL, fork_and_exec},
    {"fork-first", fork_first, NULL},
    {"vfork", NULL, vfork_and_work},
    {"late-frees", free_at_exit, keep_blocks},
    {"busy-exit", NULL, exit_while_busy},
    {"pthread-exit", NULL, end_main_thread},
    {"chdir-before", change_directory, NULL},
    {"chdir-after", NULL, change_directory},
    {"close-stderr", NULL, close_stderr},
    {"reuse-stderr-before", reuse_stderr, NULL},
    {"reuse-stderr-after", NULL, reuse_stderr},
    {"_exit", NULL, leave_at_once},
    {"_Exit", NULL, leave_by_capital_exit},
    {"quick_exit", NULL, leave_quickly},
    {"handler-exit", NULL, leave_from_handler},
    {"signal-state", NULL, show_signal_state},
    {"sigwait", NULL, wait_for_own_signal},
    {"wait", NULL, wait_for_input},
    {"capture", NULL, launch_in_capture},
};

int main(int argc, char **argv)
{
    for (const struct scenario *it = scenarios; it < scenarios + COUNT_OF(scenarios); it++) {
        if (argc != 2 || strcmp(argv[1], it->name) != 0)
            continue;
        if (it->before)
            it->before();
        start_and_work();
        if (it->after)
            it->after();
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "usage: life SCENARIO\n");
    return 2;
}
