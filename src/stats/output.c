#include "stats/output.h"

#include "base/io.h"
#include "base/settings.h"
#include "stats/path.h"
#include "stats/process.h"
#include "stats/sibling.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_IN_DIRECTORY "gpushim-%e-%h-%p.json"
#define MOST_LINKS 16
#define MOST_RACES 100

static struct {
    char path[PATH_MAX];
    int error; /* why there is no usable path */
    bool is_stream;
    int fd; /* the descriptor that the path names, or -1 */
    struct io_file fd_file;
    atomic_int name; /* which of the names to try first: 0 is the path itself */
    atomic_bool closed_to_snapshots;
} target;

/* Static, because the complete report may be written on a signal handler's small stack. */
static struct writer {
    char draft[PATH_MAX];
    char path[PATH_MAX];
    char buffer[4096];
} snapshot_writer, final_writer;

static void cut(struct text *text, size_t length)
{
    text->length = length;
    text->data[length] = '\0';
}

/* A rename would replace a link, where the user means the file behind it. */
static int follow_links(struct text *path, char scratch[PATH_MAX])
{
    for (int i = 0; i < MOST_LINKS; i++) {
        ssize_t length = readlink(path->data, scratch, PATH_MAX);
        if (length <= 0 || path->error)
            return path->error;
        cut(path, scratch[0] == '/' ? 0 : (size_t)(path_base_name(path->data) - path->data));
        text_add_bytes(path, scratch, (size_t)length);
    }
    return ELOOP;
}

static int name_draft(struct writer *writer, const char *beside, const char *ending)
{
    struct text draft = text_in(writer->draft, sizeof writer->draft);
    text_add_bytes(&draft, beside, (size_t)(path_base_name(beside) - beside));
    text_printf(&draft, ".gpushim-%s-%d-%llu.%s", this_process.host, this_process.pid,
                (unsigned long long)this_process.started_unix_ns, ending);
    return draft.error;
}

void output_locate(void)
{
    char *parents_path = memcpy(snapshot_writer.path, target.path, strlen(target.path) + 1);
    struct text path = text_in(target.path, sizeof target.path);
    target.error = path_expand(&path, settings.output, NAME_IN_DIRECTORY);
    target.is_stream = !target.error && path_is_stream(target.path);
    target.fd = path_descriptor(target.path);
    target.fd_file = io_file_of(target.fd);
    if (!target.error && !target.is_stream)
        target.error = follow_links(&path, final_writer.path);
    if (!target.error)
        target.error = name_draft(&final_writer, target.path, "final");
    if (!target.error)
        target.error = name_draft(&snapshot_writer, target.path, "snapshot");
    atomic_store(&target.name, strcmp(parents_path, target.path) == 0);
    atomic_store(&target.closed_to_snapshots, false);
    memcpy(final_writer.path, target.path, path.length + 1);
}

const char *output_path(void)
{
    return final_writer.path;
}

static int drain_to_file(void *fd, const char *bytes, size_t length)
{
    return io_write(*(int *)fd, bytes, length);
}

static int write_to_descriptor(struct writer *writer, int fd, const struct report *report)
{
    struct text out = text_in(writer->buffer, sizeof writer->buffer);
    out.drain = drain_to_file;
    out.context = &fd;
    report_write_json(&out, report);
    return text_flush(&out);
}

static int write_json(struct writer *writer, const char *path, int flags,
                      const struct report *report)
{
    int fd = io_open(path, O_WRONLY | flags);
    if (fd < 0)
        return errno;
    int error = write_to_descriptor(writer, fd, report);
    /* A network file system may report a full disk only now. */
    if (close(fd) != 0 && errno != EINTR && !error)
        return errno;
    return error;
}

/* The steps that put a draft in place also return these two. */
enum {
    OWNED_BY_SIBLING = -1,
    LOST_A_RACE = -2,
};

static int rename_draft(const struct writer *writer)
{
    return rename(writer->draft, writer->path) == 0 ? 0 : errno;
}

/* Unlike a rename, a link fails if a sibling came first. Some file systems have none. */
static int take_free_name(const struct writer *writer)
{
    if (link(writer->draft, writer->path) == 0)
        return 0;
    return errno == EEXIST ? LOST_A_RACE : rename_draft(writer);
}

static int replace_locked_file(struct writer *writer, int fd)
{
    struct stat held, named;
    if (fstat(fd, &held) != 0 || stat(writer->path, &named) != 0 || held.st_ino != named.st_ino)
        return LOST_A_RACE;
    if (!S_ISREG(held.st_mode))
        return OWNED_BY_SIBLING;
    io_read(fd, writer->buffer, REPORT_HEAD_SIZE);
    return sibling_owns(writer->buffer) ? OWNED_BY_SIBLING : rename_draft(writer);
}

/* Opening for writing respects a read-only file, and NFS needs it for the lock. */
static int take_name(struct writer *writer)
{
    int fd = io_open(writer->path, O_RDWR | O_NONBLOCK);
    if (fd < 0)
        return errno == ENOENT ? take_free_name(writer) : errno;
    path_lock_briefly(fd);
    int outcome = replace_locked_file(writer, fd);
    flock(fd, LOCK_UN); /* close() would leave it to a child forked meanwhile */
    close(fd);
    return outcome;
}

static int publish(struct writer *writer)
{
    int name = atomic_load(&target.name);
    for (int races = 0; name < PATH_MOST_VARIANTS;) {
        struct text path = text_in(writer->path, sizeof writer->path);
        int outcome = path_variant(&path, target.path, name);
        if (outcome == 0)
            outcome = take_name(writer);
        if (outcome == 0)
            atomic_store(&target.name, name);
        if (outcome >= 0)
            return outcome;
        if (outcome == OWNED_BY_SIBLING || ++races > MOST_RACES)
            name++;
    }
    return EEXIST;
}

/* A snapshot looks at the flag after making its draft, and the complete report removes that draft
 * after setting the flag. So a snapshot is either in place first or has nothing left to rename,
 * and neither waits for the other. */
static int write_snapshot(const struct report *report)
{
    if (atomic_load(&target.closed_to_snapshots))
        return 0;
    int error = write_json(&snapshot_writer, snapshot_writer.draft, O_CREAT | O_EXCL, report);
    if (!error && !atomic_load(&target.closed_to_snapshots))
        error = publish(&snapshot_writer);
    unlink(snapshot_writer.draft);
    return atomic_load(&target.closed_to_snapshots) ? 0 : error;
}

static int write_final(const struct report *report)
{
    atomic_store(&target.closed_to_snapshots, true);
    unlink(snapshot_writer.draft);
    int error = write_json(&final_writer, final_writer.draft, O_CREAT | O_EXCL, report);
    if (!error)
        error = publish(&final_writer);
    unlink(final_writer.draft);
    unlink(snapshot_writer.draft); /* one begun just before the flag was set */
    return error;
}

int output_write(const struct report *report)
{
    if (target.error)
        return target.error;
    if (!target.is_stream)
        return report->complete ? write_final(report) : write_snapshot(report);
    if (!report->complete)
        return 0;
    if (target.fd < 0)
        return write_json(&final_writer, target.path, O_NONBLOCK, report);
    if (!io_still_leads_to(target.fd, target.fd_file))
        return EBADF;
    return write_to_descriptor(&final_writer, target.fd, report);
}

bool output_is_stream(void)
{
    return target.is_stream;
}

int output_write_to(const char *path, const struct report *report)
{
    static struct writer writer;
    int fd = path_descriptor(path);
    if (fd >= 0)
        return write_to_descriptor(&writer, fd, report);
    if (path_is_stream(path))
        return write_json(&writer, path, O_NONBLOCK, report);

    struct text resolved = text_in(writer.path, sizeof writer.path);
    text_add(&resolved, path);
    int error = follow_links(&resolved, writer.draft);
    if (!error)
        error = name_draft(&writer, writer.path, "asked");
    if (error)
        return error;
    error = write_json(&writer, writer.draft, O_CREAT | O_EXCL, report);
    if (!error)
        error = rename_draft(&writer);
    unlink(writer.draft);
    return error;
}
