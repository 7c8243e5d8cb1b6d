/* A subcommand is described once, and its parsing and help follow from that.
 * To add one, define its struct command in a file of its own, and list it in commands.c. */
#ifndef GPUSHIM_CLI_COMMAND_H
#define GPUSHIM_CLI_COMMAND_H

#include "base/settings.h"
#include "cli/memory.h"

struct flag {
    const char *name;       /* without its dashes; NULL ends a list */
    char letter;            /* or 0 */
    const char *value_name; /* NULL if it takes none; "a|b" if it takes one of these words */
    const char *help;       /* NULL hides it */
};

#define OUTPUT_FLAG                                                    \
    {                                                                  \
        "output", 'o', "FILE", "Write to this file instead of stdout." \
    }

/* What the user typed, checked against the command's description. */
struct invocation {
    const struct command *command;
    struct given {
        const struct flag *flag;
        const char *value; /* "" if it takes none */
    } * given;
    size_t given_count;
    const char *settings[SETTING_COUNT]; /* valid values by place in setting_table, or NULL */
    char **operands;                     /* ends in NULL */
    size_t operand_count;
    bool wants_help, wants_version;
};

struct command {
    const char *name;
    const char *operands; /* as in the usage line */
    const char *summary;
    const char *const *details; /* paragraphs, up to a NULL */
    const struct flag *flags;
    size_t fewest_operands, most_operands;
    /* Its operands are a program and that program's arguments, and it has a flag for each setting
     * but those that it sets itself. */
    bool runs_program;
    const char *const *own_settings;
    int (*run)(const struct invocation *invocation); /* returns the exit status */
};

extern const struct command command_run, command_ab, command_report, command_compare, command_merge,
    command_top, command_doctor, command_trace, command_replay;

extern const struct command *const commands[]; /* up to a NULL */

/* `argv[0]` is the subcommand's name. Complains before it returns false. Free `given` after. */
bool command_parse(const struct command *command, int argc, char **argv, struct invocation *into);

void command_write_help(struct text *out, const struct command *command);

/* Visits each flag that the help shows. `setting` is the one that it sets, or NULL. */
void command_visit_flags(const struct command *command,
                         void (*visit)(const struct flag *flag, const struct setting *setting));

/* Whether the command has a flag for this setting. */
bool command_offers(const struct command *command, const struct setting *setting);

/* Complains, points to the help, and returns false. */
bool command_misused(const struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);

/* The flag's last value, or NULL if it was not given. */
const char *invocation_value(const struct invocation *invocation, const char *flag);

/* --format, or else the extension of --output if that is a format, or else "text". */
const char *invocation_format(const struct invocation *invocation);

#endif
