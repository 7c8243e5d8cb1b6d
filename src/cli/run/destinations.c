#include "cli/run/destinations.h"

#include "cli/output/guard.h"
#include "cli/output/terminal.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void read_setting(const struct invocation *invocation, const char *name,
                         struct settings *into)
{
    const struct setting *setting = setting_named(name);
    const char *flag = invocation->settings[setting - setting_table];
    if (flag)
        setting_parse(setting, flag, into);
    else if (command_offers(invocation->command, setting))
        settings_peek(name, into);
}

/* The folder that must be there, as far as the pattern spells it out. The library makes the last
 * one of a path that ends in a slash. The caller frees it. */
static char *needed_folder(const char *pattern)
{
    struct stat file;
    if (stat(pattern, &file) == 0 && S_ISDIR(file.st_mode))
        return string_copy(pattern);
    size_t length = strcspn(pattern, "%");
    while (!pattern[strcspn(pattern, "%")] && length > 1 && pattern[length - 1] == '/')
        length--;
    while (length > 0 && pattern[length - 1] != '/')
        length--;
    return length ? string_format("%.*s", (int)length, pattern) : string_copy("./");
}

static bool is_stream(const char *path)
{
    struct stat file;
    return strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 || strcmp(path, "/dev/stdout") == 0 ||
           strcmp(path, "/dev/stderr") == 0 ||
           (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode));
}

static bool check(const char *pattern, enum content content, const char *noun)
{
    if (!*pattern || is_stream(pattern))
        return true;
    bool is_literal = !strchr(pattern, '%');
    if (is_literal && !guard_allows(pattern, content))
        return false;
    char *folder = needed_folder(pattern);
    int error = access(folder, X_OK) == 0 ? 0 : errno;
    if (!error && access(pattern, F_OK) != 0 && is_literal && access(folder, W_OK) != 0)
        error = errno;
    if (error == ENOENT)
        complain("warning: there is no folder %s, so no %s will be written unless the program "
                 "makes it; mkdir -p does",
                 folder, noun);
    else if (error)
        complain("warning: no %s can be written in %s: %s", noun, folder, strerror(error));
    free(folder);
    return true;
}

static bool are_one_file(const char *a_path, const char *b_path)
{
    struct stat a, b;
    return stat(a_path, &a) == 0 && stat(b_path, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool destinations_check(const struct invocation *invocation)
{
    struct settings asked = {0};
    read_setting(invocation, "GPUSHIM_OUTPUT", &asked);
    read_setting(invocation, "GPUSHIM_TRACE", &asked);
    /* Given one name for both, the library leaves it to the report, and finds the trace another. */
    return check(asked.output, CONTENT_REPORT, "report") &&
           (are_one_file(asked.output, asked.trace) || check(asked.trace, CONTENT_TRACE, "trace"));
}
