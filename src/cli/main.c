/* The gpushim command: finds the subcommand, and hands over. */
#include "cli/command.h"
#include "cli/output/sink.h"
#include "cli/output/terminal.h"

#include <string.h>

static void write_overview(struct text *out, struct screen screen)
{
    text_add(out, "usage: gpushim COMMAND [flags] [arguments]\n\n");
    terminal_prose(out, screen, "", 0,
                   "Runs CUDA programs on a stream-ordered memory pool, and shows whether that "
                   "helped and where the time went.");
    text_add(out, "\ncommands:\n");
    for (size_t i = 0; commands[i]; i++) {
        char *label = string_format("  %s", commands[i]->name);
        terminal_prose(out, screen, label, 12, commands[i]->summary);
        free(label);
    }
    text_add(out, "\nStart with:  gpushim ab -- ./your-program\n"
                  "For more:    gpushim COMMAND --help, gpushim --version\n");
}

static int show(const struct command *command, bool version)
{
    struct sink sink;
    sink_open(&sink, NULL);
    if (version)
        text_add(&sink.text, PACKAGE_STRING "\n");
    else if (command)
        command_write_help(&sink.text, command);
    else
        write_overview(&sink.text, sink.screen);
    return sink_close(&sink) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    complain("'%s' is not a command; see 'gpushim --help'", name);
    return NULL;
}

static int dispatch(const struct command *command, int argc, char **argv)
{
    struct invocation invocation;
    int status = EXIT_TROUBLE;
    if (command_parse(command, argc, argv, &invocation))
        status = invocation.wants_help || invocation.wants_version
                     ? show(command, invocation.wants_version)
                     : command->run(&invocation);
    free(invocation.given);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        show(NULL, false);
        return EXIT_TROUBLE;
    }
    if (strcmp(argv[1], "--version") == 0)
        return show(NULL, true);
    bool is_help = !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    if (is_help && argc == 2)
        return show(NULL, false);
    const struct command *command = find_command(argv[1 + is_help]);
    if (!command)
        return EXIT_TROUBLE;
    return is_help ? show(command, false) : dispatch(command, argc - 1, argv + 1);
}
