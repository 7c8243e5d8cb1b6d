/* Looks at where the library will write, before a program is run and its results are lost. */
#ifndef GPUSHIM_CLI_DESTINATIONS_H
#define GPUSHIM_CLI_DESTINATIONS_H

#include "cli/command.h"

/* Warns of a report or trace that cannot be written as things stand; the program may yet make its
 * folder. False, after a complaint, only if one would replace a file of the other kind. */
bool destinations_check(const struct invocation *invocation);

#endif
