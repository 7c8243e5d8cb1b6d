/* gpushim top */
#include "base/clock.h"
#include "base/quantity.h"
#include "cli/command.h"
#include "cli/compare/metrics.h"
#include "cli/input/follow.h"
#include "cli/input/inputs.h"
#include "cli/output/sink.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define FIGURE_COLUMNS 10
#define COMMAND_START 71
#define OTHER_LINES 9 /* headings, rules and the like */

static volatile sig_atomic_t is_stopping;

static void add_time(struct sink *sink, double ns)
{
    readable_add_right(&sink->text, measure_text(MEASURE_TIME, ns, sink->screen.utf8),
                       FIGURE_COLUMNS);
}

static void add_bytes(struct text *out, enum figure figure, const struct record *record)
{
    double bytes = figure_is_blank(figure, record) ? NAN : figure_value(figure, record);
    readable_add_right(out, measure_text(MEASURE_BYTES, bytes, false), FIGURE_COLUMNS);
}

static void add_heading(struct sink *sink, const char *titles)
{
    terminal_tone(&sink->text, sink->screen, TONE_STRONG);
    text_printf(&sink->text, "\n%s", titles);
    terminal_tone(&sink->text, sink->screen, TONE_PLAIN);
    text_add(&sink->text, "\n");
    readable_add_rule(&sink->text, sink->screen);
}

static void add_program(struct sink *sink, const struct followed *program)
{
    static const char *const states[] = {"running", "silent", "killed", "finished"};
    struct text *out = &sink->text;
    if (program->state == STATE_UNREADABLE) {
        char *line = string_format("%s: %s", basename(program->path), program->problem.text);
        text_add_printable(out, line, sink->screen.utf8, sink->screen.columns);
        text_add(out, "\n");
        free(line);
        return;
    }
    const struct report *report = &program->latest.report;
    double rate = 0;
    FOR_EACH(const struct record_row, row, program->latest.calls)
        rate += strcmp(row->kind, "wait") != 0 ? follow_rate(program, row) : 0;
    text_printf(out, "%7d", report->process.pid);
    readable_add_right(out,
                       report->process.rank < 0 ? (struct readable){"-"}
                                                : readable_count((uint64_t)report->process.rank),
                       5);
    text_printf(out, " %-8s", states[program->state]);
    readable_add_right(out, readable_duration(report->process.wall_ns, sink->screen.utf8), 9);
    readable_add_right(out,
                       program->state == STATE_RUNNING ? measure_text(MEASURE_COUNT, rate, false)
                                                       : (struct readable){"-"},
                       11);
    readable_add_right(out, readable_share(report->pool.hits, report->pool.requests), 8);
    add_bytes(out, FIGURE_live_bytes, &program->latest);
    add_bytes(out, FIGURE_reserved_bytes, &program->latest);
    text_add(out, "  ");
    const char *command = report->process.command, *name = command;
    for (const char *c = command; *c && *c != ' '; c++)
        name = *c == '/' && *command != '\'' ? c + 1 : name;
    text_add_printable(out, name, sink->screen.utf8, sink->screen.columns - COMMAND_START);
    text_add(out, "\n");
}

static void add_call(struct sink *sink, const struct followed *programs,
                     const struct report_call *call)
{
    double rate = 0, busy = 0;
    FOR_EACH(const struct followed, program, programs) {
        const struct record_row *row = rows_find(program->latest.calls, call->name);
        if (!row || program->state != STATE_RUNNING || follow_span_ns(program) <= 0)
            continue;
        struct histogram recent;
        follow_recent(program, row, &recent);
        rate += follow_rate(program, row);
        busy += (double)recent.total_ns * NS_PER_S / follow_span_ns(program);
    }
    readable_add_left(&sink->text, call->name, sink->screen.utf8, NAME_COLUMNS);
    readable_add_right(&sink->text, measure_text(MEASURE_COUNT, rate, false), FIGURE_COLUMNS + 2);
    add_time(sink, busy);
    add_time(sink, metric_value(METRIC_P50, call->histogram));
    add_time(sink, metric_value(METRIC_P99, call->histogram));
    add_time(sink, metric_value(METRIC_MAX, call->histogram));
    text_add(&sink->text, "\n");
}

static void add_recent_calls(struct sink *sink, const struct followed *programs, size_t most)
{
    struct record sum = {0};
    FOR_EACH(const struct followed, program, programs) {
        FOR_EACH(const struct record_row, row,
                 program->state == STATE_RUNNING ? program->latest.calls : NULL) {
            struct histogram recent;
            follow_recent(program, row, &recent);
            if (recent.count > 0)
                rows_add_histogram(&rows_get(&sum.calls, row->name, row->kind)->histogram, &recent);
        }
    }
    record_seal(&sum);
    if (sum.report.call_count > 0)
        add_heading(
            sink,
            "since the last snapshot         calls/s    time/s       p50       p99       max");
    for (size_t i = 0; i < sum.report.call_count && i < most; i++)
        add_call(sink, programs, &sum.report.calls[i]);
    record_free(&sum);
}

static size_t count_in(const struct followed *programs, enum followed_state state)
{
    size_t count = 0;
    FOR_EACH(const struct followed, program, programs)
        count += program->state == state;
    return count;
}

static void add_frame(struct sink *sink, const struct followed *programs, const char *place,
                      size_t lines)
{
    size_t count = HASH_COUNT(programs), running = count_in(programs, STATE_RUNNING), shown = 0;
    text_add_printable(&sink->text, place, sink->screen.utf8, sink->screen.columns / 2);
    if (count == 0) {
        text_add(&sink->text, access(place, F_OK) == 0
                                  ? ": waiting for a report\n"
                                  : " does not exist yet: waiting for a report\n");
        return;
    }
    text_printf(&sink->text, ": %zu running, %zu not running\n", running, count - running);
    add_heading(sink,
                "    pid rank state        time    calls/s    hits      live  reserved  command");
    size_t most = running ? (lines + 1) / 2 : lines;
    for (const struct followed *each = programs; each && shown < most;
         each = each->hh.next, shown++)
        add_program(sink, each);
    if (shown < count)
        text_printf(&sink->text, "and %zu more\n", count - shown);
    add_recent_calls(sink, programs, lines - shown);
}

static void note_signal(int number)
{
    is_stopping = number != SIGWINCH || is_stopping;
}

static size_t lines_of_terminal(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0)
        size.ws_row = 24;
    return size.ws_row > OTHER_LINES + 2 ? size.ws_row - OTHER_LINES : 2;
}

static void wait_for_key(bool has_keys, int delay_ms)
{
    char key;
    if (poll(&(struct pollfd){.fd = has_keys ? STDIN_FILENO : -1, .events = POLLIN}, 1, delay_ms) >
        0)
        is_stopping |= read(STDIN_FILENO, &key, 1) <= 0 || key == 'q';
}

/* Takes over the terminal until q or a signal, and leaves it as it was. */
static void show_live(struct sink *sink, struct followed **programs, const char *place,
                      int delay_ms)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH};
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    struct termios usual, keyed;
    bool has_keys = tcgetattr(STDIN_FILENO, &usual) == 0;
    if (has_keys) {
        keyed = usual;
        keyed.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        keyed.c_cc[VSUSP] = _POSIX_VDISABLE;
        tcsetattr(STDIN_FILENO, TCSANOW, &keyed);
    }
    text_add(&sink->text, "\033[?1049h\033[?25l");
    while (!is_stopping && !sink->text.error) {
        follow_refresh(programs, place);
        sink->screen = terminal_screen(STDOUT_FILENO);
        text_add(&sink->text, "\033[H\033[J");
        terminal_tone(&sink->text, sink->screen, TONE_FAINT);
        text_add(&sink->text, "(q quits) ");
        terminal_tone(&sink->text, sink->screen, TONE_PLAIN);
        add_frame(sink, *programs, place, lines_of_terminal());
        text_flush(&sink->text);
        wait_for_key(has_keys, delay_ms);
    }
    text_add(&sink->text, "\033[?25h\033[?1049l");
    if (has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
}

static void show_frames(struct sink *sink, struct followed **programs, const char *place,
                        int delay_ms, bool once)
{
    for (;;) {
        add_frame(sink, *programs, place, SIZE_MAX / 2);
        if (text_flush(&sink->text) || once || (*programs && !count_in(*programs, STATE_RUNNING)))
            return;
        text_add(&sink->text, "\n");
        bool has_said_waiting = !*programs;
        do {
            wait_for_key(false, delay_ms);
            follow_refresh(programs, place);
        } while (has_said_waiting && !*programs);
    }
}

/* A place that is yet to appear is waited for, unless there is only the one look. */
static bool is_worth_following(const struct followed *programs, const char *place, bool once)
{
    if (programs && count_in(programs, STATE_UNREADABLE) == HASH_COUNT(programs))
        return complain("%s: %s", programs->path, programs->problem.text);
    if (access(place, R_OK) != 0 && (once || errno != ENOENT))
        return complain("%s: %s", place, strerror(errno));
    return programs || !once || inputs_complain_of_none(place);
}

static int top(const struct invocation *invocation)
{
    const char *place = invocation->operands[0], *delay = invocation_value(invocation, "delay");
    uint64_t delay_ns = NS_PER_S;
    if (delay && (!quantity_parse(delay, duration_units, &delay_ns) || delay_ns < 10 * NS_PER_MS ||
                  delay_ns > 3600 * NS_PER_S)) {
        complain("--delay takes a time from 10ms to 1h, not '%s'", delay);
        return EXIT_TROUBLE;
    }
    bool once = invocation_value(invocation, "once");
    struct followed *programs = NULL;
    follow_refresh(&programs, place);
    bool shown = is_worth_following(programs, place, once);
    if (shown) {
        struct sink sink;
        sink_open(&sink, NULL);
        if (!once && terminal_is_smart(STDOUT_FILENO))
            show_live(&sink, &programs, place, (int)(delay_ns / NS_PER_MS));
        else
            show_frames(&sink, &programs, place, (int)(delay_ns / NS_PER_MS), once);
        shown = sink_close(&sink);
    }
    follow_free(&programs);
    return shown ? EXIT_SUCCESS : EXIT_TROUBLE;
}

const struct command command_top = {
    .name = "top",
    .operands = "FILE|DIR",
    .summary = "Follow running programs through their snapshots.",
    .details =
        (const char *const[]){
            "Start them with 'gpushim run -o DIR/', or with GPUSHIM_OUTPUT. On a terminal, the "
            "view stays until q. Elsewhere, frames are printed until no program is running. It may "
            "start first: it waits for the first report, even if the path does not exist yet.",
            NULL},
    .flags =
        (const struct flag[]){
            {"delay", 'd', "TIME", "The time between frames; the default is 1s."},
            {"once", 0, NULL, "Print one frame, and end."},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .run = top,
};
