#include "stats/path.h"

#include "base/io.h"
#include "base/pattern.h"
#include "base/quantity.h"
#include "base/settings.h"
#include "stats/process.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DESCRIPTORS "/dev/fd/"
#define LOCK_PATIENCE_MS 500

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int path_expand(struct text *path, const char *pattern, const char *in_directory)
{
    struct pattern_values values = {.pid = this_process.pid,
                                    .rank = settings.rank,
                                    .host = this_process.host,
                                    .program = program_invocation_short_name};
    if (pattern[0] != '/' && this_process.directory[0]) {
        text_add(path, this_process.directory);
        text_add(path, *path_base_name(path->data) ? "/" : "");
    }
    if (!pattern_expand(path, pattern, &values))
        return ENAMETOOLONG;

    struct stat file;
    bool ends_in_slash = !*path_base_name(path->data);
    if (ends_in_slash && mkdir(path->data, 0777) != 0 && errno != EEXIST)
        return errno;
    if (ends_in_slash || (stat(path->data, &file) == 0 && S_ISDIR(file.st_mode))) {
        text_add(path, ends_in_slash ? "" : "/");
        pattern_expand(path, in_directory, &values);
    }
    return path->error;
}

int path_variant(struct text *variant, const char *path, int number)
{
    const char *base = path_base_name(path), *extension = strrchr(base, '.');
    if (!extension || extension == base)
        extension = base + strlen(base);
    text_add_bytes(variant, path, (size_t)(extension - path));
    if (number > 0)
        text_printf(variant, ".%d", this_process.pid);
    if (number > 1)
        text_printf(variant, "-%d", number);
    text_add(variant, extension);
    return variant->error;
}

int path_descriptor(const char *path)
{
    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    if (strncmp(path, DESCRIPTORS, strlen(DESCRIPTORS)) != 0)
        return -1;
    const char *digits = path + strlen(DESCRIPTORS);
    uint64_t fd;
    return quantity_read_digits(&digits, &fd) && !*digits && fd <= INT_MAX ? (int)fd : -1;
}

bool path_is_stream(const char *path)
{
    struct stat file;
    return path_descriptor(path) >= 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

void path_lock_briefly(int fd)
{
    for (int waited_ms = 0; waited_ms < LOCK_PATIENCE_MS; waited_ms++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return;
        io_sleep_ms(1);
    }
}
