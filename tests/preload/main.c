/* behaviour --list bare|preloaded    prints the cases of that run, and "alone" or "shared"
 * behaviour CASE [LIBRARY]           runs one in a child; exits 0, 1 (failed) or 77 (skipped) */
#include "harness.h"
#include "runner.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <utlist.h>

#define SKIPPED 77
#define TIMEOUT_SECONDS 40
#define NEIGHBOUR_FILE "neighbour"

bool preloaded;
static struct test_case *cases;
static char *program;

void case_register(struct test_case *test)
{
    LL_APPEND(cases, test);
}

void skip(const char *why)
{
    printf("%s\n", why);
    exit(any_check_failed() ? EXIT_FAILURE : SKIPPED);
}

static _Noreturn void give_up(const char *what)
{
    perror(what);
    exit(EXIT_FAILURE);
}

static const struct test_case *case_named(const char *name)
{
    const struct test_case *test;
    LL_FOREACH(cases, test)
        if (!strcmp(test->name, name))
            return test;
    fprintf(stderr, "there is no case named %s\n", name);
    exit(EXIT_FAILURE);
}

static int list_cases(bool with_library)
{
    const struct test_case *test;
    LL_FOREACH(cases, test)
        if (!(test->traits & (NEIGHBOUR | (with_library ? ABORTS : PRELOADED))))
            printf("%s %s\n", test->name, test->traits & WHOLE_CARD ? "alone" : "shared");
    return EXIT_SUCCESS;
}

static int run_case(const struct test_case *test)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    alarm(TIMEOUT_SECONDS);
    preloaded = getenv("GPUSHIM_OUTPUT");
    sim = sim_find();
    if (test->traits & SIMULATED && !sim)
        skip("needs the simulated driver");
    OK(cuDriverGetVersion(&driver_version));
    if (driver_version < test->since)
        skip("needs a newer driver");
    gpu_start();
    test->run();
    gpu_finish();
    return any_check_failed() ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Returns what waitpid does. */
static int run_in_child(const char *name, const posix_spawn_file_actions_t *actions)
{
    char *arguments[] = {program, "--here", (char *)name, NULL};
    pid_t child;
    int status;
    if (posix_spawn(&child, program, actions, NULL, arguments, environ) != 0 ||
        waitpid(child, &status, 0) != child)
        give_up(program);
    return status;
}

static FILE *open_neighbour_file(const char *mode)
{
    FILE *file = fopen(scratch_path(NEIGHBOUR_FILE), mode);
    if (!file)
        give_up(NEIGHBOUR_FILE);
    return file;
}

int run_neighbour(const char *name, const void *data, size_t size)
{
    FILE *file = open_neighbour_file("w");
    EXPECT(fwrite(data, size, 1, file), 1);
    fclose(file);
    unsetenv("LD_PRELOAD");
    unsetenv("GPUSHIM_OUTPUT");
    return run_in_child(name, NULL);
}

void neighbour_data(void *data, size_t size)
{
    FILE *file = open_neighbour_file("r");
    EXPECT(fread(data, size, 1, file), 1);
    fclose(file);
}

static void preload(const char *library, const char *settings)
{
    static char words[256];
    snprintf(words, sizeof words, "%s", settings ? settings : "");
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
        putenv(word);
    setenv("LD_PRELOAD", library, true);
    setenv("GPUSHIM_SUMMARY", "off", true);
    setenv("GPUSHIM_OUTPUT", scratch_path(REPORT_FILE), true);
}

static int judge(const struct test_case *test, int status, bool has_report)
{
    if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED)
        return SKIPPED;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    bool ended_well = test->traits & ABORTS ? signal == SIGABRT : status == 0;
    if (signal == SIGALRM)
        printf("still running after %d seconds\n", TIMEOUT_SECONDS);
    else if (!ended_well && signal)
        printf("ended by a signal: %s\n", strsignal(signal));
    bool right = outcome_is_right(has_report && !signal);
    return right && ended_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int supervise(const struct test_case *test, const char *library)
{
    char scratch[1024];
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/behaviour.XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(scratch))
        give_up(scratch);
    setenv(SCRATCH_VARIABLE, scratch, true);
    /* Loading a kernel at its first launch would wait for the streams that a case is holding. */
    setenv("CUDA_MODULE_LOADING", "EAGER", true);
    unsetenv("GPUSHIM_OUTPUT");
    if (library)
        preload(library, test->settings);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, scratch_path(STDERR_FILE),
                                     O_WRONLY | O_CREAT, 0600);
    int verdict = judge(test, run_in_child(test->name, &actions), library);
    posix_spawn_file_actions_destroy(&actions);

    const char *files[] = {REPORT_FILE, STDERR_FILE, EXPECTATIONS_FILE, NEIGHBOUR_FILE};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(scratch_path(files[i]));
    rmdir(scratch);
    return verdict;
}

int main(int argc, char **argv)
{
    program = argv[0];
    if (argc == 3 && !strcmp(argv[1], "--list"))
        return list_cases(!strcmp(argv[2], "preloaded"));
    if (argc == 3 && !strcmp(argv[1], "--here"))
        return run_case(case_named(argv[2]));
    if ((argc == 2 || argc == 3) && argv[1][0] != '-')
        return supervise(case_named(argv[1]), argv[2]);
    fprintf(stderr, "usage: behaviour --list bare|preloaded\n       behaviour CASE [LIBRARY]\n");
    return 2;
}
