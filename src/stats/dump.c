#include "stats/dump.h"

#include "base/io.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/settings.h"
#include "stats/gather.h"
#include "stats/output.h"
#include "stats/process.h"
#include "stats/stats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define FINISH_PATIENCE_MS 3000
#define SUMMARY_ROWS 10
#define SUMMARY_SIZE 16384

static struct {
    atomic_bool ready;
    struct lock lock; /* for snapshots and resets; the final report takes none */
    bool is_forked;
    atomic_bool warned;
    atomic_bool finishing;
    atomic_bool finished;
} dump;

static THREAD_LOCAL bool this_thread_is_finishing;

void dump_remember_start(void)
{
    int saved_errno = errno;
    process_remember_start();
    errno = saved_errno;
}

static bool save(const struct report *report)
{
    int error = output_write(report);
    if (error && !atomic_exchange(&dump.warned, true))
        log_warn("cannot write the report to GPUSHIM_OUTPUT=%.300s: %s; the summary goes to stderr",
                 settings.output, io_error_words(error));
    return !error;
}

/* Many a child is forked only to run something else, or to do work that needs no GPU. */
static bool is_idle_child(const struct report *report)
{
    return dump.is_forked && report->call_count == 0 &&
           report->pool.requests + report->pool.frees == 0;
}

/* As a launcher such as torchrun does. Its ranks are to have the file's name and the terminal. */
static bool only_started_driver(const struct report *report)
{
    bool started = report->call_count == 1 &&
                   strcmp(report->calls[0].name, stats_row_name(ROW_DRIVER_START)) == 0;

    return settings.rank == NO_RANK && (started || report->call_count == 0) &&
           report->card_count == 0 && report->pool.requests + report->pool.frees == 0;
}

static bool had_children(void)
{
    struct rusage usage;

    return getrusage(RUSAGE_CHILDREN, &usage) == 0 && usage.ru_maxrss > 0;
}

/* Makes no file and waits for none: the command that asked may be gone, or on another host. */
static void announce(void)
{
    int fd =
        settings.witness[0] ? io_open(settings.witness, O_WRONLY | O_NONBLOCK | O_NOFOLLOW) : -1;
    if (fd < 0)
        return;
    io_write(fd, "\n", 1);
    close(fd);
}

void dump_init(void)
{
    struct visit visit = visit_begin();
    announce();
    process_identify(settings.output);
    gather_init();
    if (settings.output[0])
        output_locate();
    atomic_store(&dump.ready, true);
    dump_snapshot(&(struct pool_figures){0});
    visit_end(visit);
}

void dump_describe_device(const char *card_name, int driver_version)
{
    gather_add_card(card_name, driver_version);
}

void dump_snapshot(const struct pool_figures *pool)
{
    if (!atomic_load(&dump.ready) || !settings.output[0])
        return;
    struct visit visit = visit_begin();
    lock_acquire(&dump.lock);
    const struct report *report = gather_report(pool, false);
    if (!is_idle_child(report) && !only_started_driver(report))
        save(report);
    lock_release(&dump.lock);
    visit_end(visit);
}

int dump_on_request(const struct pool_figures *pool, const char *path)
{
    if (path ? !path[0] : !settings.output[0] || output_is_stream())
        return EINVAL;
    struct visit visit = visit_begin();
    lock_acquire(&dump.lock);
    const struct report *report = gather_report(pool, false);
    int error = path ? output_write_to(path, report) : output_write(report);
    lock_release(&dump.lock);
    visit_end(visit);
    return error;
}

void dump_reset_histograms(void)
{
    struct visit visit = visit_begin();
    lock_acquire(&dump.lock);
    stats_reset();
    atomic_store(&this_process.reset_ns, clock_now_ns() - this_process.started_ns);
    lock_release(&dump.lock);
    visit_end(visit);
}

static int drain_to_stderr(void *context, const char *bytes, size_t length)
{
    (void)context;
    return log_write(bytes, length);
}

static void finish(const struct report *report)
{
    bool saved = settings.output[0] && save(report);
    bool would_be_lost = settings.output[0] && !saved;
    if (!settings.summary && !would_be_lost)
        return;
    static char buffer[SUMMARY_SIZE];
    struct text out = text_in(buffer, sizeof buffer);
    out.drain = drain_to_stderr;
    struct screen screen = {.columns = screen_columns(STDERR_FILENO, settings.columns),
                            .most_rows = SUMMARY_ROWS,
                            .utf8 = settings.utf8};
    report_write_summary(&out, report, saved ? output_path() : NULL, screen);
    text_flush(&out);
}

/* The caller is about to end the process, which would cut the other thread's report short. */
static void wait_for_other_thread(void)
{
    for (int ms = 0; ms < FINISH_PATIENCE_MS && !atomic_load(&dump.finished); ms++)
        io_sleep_ms(1);
}

void dump_final(const struct pool_figures *pool)
{
    /* A vfork child has a pid of its own, but its parent's memory. */
    if (!atomic_load(&dump.ready) || getpid() != this_process.pid || this_thread_is_finishing)
        return;
    this_thread_is_finishing = true;
    struct visit visit = visit_begin();
    if (atomic_exchange(&dump.finishing, true)) {
        wait_for_other_thread();
    } else {
        const struct report *report = gather_report(pool, true);
        if (!is_idle_child(report) && !(only_started_driver(report) && had_children()))
            finish(report);
        atomic_store(&dump.finished, true);
    }
    visit_end(visit);
}

void dump_after_fork(void)
{
    if (!atomic_load(&dump.ready))
        return;
    struct visit visit = visit_begin();
    dump.is_forked = true;
    lock_release(&dump.lock);
    atomic_store(&this_process.reset_ns, 0);
    atomic_store(&dump.finishing, false);
    atomic_store(&dump.finished, false);
    this_thread_is_finishing = false;
    process_after_fork();
    if (settings.output[0])
        output_locate();
    visit_end(visit);
}
