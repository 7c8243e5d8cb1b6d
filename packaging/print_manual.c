/* Prints a man page from the tables of commands and settings: `print_manual 1` or `7`. */
#include "cli/command.h"

#include <stdio.h>
#include <string.h>

static const char command_opening[] =
    ".TH GPUSHIM 1 \"\" gpushim\n"
    ".SH NAME\n"
    "gpushim \\- run CUDA programs on a memory pool, and show where the time went\n"
    ".SH SYNOPSIS\n"
    ".B gpushim\n"
    ".IR COMMAND \" [\" flags \"] [\" arguments ]\n"
    ".SH DESCRIPTION\n"
    "Runs unmodified CUDA programs with\n"
    ".BR libgpushim (7)\n"
    "preloaded, and reads the reports and traces that it writes. Start with\n"
    ".BR \"gpushim ab \\-\\- ./app\" ,\n"
    "which tells whether the pool helps.\n"
    ".SH COMMANDS\n";

static const char command_closing[] =
    ".SH EXIT STATUS\n"
    "0 for success, 1 if a check failed, and 2 for bad usage or unreadable input.\n"
    ".B run\n"
    "gives the program's own status, or 126 or 127 if it could not start.\n"
    ".SH SEE ALSO\n"
    ".BR libgpushim (7),\n"
    "and command.md among gpushim's documentation.\n";

static const char library_opening[] =
    ".TH LIBGPUSHIM 7 \"\" gpushim\n"
    ".SH NAME\n"
    "libgpushim \\- a memory pool and latency profile for unmodified CUDA programs\n"
    ".SH SYNOPSIS\n"
    ".B LD_PRELOAD=libgpushim.so\n"
    ".I program\n"
    ".SH DESCRIPTION\n"
    "Serves cudaMalloc, cudaFree and cudaMallocAsync from a stream-ordered pool, can serialize\n"
    "kernel launches, and prints a histogram of each CUDA call on stderr at exit.\n"
    ".SH ENVIRONMENT\n"
    "Settings are read at the program's first CUDA call.\n"
    "A bad value or an unknown name gets one warning, and the default holds.\n";

static const char library_closing[] =
    ".SH SEE ALSO\n"
    ".BR gpushim (1),\n"
    "and settings.md and compatibility.md among gpushim's documentation.\n";

/* \& keeps text at the start of a line from being taken for a request. */
static void print_text(const char *text)
{
    if (*text == '.' || *text == '\'')
        fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\\' || *text == '-')
            printf("\\%c", *text == '-' ? '-' : 'e');
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else
            putchar(*text);
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_text(text);
    fputs(after, stdout);
}

static void print_flag(const struct flag *flag, const struct setting *setting)
{
    puts(".TP");
    if (flag->letter)
        printf("\\fB\\-%c\\fR, ", flag->letter);
    print_between("\\fB\\-\\-", flag->name, "\\fR");
    if (flag->value_name)
        print_between(" \\fI", flag->value_name, "\\fR");
    if (setting)
        print_between("\nSets \\fB", setting->name, "\\fR.\n");
    else
        print_between("\n", flag->help, "\n");
}

static void print_command(const struct command *command)
{
    printf(".SS \"gpushim %s [flags]%s", command->name, command->runs_program ? " \\-\\-" : "");
    print_between(*command->operands ? " " : "", command->operands, "\"\n");
    print_between("", command->summary, "\n");
    for (const char *const *paragraph = command->details; *paragraph; paragraph++)
        print_between(".PP\n", *paragraph, "\n");
    command_visit_flags(command, print_flag);
}

static void print_setting(const struct setting *setting)
{
    char buffer[256];
    struct text allowed = text_in(buffer, sizeof buffer);
    setting_print_allowed(&allowed, setting);
    print_between(".TP\n.B ", setting->name, "\n");
    print_between("", setting->meaning, "\n");
    print_between("Takes ", allowed.data, "");
    if (*setting->fallback)
        print_between("; the default is \\fB", setting->fallback, "\\fR");
    puts(".");
}

int main(int argc, char **argv)
{
    bool is_library = argc > 1 && strcmp(argv[1], "7") == 0;
    puts(".\\\" Made by `make update-docs` from packaging/print_manual.c.");
    fputs(is_library ? library_opening : command_opening, stdout);
    for (size_t i = 0; is_library && i < SETTING_COUNT; i++)
        print_setting(&setting_table[i]);
    for (size_t i = 0; !is_library && commands[i]; i++)
        print_command(commands[i]);
    fputs(is_library ? library_closing : command_closing, stdout);
    return fflush(stdout) != 0;
}
