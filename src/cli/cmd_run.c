/* gpushim run */
#include "cli/output/terminal.h"
#include "cli/run/child.h"
#include "cli/run/destinations.h"
#include "cli/run/environment.h"
#include "cli/run/library.h"
#include "cli/run/scratch.h"

#include <sys/stat.h>
#include <sys/wait.h>

/* The library writes a byte to this file at a process's first CUDA call. */
static char *make_witness(const char *folder)
{
    char *path = string_format("%s/witness", folder);
    if (mknod(path, S_IFREG | 0600, 0) == 0)
        return path;
    free(path);
    return NULL;
}

/* Returns a status as from waitpid(). Without a witness, the program runs all the same. */
static int watch(const struct invocation *invocation, const char *library, const char *witness)
{
    struct strings environment = environment_preloaded(library, invocation);
    environment_set(&environment, WITNESS_VARIABLE, witness);
    struct outcome outcome = child_run(invocation->operands, &environment, (struct streams){0});
    strings_free(&environment);

    struct stat file;
    if (!outcome.started || outcome.interrupt || !witness || stat(witness, &file) != 0 ||
        file.st_size > 0)
        return outcome.status;

    /* As from the loader when a library is missing; it has said so itself. */
    if (WIFEXITED(outcome.status) && WEXITSTATUS(outcome.status) == EXIT_NOT_FOUND)
        complain("no CUDA call was seen, and %s may not have started; try 'gpushim doctor'",
                 invocation->operands[0]);
    else
        child_explain_inactivity(invocation->operands[0]);
    bool is_required = invocation_value(invocation, "require-active");
    return is_required && outcome.status == 0 ? W_EXITCODE(EXIT_FINDING, 0) : outcome.status;
}

static int run(const struct invocation *invocation)
{
    char *library = destinations_check(invocation) ? library_find(invocation) : NULL;
    if (!library)
        return EXIT_TROUBLE;
    child_hold_signals();
    char *folder = scratch_create(), *witness = folder ? make_witness(folder) : NULL;
    int status = W_EXITCODE(EXIT_TROUBLE, 0);
    if (!witness)
        complain("without a temporary file, there is no telling whether CUDA is called");
    if (witness || !invocation_value(invocation, "require-active"))
        status = watch(invocation, library, witness);
    scratch_remove(folder);
    free(witness);
    free(library);
    return child_leave_as(status);
}

const struct command command_run = {
    .name = "run",
    .operands = "CMD [ARG...]",
    .summary = "Run a program with the library preloaded.",
    .details = (const char *const[]){"An existing LD_PRELOAD is kept. Signals go on to the "
                                     "program, and its exit status comes back.",
                                     NULL},
    .flags =
        (const struct flag[]){
            {"require-active", 0, NULL,
             "Exit with 1 if the program succeeds, but no CUDA call was seen."},
            LIBRARY_FLAG,
            {0},
        },
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .runs_program = true,
    .run = run,
};
