/* Prints the part of the bash completion that comes from the tables of commands and settings.
 * completion.bash has the rest, and says what each line means. */
#include "cli/command.h"

#include <stdio.h>
#include <string.h>

static bool accepts(const struct setting *setting, const char *value)
{
    static struct settings scratch;
    return setting_parse(setting, value, &scratch);
}

static void print_setting_values(const struct setting *setting)
{
    const char *const *choice = setting_choices(setting);
    if (accepts(setting, "/any/path"))
        fputs("FILE", stdout);
    else if (!*choice && accepts(setting, "off"))
        fputs(accepts(setting, "on") ? "on|off" : "off", stdout);
    for (; *choice; choice++)
        printf("%s%s", *choice, choice[1] ? "|" : "");
}

static void print_spelling(const char *dashes, const char *name, const struct flag *flag,
                           const struct setting *setting)
{
    const char *value = flag->value_name;
    printf("            '%s%s%s", dashes, name, value ? "=" : "");
    if (setting)
        print_setting_values(setting);
    else if (value && (strchr(value, '|') || !strcmp(value, "FILE") || !strcmp(value, "DIR")))
        fputs(value, stdout);
    puts("'");
}

static void print_flag(const struct flag *flag, const struct setting *setting)
{
    print_spelling("--", flag->name, flag, setting);
    if (flag->letter)
        print_spelling("-", (char[]){flag->letter, '\0'}, flag, setting);
}

int main(void)
{
    puts("# shellcheck shell=bash");
    puts("# Made by `make update-docs` from packaging/print_completion.c and completion.bash.");
    fputs("_gpushim_describe() {\n    commands='", stdout);
    for (size_t i = 0; commands[i]; i++)
        printf("%s%s", i ? " " : "", commands[i]->name);
    puts("'\n    case $1 in");
    for (size_t i = 0; commands[i]; i++) {
        const struct command *command = commands[i];
        const char *operands = command->most_operands ? "FILE" : "";
        printf("    %s)\n        operands='%s'\n        flags=(\n", command->name,
               command->runs_program ? "PROGRAM" : operands);
        command_visit_flags(command, print_flag);
        puts("        )\n        ;;");
    }
    puts("    esac\n}\n");
    return fflush(stdout) != 0;
}
