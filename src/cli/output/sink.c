#include "cli/output/sink.h"

#include "cli/memory.h"
#include "cli/output/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Not io_write(), which would give up on a pager that the user is still reading. */
static int drain(void *context, const char *bytes, size_t length)
{
    const struct sink *sink = context;
    while (length > 0) {
        ssize_t written = write(sink->fd, bytes, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return errno;
        bytes += written;
        length -= (size_t)written;
    }
    return 0;
}

static int open_file(struct sink *sink, const char *path)
{
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (exists && !S_ISREG(file.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    if (exists && access(path, W_OK) != 0)
        return -1;
    sink->path = exists ? realpath(path, NULL) : string_copy(path);
    if (!sink->path)
        return -1;
    sink->draft = string_format("%s.%d.draft", sink->path, getpid());
    return open(sink->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                exists ? file.st_mode & 0777 : 0666);
}

static bool finish(struct sink *sink, int error)
{
    free(sink->path);
    free(sink->draft);
    return !error || complain("cannot write %s: %s", sink->name, strerror(error));
}

bool sink_open_for(struct sink *sink, const char *path, enum content content)
{
    bool is_stdout = !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    if (!guard_allows(path, content))
        return false;
    *sink = (struct sink){.name = is_stdout ? "the output" : path};
    sink->text = text_in(sink->buffer, sizeof sink->buffer);
    sink->text.drain = drain;
    sink->text.context = sink;
    sink->fd = is_stdout ? STDOUT_FILENO : open_file(sink, path);
    if (sink->fd < 0)
        return finish(sink, errno);
    sink->screen = terminal_screen(sink->fd);
    return true;
}

bool sink_open(struct sink *sink, const char *path)
{
    return sink_open_for(sink, path, CONTENT_OTHER);
}

bool sink_close(struct sink *sink)
{
    int error = text_flush(&sink->text);
    if (sink->fd != STDOUT_FILENO && close(sink->fd) != 0 && !error)
        error = errno;
    if (sink->draft && !error && rename(sink->draft, sink->path) != 0)
        error = errno;
    if (sink->draft && error)
        unlink(sink->draft);
    return finish(sink, error);
}
