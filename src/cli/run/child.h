/* Runs a program to its end, passing on the signals that are sent to this process.
 *
 * From child_hold_signals() on, such a signal no longer ends this process, so that it can tidy up.
 * It then ends by child_leave_as(), which keeps the signal's meaning for whoever waits.
 */
#ifndef GPUSHIM_CLI_CHILD_H
#define GPUSHIM_CLI_CHILD_H

#include "cli/memory.h"

#include <stdbool.h>
#include <stdint.h>

#define EXIT_NOT_FOUND 127

/* Each stream is a path, or NULL for this process's own. */
struct streams {
    const char *input, *output, *errors;
};

struct outcome {
    bool started;  /* if not, there was a complaint, and the status is a shell's 126 or 127 */
    int status;    /* as from waitpid() */
    int interrupt; /* the last signal that asked this process to stop, or 0 */
    uint64_t wall_ns;
};

void child_hold_signals(void);

/* Before anything starts a thread, which could otherwise take the news of a child's end. */
void child_shield_from_threads(void);

struct outcome child_run(char *const *argv, const struct strings *environment,
                         struct streams streams);

/* "exited with status 3" or "was killed by signal 11 (Segmentation fault)". The caller frees it. */
char *child_ending(int status);

/* Returns the exit status within `status`, or dies of the signal within it. */
int child_leave_as(int status);

/* What may have kept the library from seeing a program's calls. */
void child_explain_inactivity(const char *program);

#endif
