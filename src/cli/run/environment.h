/* The environment in which a program is run: a list of NAME=value. */
#ifndef GPUSHIM_CLI_ENVIRONMENT_H
#define GPUSHIM_CLI_ENVIRONMENT_H

#include "cli/command.h"

/* This process's own, less the library. */
struct strings environment_bare(void);

/* The same with the library after any other preload, and the settings that were given as flags. */
struct strings environment_preloaded(const char *library, const struct invocation *invocation);

/* Gives the library's warnings of bad names and values, for a command that hides its program's
 * stderr. A variable that a flag overrides is left out. */
void environment_warn_of_mistakes(const struct invocation *invocation);

/* A NULL value removes the variable. */
void environment_set(struct strings *environment, const char *name, const char *value);

/* Sends each process's whole report into this folder, and none to stderr. */
void environment_report_into(struct strings *environment, const char *folder);

#endif
