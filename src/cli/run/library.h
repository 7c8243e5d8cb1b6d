/* Finds libgpushim.so, and makes the environment in which a program loads it. */
#ifndef GPUSHIM_CLI_LIBRARY_H
#define GPUSHIM_CLI_LIBRARY_H

#include "cli/command.h"

#define LIBRARY_FLAG                                                                             \
    {                                                                                            \
        "library", 0, "FILE", "Preload this file, and not the libgpushim.so beside the command." \
    }

/* The absolute path of --library, or of the library that came with this command: in the build
 * tree, the GPU bundle, or any prefix. The caller frees it. NULL after a complaint. */
char *library_find(const struct invocation *invocation);

/* An environment is a list of NAME=value. This one is the process's own, less the library. */
struct strings environment_bare(void);

/* The same with the library after any other preload, and the settings that were given as flags. */
struct strings environment_preloaded(const char *library, const struct invocation *invocation);

/* A NULL value removes the variable. */
void environment_set(struct strings *environment, const char *name, const char *value);

/* Sends each process's whole report into this folder, and none to stderr. */
void environment_report_into(struct strings *environment, const char *folder);

#endif
