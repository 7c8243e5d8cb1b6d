/* model [NAME=NUMBER]...   The names are those of struct options. See model.h. */
#include "model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_CALL_LEFT 3
#define MOST_FAILURES 10

const struct sim_controls *sim;
struct options options = {.seed = 1,
                          .operations = 100000,
                          .workers = 4,
                          .phase_length = 3000,
                          .size_bits = 26,
                          .event_waits = 1};

static const struct option {
    const char *name;
    uint64_t *value;
    uint64_t least, most;
} known[] = {
    {"seed", &options.seed, 0, UINT64_MAX},
    {"operations", &options.operations, 1, UINT64_MAX},
    {"workers", &options.workers, 1, MOST_WORKERS},
    {"phase_length", &options.phase_length, 1, UINT32_MAX},
    {"size_bits", &options.size_bits, 10, 27},
    {"contexts", &options.contexts, 0, MOST_CONTEXTS},
    {"peer_access", &options.peer_access, 0, 1},
    {"decay", &options.decay, 0, 1},
    {"event_waits", &options.event_waits, 0, 1},
    {"inject", &options.inject, 0, CUDA_ERROR_UNKNOWN},
};

static bool parse(const char *word)
{
    for (const struct option *option = known; option < known + COUNT_OF(known); option++) {
        size_t length = strlen(option->name);
        if (strncmp(word, option->name, length) != 0 || word[length] != '=')
            continue;
        char *end;
        *option->value = strtoull(word + length + 1, &end, 10);
        return end > word + length + 1 && !*end && *option->value >= option->least &&
               *option->value <= option->most;
    }
    return false;
}

static int refuse(const char *word)
{
    fprintf(stderr, "model: '%s' is none of these:\n", word);
    for (const struct option *option = known; option < known + COUNT_OF(known); option++)
        fprintf(stderr, "  %s=%" PRIu64 "..%" PRIu64 "\n", option->name, option->least,
                option->most);
    return 2;
}

/* This process never starts the driver, so each child begins as a new program would. */
static int run_with_failure(uint64_t nth)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        inject_into(nth);
        phases_run();
        _exit(has_injected() ? EXIT_SUCCESS : NO_CALL_LEFT);
    }
    if (child < 0 || waitpid(child, &status, 0) != child)
        fail("cannot run a child");
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static int fail_each_call(void)
{
    unsigned failures = 0;
    uint64_t nth = 1;
    for (int status; failures < MOST_FAILURES && (status = run_with_failure(nth)) != NO_CALL_LEFT;
         nth++) {
        if (status != EXIT_SUCCESS) {
            fprintf(stderr, "model: that was with an error in call %" PRIu64 "\n", nth);
            failures++;
        }
    }
    printf("an error in each of %" PRIu64 " driver calls\n", nth - 1);
    return failures || nth == 1 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (!parse(argv[i]))
            return refuse(argv[i]);
    sim = sim_find();
    if (!sim) {
        fprintf(stderr, "model: LD_LIBRARY_PATH must lead to the simulated driver\n");
        return 2;
    }
    if (getenv("GPUSHIM_FILL") && !options.decay) {
        fprintf(stderr, "model: GPUSHIM_FILL needs decay=1, or it would fill a whole card\n");
        return 2;
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (options.inject)
        return fail_each_call();
    phases_run();
    printf("%" PRIu64 " operations in %" PRIu64 " phases, %" PRIu64 " driver calls\n",
           operations_done(), phase.number, sim->count(NULL));
    return EXIT_SUCCESS;
}
