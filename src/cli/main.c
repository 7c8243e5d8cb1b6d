/* The gpushim command: finds the subcommand, and hands over. */
#include "cli/command.h"
#include "cli/output/sink.h"
#include "cli/output/terminal.h"

#include <string.h>
#include <unistd.h>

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

static const char *nearest_command(const char *typed)
{
    const char *nearest = NULL;
    struct guess guess = guess_begin(typed);
    for (size_t i = 0; commands[i]; i++)
        if (guess_improves(&guess, commands[i]->name))
            nearest = commands[i]->name;
    return nearest;
}

static bool is_in_path(const char *name)
{
    const char *path = getenv("PATH");
    char *folders = string_copy(path ? path : ""), *rest = folders;
    bool found = false;
    for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
        char *file = string_format("%s/%s", *folder ? folder : ".", name);
        found = access(file, X_OK) == 0;
        free(file);
    }
    free(folders);
    return found;
}

/* The words that would have made a whole command line of this operand, or NULL. */
static const char *command_taking(const char *word)
{
    enum content content = guard_content_of(word);
    if (content != CONTENT_OTHER)
        return content == CONTENT_REPORT ? "report" : "trace";
    if (!*basename(word))
        return *word ? "report" : NULL;
    return strchr(word, '/') || is_in_path(word) ? "run --" : NULL;
}

static void complain_of_command(const char *word)
{
    const char *taking = command_taking(word), *nearest = nearest_command(word);
    if (taking)
        complain("'%s' is not a command; did you mean 'gpushim %s %s'?", word, taking, word);
    else if (nearest)
        complain("'%s' is not a command; did you mean 'gpushim %s'?", word, nearest);
    else
        complain("'%s' is not a command%s; see 'gpushim --help'", word,
                 *word == '-' ? ", and flags come after one" : "");
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    complain_of_command(name);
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
