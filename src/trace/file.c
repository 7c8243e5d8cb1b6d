#include "trace/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/settings.h"
#include "stats/output.h"
#include "stats/path.h"
#include "stats/process.h"
#include "stats/sibling.h"

#define NAME_IN_DIRECTORY "gpushim-%e-%h-%p.trace"
#define HEAD_SIZE (sizeof(struct trace_opening) + sizeof(struct trace_chunk))

/* A program that closes descriptors wholesale gets the low numbers back first. */
#define HIGH_DESCRIPTOR 500

#define TAKEN (-1) /* beside errnos: somebody else is using that file */

static struct {
    struct lock lock;
    enum {
        UNOPENED,
        OPEN,
        STOPPED,
    } state;
    int fd;
    struct io_file identity;
    bool is_stream;
    uint64_t size;
    uint64_t origin_unix_ns;
    char job[JOB_SIZE];
    char path[PATH_MAX];
    char wanted[PATH_MAX];

    /* Static, like the paths, because the last write may be on a signal handler's small stack. */
    char head[COMMAND_SIZE + 4 * PATH_MAX];
} file;

static void add_string(struct text *text, const char *name, const char *value)
{
    text_printf(text, "%s=%s", name, value);
    text_add_bytes(text, "", 1);
}

static void add_number(struct text *text, const char *name, uint64_t value)
{
    text_printf(text, "%s=%" PRIu64, name, value);
    text_add_bytes(text, "", 1);
}

static void describe(struct text *text)
{
    add_number(text, "pid", (uint64_t)this_process.pid);
    add_string(text, "host", this_process.host);
    if (settings.rank != NO_RANK)
        add_number(text, "rank", (uint64_t)settings.rank);
    add_string(text, "job", file.job);
    add_number(text, "start_ticks", this_process.start_ticks);
    add_number(text, "started_unix_ns", this_process.started_unix_ns);
    add_number(text, "origin_unix_ns", file.origin_unix_ns);
    add_string(text, "command", this_process.command);
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        text_printf(text, "%s=", setting_table[i].name);
        setting_print(text, &setting_table[i], &settings);
        text_add_bytes(text, "", 1);
    }
}

static bool holds_siblings_trace(int fd, const struct stat *status)
{
    size_t length = io_read(fd, file.head, sizeof file.head);

    if (length <= HEAD_SIZE || memcmp(file.head, TRACE_MAGIC, TRACE_MAGIC_SIZE) != 0)
        return false;

    const char *strings = file.head + HEAD_SIZE;
    length -= HEAD_SIZE;
    return sibling_wrote(&(struct author){
        .pid = trace_number(strings, length, "pid", AUTHOR_UNKNOWN),
        .rank = trace_number(strings, length, "rank", AUTHOR_UNKNOWN),
        .start_ticks = trace_number(strings, length, "start_ticks", 0),
        .started_unix_ns = trace_number(strings, length, "started_unix_ns", 0),
        .written_unix_ns =
            (uint64_t)status->st_mtim.tv_sec * NS_PER_S + (uint64_t)status->st_mtim.tv_nsec,
        .same_host = strcmp(trace_value(strings, length, "host"), this_process.host) == 0,
        .same_job = strcmp(trace_value(strings, length, "job"), file.job) == 0,
    });
}

static void put_header(uint32_t lane, void *payload, size_t length)
{
    struct trace_chunk chunk = trace_chunk_for(lane, payload, length);

    memcpy((char *)payload - sizeof chunk, &chunk, sizeof chunk);
}

static int write_head(int fd)
{
    struct trace_opening opening = {.version = TRACE_VERSION};
    struct text text = text_in(file.head + HEAD_SIZE, sizeof file.head - HEAD_SIZE);

    describe(&text);
    memcpy(opening.magic, TRACE_MAGIC, sizeof opening.magic);
    memcpy(file.head, &opening, sizeof opening);
    put_header(TRACE_DESCRIPTION_LANE, text.data, text.length);
    file.size = HEAD_SIZE + text.length;
    return text.error ? text.error : io_write(fd, file.head, file.size);
}

static int move_up(int fd)
{
    int high = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);

    if (high < 0)
        return fd;
    close(fd);
    return high;
}

static int replace_unless_taken(int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode) || holds_siblings_trace(fd, &status))
        return TAKEN;
    return ftruncate(fd, 0) == 0 ? write_head(fd) : errno;
}

static int take_name(void)
{
    if (settings.output[0] && strcmp(file.path, output_path()) == 0)
        return TAKEN;
    file.fd = move_up(io_open(file.path, O_RDWR | O_CREAT | O_APPEND | O_NONBLOCK));
    if (file.fd < 0)
        return errno;
    path_lock_briefly(file.fd);

    int error = replace_unless_taken(file.fd);
    flock(file.fd, LOCK_UN);
    if (error)
        close(file.fd);
    return error;
}

static int open_named_file(void)
{
    int error = TAKEN;

    for (int number = 0; error == TAKEN && number < PATH_MOST_VARIANTS; number++) {
        struct text path = text_in(file.path, sizeof file.path);

        error = path_variant(&path, file.wanted, number);
        if (!error)
            error = take_name();
    }
    return error == TAKEN ? EEXIST : error;
}

/* The chunks of two processes must not mix. Unlike flock's, this lock is not inherited. */
static bool is_another_writers(int fd)
{
    struct flock all = {.l_type = F_WRLCK};

    return fcntl(fd, F_SETLK, &all) != 0 && (errno == EAGAIN || errno == EACCES);
}

static int open_stream(void)
{
    int named = path_descriptor(file.wanted);

    file.fd = move_up(named >= 0 ? fcntl(named, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                 : io_open(file.wanted, O_WRONLY | O_NONBLOCK));
    if (file.fd < 0)
        return errno;

    int error = is_another_writers(file.fd) ? TAKEN : write_head(file.fd);
    if (error)
        close(file.fd);
    return error;
}

static int open_anything(void)
{
    struct text wanted = text_in(file.wanted, sizeof file.wanted);
    int error = path_expand(&wanted, settings.trace, NAME_IN_DIRECTORY);

    if (error)
        return error;
    file.is_stream = path_is_stream(file.wanted);
    return file.is_stream ? open_stream() : open_named_file();
}

static void open_file(void)
{
    int error = open_anything();

    file.state = error ? STOPPED : OPEN;
    if (error)
        log_warn("cannot write the trace to GPUSHIM_TRACE=%.300s: %s", settings.trace,
                 error == TAKEN ? "another process is writing to it" : io_error_words(error));
    else
        file.identity = io_file_of(file.fd);
}

bool trace_file_start(uint64_t origin_unix_ns)
{
    file.origin_unix_ns = origin_unix_ns;
    process_find_job(file.job, "GPUSHIM_TRACE=", settings.trace);
    open_file();
    return file.state == OPEN;
}

/* The old number is the program's by now, so it is left alone. */
static int reopen(void)
{
    int fd = file.is_stream ? -1 : move_up(io_open(file.path, O_WRONLY | O_APPEND | O_NONBLOCK));

    if (fd < 0)
        return EBADF;
    if (!io_still_leads_to(fd, file.identity) || lseek(fd, 0, SEEK_END) != (off_t)file.size) {
        close(fd);
        return EBADF;
    }
    file.fd = fd;
    return 0;
}

static void append(const char *bytes, size_t length)
{
    int error = io_still_leads_to(file.fd, file.identity) ? 0 : reopen();

    if (!error)
        error = io_write(file.fd, bytes, length);
    file.size += length;
    if (!error)
        return;
    file.state = STOPPED;
    log_warn("the trace in %.300s stops here: %s; later calls are not recorded",
             file.is_stream ? file.wanted : file.path, io_error_words(error));
}

void trace_file_write(uint32_t lane, uint8_t *payload, size_t length)
{
    put_header(lane, payload, length);
    lock_acquire(&file.lock);
    if (file.state == UNOPENED)
        open_file();
    if (file.state == OPEN)
        append((char *)payload - sizeof(struct trace_chunk), sizeof(struct trace_chunk) + length);
    lock_release(&file.lock);
}

void trace_file_finish(uint64_t end_ns, uint64_t lost_events)
{
    char chunk[128];
    struct text text =
        text_in(chunk + sizeof(struct trace_chunk), sizeof chunk - sizeof(struct trace_chunk));

    add_number(&text, "end_ns", end_ns);
    add_number(&text, "lost_events", lost_events);
    put_header(TRACE_END_LANE, text.data, text.length);
    lock_acquire(&file.lock);
    if (file.state == OPEN)
        append(chunk, sizeof(struct trace_chunk) + text.length);
    file.state = STOPPED;
    lock_release(&file.lock);
}

void trace_file_after_fork(void)
{
    if (io_still_leads_to(file.fd, file.identity))
        close(file.fd);
    file.identity.open = false;
    file.state = UNOPENED;
    lock_release(&file.lock);
}
