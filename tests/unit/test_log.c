#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/settings.h"
#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#define NOTHING_SET ENVIRONMENT("LANG=C")

static void log_at_each_level(void)
{
    settings_load();
    log_warn("%s %d", "one\n", 1);
    log_info("two");
    log_debug("three");
}

TEST(levels_filter_and_arguments_are_escaped)
{
    child_run(log_at_each_level, ENVIRONMENT("GPUSHIM_LOG=info"));
    assert_string_equal(children_stderr(), "gpushim: warning: one\\x0a 1\ngpushim: two\n");
}

static void log_too_much(void)
{
    log_warn("%5000d", 1);
    char escapes[2000] = "";
    log_warn("%s", (char *)memset(escapes, '\033', sizeof escapes - 1));
}

TEST(a_long_message_is_still_one_line)
{
    child_run(log_too_much, NOTHING_SET);
    assert_occurs(2, children_stderr(), "...\n");
}

static void reuse_descriptor_2(void)
{
    close(STDERR_FILENO);
    errno = EDOM;
    log_warn("while closed");
    REQUIRE(errno == EDOM);
    REQUIRE(io_open("/dev/null", O_RDONLY) > STDERR_FILENO);
    REQUIRE(open("data", O_WRONLY | O_CREAT, 0600) >= 0);
    REQUIRE(write(STDERR_FILENO, "mine", 4) == 4);
    log_warn("while reused");
}

TEST(a_reused_descriptor_is_left_alone)
{
    child_run(reuse_descriptor_2, NOTHING_SET);
    assert_string_equal(file_text("data"), "mine");
    assert_string_equal(children_stderr(), "");
}

static int make_stderr_a_pipe(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    log_init();
    return ends[0];
}

static void log_to_a_broken_pipe(void)
{
    signal(SIGPIPE, SIG_DFL);
    close(make_stderr_a_pipe());
    REQUIRE(log_write("x", 1) == EPIPE);

    sigset_t set;
    REQUIRE(sigprocmask(SIG_BLOCK, NULL, &set) == 0 && !sigismember(&set, SIGPIPE));
    sigaddset(&set, SIGPIPE);
    sigprocmask(SIG_BLOCK, &set, NULL);
    raise(SIGPIPE);
    REQUIRE(log_write("x", 1) == EPIPE);
    REQUIRE(sigpending(&set) == 0 && sigismember(&set, SIGPIPE));
}

TEST(sigpipe_is_neither_raised_nor_stolen)
{
    child_run(log_to_a_broken_pipe, NOTHING_SET);
}

static void log_to_a_full_pipe(void)
{
    static char flood[4 << 20];
    make_stderr_a_pipe();
    REQUIRE(log_write(flood, sizeof flood) == ETIMEDOUT);
}

TEST(a_stalled_reader_does_not_hang_the_program)
{
    child_run(log_to_a_full_pipe, NOTHING_SET);
}

static void do_nothing(int number)
{
    (void)number;
}

/* Load can only lengthen the waits, so lower bounds are safe. */
static void wait_amid_timer_signals(void)
{
    struct timeval often = {.tv_usec = 500};
    REQUIRE(sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL) == 0);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){often, often}, NULL) == 0);

    uint64_t start = clock_now_ns();
    io_sleep_ms(100);
    REQUIRE(clock_now_ns() - start >= 100 * NS_PER_MS);
    log_to_a_full_pipe();
    REQUIRE(clock_now_ns() - start >= 2 * NS_PER_S);
}

TEST(the_programs_signals_cut_no_wait_short)
{
    child_run(wait_amid_timer_signals, NOTHING_SET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(levels_filter_and_arguments_are_escaped),
        SCRATCH_TEST(a_long_message_is_still_one_line),
        SCRATCH_TEST(a_reused_descriptor_is_left_alone),
        SCRATCH_TEST(sigpipe_is_neither_raised_nor_stolen),
        SCRATCH_TEST(a_stalled_reader_does_not_hang_the_program),
        SCRATCH_TEST(the_programs_signals_cut_no_wait_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
