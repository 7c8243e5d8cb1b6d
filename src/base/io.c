#include "base/io.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_MS 2000
#define POLL_MS 10

struct visit visit_begin(void)
{
    struct visit visit = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit.cancel_state);
    return visit;
}

void visit_end(struct visit visit)
{
    pthread_setcancelstate(visit.cancel_state, NULL);
    errno = visit.saved_errno;
}

struct io_file io_file_of(int fd)
{
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0)
        return (struct io_file){.open = false};
    return (struct io_file){.open = true, .device = file.st_dev, .inode = file.st_ino};
}

bool io_still_leads_to(int fd, struct io_file file)
{
    struct io_file now = io_file_of(fd);
    return file.open && now.open && now.device == file.device && now.inode == file.inode;
}

int io_open(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

/* Waits are counted in these steps and not by the clock, so that a stopped job is not taken for a
 * stalled one. A signal must then not shorten a step. */
static int poll_in_full(struct pollfd *targets, nfds_t count, int milliseconds)
{
    uint64_t end_ns = clock_now_ns() + (uint64_t)milliseconds * NS_PER_MS;
    int ready;
    do
        ready = poll(targets, count, milliseconds);
    while (ready < 0 && errno == EINTR && clock_now_ns() < end_ns);
    return ready;
}

/* A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
static int write_patiently(int fd, const char *bytes, size_t length)
{
    struct stat file;
    size_t most = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) ? length : PIPE_BUF;
    for (int waited_ms = 0; length > 0; waited_ms += POLL_MS) {
        if (waited_ms > PATIENCE_MS)
            return ETIMEDOUT;
        struct pollfd target = {.fd = fd, .events = POLLOUT};
        if (poll_in_full(&target, 1, POLL_MS) <= 0)
            continue;
        ssize_t written = write(fd, bytes, length < most ? length : most);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return errno;
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
            waited_ms = 0;
        }
    }
    return 0;
}

/* Takes back the signal that a failed write raised, unless the program already had one coming. */
static void retract_signal(int number, const sigset_t *pending_before)
{
    if (sigismember(pending_before, number))
        return;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    while (sigtimedwait(&only, NULL, &(struct timespec){0}) < 0 && errno == EINTR)
        continue;
}

int io_write(int fd, const char *bytes, size_t length)
{
    sigset_t blocked, previous, pending;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigaddset(&blocked, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    sigpending(&pending);

    int error = write_patiently(fd, bytes, length);
    if (error == EPIPE || error == EFBIG)
        retract_signal(error == EPIPE ? SIGPIPE : SIGXFSZ, &pending);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

size_t io_read(int fd, char *buffer, size_t size)
{
    size_t length = 0;
    while (length < size - 1) {
        ssize_t part = read(fd, buffer + length, size - 1 - length);
        if (part > 0)
            length += (size_t)part;
        else if (part == 0 || errno != EINTR)
            break;
    }
    buffer[length] = '\0';
    return length;
}

size_t io_read_file(const char *path, char *buffer, size_t size)
{
    buffer[0] = '\0';
    int fd = io_open(path, O_RDONLY);
    if (fd < 0)
        return 0;
    size_t length = io_read(fd, buffer, size);
    close(fd);
    return length;
}

void io_sleep_ms(int milliseconds)
{
    poll_in_full(NULL, 0, milliseconds);
}

const char *io_error_words(int error)
{
    static const struct {
        int error;
        const char *words;
    } known[] = {
        {EACCES, "permission denied"},
        {EBADF, "the descriptor is closed or was reused"},
        {EDQUOT, "disk quota exceeded"},
        {EEXIST, "every name tried is in use"},
        {EFBIG, "file size limit exceeded"},
        {EIO, "input/output error"},
        {EISDIR, "it is a directory"},
        {ELOOP, "too many symbolic links"},
        {EMFILE, "too many open files"},
        {ENAMETOOLONG, "the name is too long"},
        {ENFILE, "too many open files in the system"},
        {ENOENT, "no such file or directory"},
        {ENOMEM, "out of memory"},
        {ENOSPC, "no space left on device"},
        {ENOTDIR, "part of the path is not a directory"},
        {ENXIO, "nothing is reading from it"},
        {EPERM, "operation not permitted"},
        {EPIPE, "its reader has gone"},
        {EROFS, "read-only file system"},
        {ESTALE, "stale file handle"},
        {ETIMEDOUT, "its reader has stalled"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].error == error)
            return known[i].words;
    return "system error";
}
