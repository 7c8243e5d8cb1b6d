#include "child.h"

#include "base/io.h"
#include "base/log.h"
#include "base/settings.h"
#include "stats/dump.h"
#include "stats/stats.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define HANG_SECONDS 120

const struct pool_figures no_figures;
static char scratch[PATH_MAX];

void child_require(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    dprintf(STDOUT_FILENO, "line %d, in a child: %s\n", line, condition);
    _exit(1);
}

int scratch_enter(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/gpushim-test-XXXXXX", parent ? parent : "/tmp");
    return !mkdtemp(scratch) || chdir(scratch) || mkdir("inner", 0700) || chdir("inner");
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

int scratch_leave(void **state)
{
    (void)state;
    return chdir("/") || nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

pid_t child_start(void (*body)(void), char **environment)
{
    pid_t child = fork();
    assert_true(child >= 0);
    if (child > 0)
        return child;
    alarm(HANG_SECONDS);
    int fd = open("../stderr", O_WRONLY | O_CREAT | O_APPEND, 0600);
    REQUIRE(fd >= 0 && dup2(fd, STDERR_FILENO) >= 0 && close(fd) == 0);
    environ = environment;
    log_init();
    dump_remember_start();
    body();
    _exit(0);
}

int child_wait(pid_t child)
{
    int status;
    if (waitpid(child, &status, 0) != child)
        return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

pid_t child_run(void (*body)(void), char **environment)
{
    pid_t child = child_start(body, environment);
    assert_int_equal(child_wait(child), 0);
    return child;
}

void child_use_cuda(int launches)
{
    settings_load();
    stats_init();
    dump_init();
    while (launches-- > 0)
        stats_record(ROW_LAUNCH, 3000);
    dump_snapshot(&no_figures);
}

void child_finish(void)
{
    dump_final(&no_figures);
}

const char *file_text(const char *format, ...)
{
    static char text[1 << 18];
    char buffer[PATH_MAX];
    struct text path = text_in(buffer, sizeof buffer);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&path, format, arguments);
    va_end(arguments);
    io_read_file(path.data, text, sizeof text);
    return text;
}

const char *children_stderr(void)
{
    return file_text("%s/stderr", scratch);
}

void write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(io_write(fd, text, strlen(text)), 0);
    close(fd);
}

size_t count_files(const char *directory)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return 0;
    size_t count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}
