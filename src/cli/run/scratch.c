#include "cli/run/scratch.h"

#include "base/io.h"
#include "cli/memory.h"
#include "cli/output/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SHOWN_BYTES 1000

char *scratch_create(void)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char *pattern = string_format("%s/gpushim-XXXXXX", parent);
    char *folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!folder)
        complain("cannot make a folder in %s (TMPDIR): %s", parent, strerror(errno));
    free(pattern);
    return folder;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file, (void)type, (void)place;
    remove(path);
    return 0;
}

void scratch_remove(char *folder)
{
    if (folder)
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(folder);
}

void scratch_show_end(const char *path)
{
    char end[SHOWN_BYTES + 1], *rest;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    lseek(fd, -SHOWN_BYTES, SEEK_END); /* which fails on a shorter file, and stays at its start */
    io_read(fd, end, sizeof end);
    close(fd);
    for (char *line = strtok_r(end, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        complain("  | %s", line);
}
