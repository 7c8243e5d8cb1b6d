/* Every subcommand, in the order of the help. */
#include "cli/command.h"

const struct command *const commands[] = {
    &command_run, &command_ab,    &command_report, &command_compare, &command_merge,
    &command_top, &command_trace, &command_replay, &command_doctor,  NULL,
};
