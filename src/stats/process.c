#include "stats/process.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MOST_ANCESTORS 64
#define SELF UINT64_MAX /* as a pid; right even under the /proc of another pid namespace */
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

struct process this_process;

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PID = 1,
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_GROUP = 5,
    STAT_SESSION = 6,
    STAT_TERMINAL = 7,
    STAT_THREADS = 20,
    STAT_START = 22,
};

struct status {
    uint64_t field[STAT_START + 1];
};

static int open_in_proc(uint64_t pid, const char *file)
{
    char buffer[48];
    struct text path = text_in(buffer, sizeof buffer);
    if (pid == SELF)
        text_printf(&path, "/proc/self/%s", file);
    else
        text_printf(&path, "/proc/%" PRIu64 "/%s", pid, file);
    return io_open(path.data, O_RDONLY);
}

/* All zeros if there is no such process. */
static struct status read_status(uint64_t pid)
{
    struct status status = {{0}};
    char line[512];
    int fd = open_in_proc(pid, "stat");
    if (fd < 0)
        return status;
    io_read(fd, line, sizeof line);
    close(fd);

    /* The name before the state is in brackets, and may itself hold brackets and blanks. */
    const char *cursor = strrchr(line, ')');
    for (int i = STAT_STATE; i <= STAT_START && cursor && (cursor = strchr(cursor, ' ')); i++) {
        cursor++;
        if (i == STAT_STATE)
            status.field[i] = (unsigned char)*cursor;
        else
            quantity_read_digits(&cursor, &status.field[i]);
    }
    status.field[STAT_PID] = pid;
    return status;
}

uint64_t process_thread_count(void)
{
    return read_status(SELF).field[STAT_THREADS];
}

bool process_is_running(int pid, uint64_t start_ticks)
{
    if (start_ticks == 0)
        return pid > 0 && pid != this_process.pid && getpgid(pid) >= 0;
    struct status status = read_status((uint64_t)pid);
    /* A process whose main thread has ended looks like a zombie while its others run on. */
    bool ended = status.field[STAT_STATE] == 'Z' && status.field[STAT_THREADS] <= 1;
    return status.field[STAT_START] == start_ticks && !ended;
}

static bool was_started_with(uint64_t pid, const char *name, const char *value)
{
    const size_t name_length = strlen(name);
    int fd = open_in_proc(pid, "environ");
    if (fd < 0)
        return false;

    char chunk[1024];
    size_t matched = 0; /* of the current entry; SIZE_MAX once it differs */
    bool found = false;
    for (size_t length; !found && (length = io_read(fd, chunk, sizeof chunk)) > 0;) {
        for (size_t i = 0; i < length && !found; i++) {
            bool same =
                matched != SIZE_MAX &&
                chunk[i] == (matched < name_length ? name[matched] : value[matched - name_length]);
            found = same && !chunk[i];
            matched = !chunk[i] ? 0 : same ? matched + 1 : SIZE_MAX;
        }
    }
    close(fd);
    return found;
}

/* Such a shell leads its terminal's session, and gives each command a process group. */
static bool is_interactive_shell(const struct status *parent, const struct status *child)
{
    return parent->field[STAT_TERMINAL] != 0 &&
           parent->field[STAT_SESSION] == parent->field[STAT_PID] &&
           parent->field[STAT_SESSION] == child->field[STAT_SESSION] &&
           parent->field[STAT_GROUP] != child->field[STAT_GROUP];
}

void process_find_job(char found[JOB_SIZE], const char *name, const char *value)
{
    struct status top = read_status((uint64_t)this_process.pid);
    for (int i = 0; i < MOST_ANCESTORS; i++) {
        struct status parent = read_status(top.field[STAT_PARENT]);
        if (!was_started_with(parent.field[STAT_PID], name, value) ||
            is_interactive_shell(&parent, &top))
            break;
        top = parent;
    }
    struct text job = text_in(found, JOB_SIZE);
    if (top.field[STAT_START] > 0)
        text_printf(&job, "%" PRIu64 "-%" PRIu64, top.field[STAT_PID], top.field[STAT_START]);
    else
        text_printf(&job, "%" PRIu64, this_process.loaded_unix_ns);
}

static void find_host(void)
{
    struct utsname system;
    struct text host = text_in(this_process.host, sizeof this_process.host);
    for (const char *c = uname(&system) == 0 ? system.nodename : ""; *c; c++)
        text_add_bytes(&host, strchr(ALPHANUMERIC "-.", *c) ? c : "_", 1);
}

/* Quoted as a shell would need it. */
static void add_argument(struct text *command, const char *argument)
{
    bool plain = *argument && !argument[strspn(argument, ALPHANUMERIC "%+,-./:=@_")];
    text_add(command, command->length ? " " : "");
    text_add(command, plain ? "" : "'");
    for (; *argument; argument++) {
        if (*argument == '\'')
            text_add(command, "'\\''");
        else
            text_add_bytes(command, argument, 1);
    }
    text_add(command, plain ? "" : "'");
}

static void find_command(void)
{
    static char arguments[COMMAND_SIZE];
    size_t length = io_read_file("/proc/self/cmdline", arguments, sizeof arguments);
    /* A program that has retitled itself leaves a run of NULs. */
    while (length > 0 && !arguments[length - 1])
        length--;

    struct text command = text_in(this_process.command, COMMAND_SIZE - strlen("..."));
    if (length == 0)
        add_argument(&command, program_invocation_name);
    for (size_t at = 0; at < length; at += strlen(&arguments[at]) + 1)
        add_argument(&command, &arguments[at]);
    if (command.error)
        memcpy(command.data + command.length, "...", sizeof "...");
}

static void note_birth(void)
{
    this_process.pid = getpid();
    this_process.started_ns = clock_now_ns();
    this_process.started_unix_ns = clock_unix_ns();
}

void process_remember_start(void)
{
    if (this_process.pid)
        return;
    note_birth();
    this_process.loaded_unix_ns = this_process.started_unix_ns;
    if (!getcwd(this_process.directory, sizeof this_process.directory))
        this_process.directory[0] = '\0';
}

void process_after_fork(void)
{
    note_birth();
    this_process.start_ticks = read_status((uint64_t)this_process.pid).field[STAT_START];
}

void process_identify(const char *output)
{
    process_remember_start();
    if (this_process.pid != getpid())
        note_birth();
    this_process.start_ticks = read_status((uint64_t)this_process.pid).field[STAT_START];
    find_host();
    find_command();
    if (*output)
        process_find_job(this_process.job, "GPUSHIM_OUTPUT=", output);
}
