#include "cli/run/library.h"

#include "cli/output/terminal.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static char *resolve(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return NULL;
    errno = EISDIR;
    return S_ISDIR(file.st_mode) ? NULL : realpath(path, NULL);
}

/* The way from bindir to libdir, which holds wherever the two were moved together. */
static char *way_to_libdir(void)
{
    const char *bindir = BINDIR "/", *libdir = LIBDIR "/";
    size_t shared = 0;
    for (size_t i = 0; bindir[i] && bindir[i] == libdir[i]; i++)
        shared = bindir[i] == '/' ? i + 1 : shared;
    char *way = NULL;
    for (size_t i = shared; bindir[i]; i++)
        if (bindir[i] == '/' && i > 0 && bindir[i - 1] != '/')
            string_append(&way, "../");
    string_append(&way, "%s", libdir + shared);
    return way;
}

static char *search(void)
{
    char *self = realpath("/proc/self/exe", NULL), *way = way_to_libdir(), *found = NULL;
    const char *const places[] = {".libs/", "", way, "../lib/", "../lib64/"};
    if (self)
        *strrchr(self, '/') = '\0';
    for (size_t i = 0; self && !found && i < COUNT_OF(places); i++) {
        char *path = string_format("%s/%s" LIBRARY_NAME, self, places[i]);
        found = resolve(path);
        free(path);
    }
    if (!found && !(found = resolve(LIBDIR "/" LIBRARY_NAME)))
        complain("cannot find " LIBRARY_NAME " beside the command, in %s/%s or in " LIBDIR
                 "; name it with --library",
                 self ? self : ".", way);
    free(way);
    free(self);
    return found;
}

char *library_find(const struct invocation *invocation)
{
    const char *asked = invocation_value(invocation, "library");
    char *path = asked ? resolve(asked) : search();
    if (asked && !path)
        complain("--library %s: %s", asked, strerror(errno));
    if (!path || !strpbrk(path, PRELOAD_SEPARATORS))
        return path;
    /* A blank in the folder is got round with LD_LIBRARY_PATH, which has separators of its own. */
    if (!strpbrk(path, ":;") && !strchr(basename(path), ' '))
        return path;
    complain("the loader cannot preload %s, because of a colon or blank in its path", path);
    free(path);
    return NULL;
}
