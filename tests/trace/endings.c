#include "workload.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define DESCRIPTORS 600
#define FILE_LIMIT 200000

/* Waits to be killed. */
void run_killed(long count)
{
    pairs(count);
    for (;;)
        pause();
}

static void leave(int number)
{
    (void)number;
    _exit(0);
}

void run_exit(long count)
{
    pairs(count);
    signal(SIGTERM, leave);
    raise(SIGTERM);
}

/* CUDA refuses a forked child's calls, but they are calls all the same. */
void run_fork(long count)
{
    pairs(count);
    for (int calls = 0; calls < 2; calls++) {
        CUdeviceptr block;
        int status;
        if (fork() == 0)
            _exit(calls && cuMemAlloc(&block, 777) == CUDA_SUCCESS);
        OK(wait(&status) < 0 || status != 0);
    }
    pairs(count);
}

/* Every descriptor comes to lead to the program's own file, which must stay empty. */
void run_descriptors(long count)
{
    pairs(count);
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
        close(fd);
    int own = open("own-file", O_WRONLY | O_CREAT, 0666);
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
        OK(dup2(own, fd) < 0);
    pairs(count);
}

/* As a full disk, but the write that fails also raises a signal that ends the process. */
void run_full(long count)
{
    OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){FILE_LIMIT, FILE_LIMIT}));
    pairs(count);
    puts("survived");
}
