#include "cli/run/child.h"

#include "base/clock.h"
#include "cli/output/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126

static struct {
    sigset_t held, original;
    sighandler_t on_child;
} signals;

static void mask_one(int how, int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(how, &only, NULL);
}

void child_hold_signals(void)
{
    static const int held[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,  SIGUSR1,
                               SIGUSR2, SIGALRM, SIGCHLD, SIGWINCH, SIGXCPU};
    sigemptyset(&signals.held);
    for (size_t i = 0; i < COUNT_OF(held); i++)
        sigaddset(&signals.held, held[i]);
    sigprocmask(SIG_BLOCK, &signals.held, &signals.original);
    signals.on_child = signal(SIGCHLD, SIG_DFL);
}

void child_shield_from_threads(void)
{
    mask_one(SIG_BLOCK, SIGCHLD);
}

static bool redirect(int fd, const char *path, int flags)
{
    int opened = path ? open(path, flags, 0666) : fd;
    return opened == fd || (opened >= 0 && dup2(opened, fd) == fd && close(opened) == 0);
}

static _Noreturn void become(char *const *argv, char **environment, struct streams streams,
                             int error_pipe)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
    signal(SIGCHLD, signals.on_child);
    sigprocmask(SIG_SETMASK, &signals.original, NULL);
    if (redirect(STDIN_FILENO, streams.input, O_RDONLY) &&
        redirect(STDOUT_FILENO, streams.output, O_WRONLY | O_CREAT | O_TRUNC) &&
        redirect(STDERR_FILENO, streams.errors, O_WRONLY | O_CREAT | O_TRUNC))
        execvpe(argv[0], argv, environment);
    int error = errno;
    _exit(write(error_pipe, &error, sizeof error) > 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
}

/* Returns 0, or the errno that kept the program from starting. */
static int start(char *const *argv, const struct strings *environment, struct streams streams,
                 pid_t *pid)
{
    int error_pipe[2];
    if (pipe2(error_pipe, O_CLOEXEC) != 0)
        return errno;
    char **entries = memory_zeroed(environment->count + 1, sizeof *entries);
    for (size_t i = 0; i < environment->count; i++)
        entries[i] = environment->items[i];
    *pid = fork();
    if (*pid == 0)
        become(argv, entries, streams, error_pipe[1]);
    int error = *pid < 0 ? errno : 0;
    free(entries);
    close(error_pipe[1]);
    if (read(error_pipe[0], &error, sizeof error) > 0)
        waitpid(*pid, NULL, 0);
    close(error_pipe[0]);
    return error;
}

/* The terminal signals the foreground group, but a hang-up reaches only a session's leader. */
static bool child_has_it_too(const siginfo_t *sent)
{
    bool only_here =
        sent->si_signo == SIGALRM || (sent->si_signo == SIGHUP && getsid(0) == getpid());
    return sent->si_code == SI_KERNEL && !only_here;
}

static bool asks_to_stop(int number)
{
    struct sigaction action;
    return (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM) &&
           sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

static void wait_for(pid_t pid, struct outcome *outcome)
{
    for (;;) {
        siginfo_t sent;
        int number = sigwaitinfo(&signals.held, &sent);
        if (number == SIGCHLD && waitpid(pid, &outcome->status, WNOHANG) != 0)
            return;
        if (number < 0 || number == SIGCHLD)
            continue;
        if (asks_to_stop(number))
            outcome->interrupt = number;
        if (!child_has_it_too(&sent))
            kill(pid, number);
    }
}

struct outcome child_run(char *const *argv, const struct strings *environment,
                         struct streams streams)
{
    pid_t pid = 0;
    uint64_t began_ns = clock_now_ns();
    int error = start(argv, environment, streams, &pid);
    struct outcome outcome = {.started = !error};
    if (error) {
        complain("cannot run %s: %s", argv[0], strerror(error));
        outcome.status = W_EXITCODE(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0);
        return outcome;
    }
    wait_for(pid, &outcome);
    outcome.wall_ns = clock_now_ns() - began_ns;
    return outcome;
}

char *child_ending(int status)
{
    if (!WIFSIGNALED(status))
        return string_format("exited with status %d", WEXITSTATUS(status));
    return string_format("was killed by signal %d (%s)", WTERMSIG(status),
                         strsignal(WTERMSIG(status)));
}

int child_leave_as(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);

    prctl(PR_SET_DUMPABLE, 0); /* a second core file could replace the program's */
    signal(number, SIG_DFL);
    mask_one(SIG_UNBLOCK, number);
    raise(number);
    return 128 + number;
}

void child_explain_inactivity(const char *program)
{
    complain("no CUDA call was seen in %s. Likely causes:", program);
    fputs("  - it ended before using CUDA, or found no driver and used the CPU\n"
          "  - it is fully static or setuid, so the loader ignores LD_PRELOAD\n"
          "  - a script, sudo or container on the way dropped the environment\n"
          "  - its CUDA processes run on other hosts, or in a server that was already up\n"
          "  'gpushim doctor' checks the library and the driver.\n",
          stderr);
}
