/* One process's report and summary: where they go, and that they survive. */
#include "child.h"
#include "stats/dump.h"
#include "stats/stats.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define TO_FILE "GPUSHIM_OUTPUT=r.json"
#define COMPLETE "\"complete\": true"
#define SUMMARY "p99"

static void launch_three(void)
{
    errno = EDOM;
    child_use_cuda(3);
    dump_describe_device("Card A", 12080);
    dump_describe_device("Card B", 12080);
    dump_describe_device("Card A", 12080);
    child_finish();
    child_finish();
    dump_snapshot(&no_figures);
    REQUIRE(errno == EDOM);
}

TEST(a_run_leaves_one_report_and_one_summary)
{
    child_run(launch_three, ENVIRONMENT(TO_FILE));
    assert_int_equal(count_files("."), 1);
    assert_occurs(1, file_text("r.json"), COMPLETE);
    assert_occurs(1, file_text("r.json"), "\"count\": 3,");
    assert_occurs(1, file_text("r.json"), "12080, \"cards\": [\"Card A\", \"Card B\"]");
    assert_occurs(1, children_stderr(), SUMMARY);
    assert_occurs(1, children_stderr(), "/inner/r.json\n");
}

static size_t widest_rule(const char *text)
{
    size_t widest = 0;
    for (; *text; text++)
        if (strspn(text, "-") > widest)
            widest = strspn(text, "-");
    return widest;
}

TEST(the_summary_is_wide_by_default)
{
    child_run(launch_three, ENVIRONMENT("COLUMNS=many"));
    assert_int_equal(widest_rule(children_stderr()), 100);
}

TEST(the_summary_fits_a_narrow_terminal)
{
    child_run(launch_three, ENVIRONMENT("COLUMNS=90"));
    assert_int_equal(widest_rule(children_stderr()), 80);
}

TEST(a_value_that_was_likely_not_meant_holds_and_is_warned_of)
{
    child_run(launch_three, ENVIRONMENT("GPUSHIM_OUTPUT=On", "GPUSHIM_POOL_LIMIT=0.5"));
    assert_occurs(1, children_stderr(), "GPUSHIM_OUTPUT=On is no switch");
    assert_occurs(1, children_stderr(), "GPUSHIM_POOL_LIMIT=0.5 has no unit");
    assert_occurs(1, file_text("On"), COMPLETE);
}

TEST(plain_zero_and_large_limits_are_not_doubted)
{
    child_run(launch_three, ENVIRONMENT("GPUSHIM_POOL_LIMIT=0 ", "GPUSHIM_OUTPUT=./on"));
    child_run(launch_three, ENVIRONMENT("GPUSHIM_POOL_LIMIT=1073741824"));
    child_run(launch_three, ENVIRONMENT("GPUSHIM_POOL_LIMIT=512K"));
    assert_occurs(0, children_stderr(), "warning");
}

TEST(other_ranks_write_but_do_not_print)
{
    pid_t pid = child_run(launch_three, ENVIRONMENT("GPUSHIM_OUTPUT=%r.%p", "PMI_RANK=5"));
    assert_occurs(1, file_text("5.%d", pid), "\"rank\": 5,");
    assert_string_equal(children_stderr(), "");
}

TEST(a_directory_gets_a_file_per_process)
{
    child_run(launch_three, ENVIRONMENT("GPUSHIM_OUTPUT=new/"));
    child_run(launch_three, ENVIRONMENT("GPUSHIM_OUTPUT=new"));
    assert_int_equal(count_files("new"), 2);
}

TEST(two_long_paths_leave_room_for_every_setting)
{
    static char output[4000] = "GPUSHIM_OUTPUT=", trace[4000] = "GPUSHIM_TRACE=";
    while (strlen(output) < 3000) {
        memcpy(output + strlen(output), "./", sizeof "./");
        memcpy(trace + strlen(trace), "./", sizeof "./");
    }
    memcpy(output + strlen(output), "r.json", sizeof "r.json");
    memcpy(trace + strlen(trace), "r.trace", sizeof "r.trace");
    child_run(launch_three, ENVIRONMENT(output, trace));
    assert_occurs(1, file_text("r.json"), "./r.trace\"");
    assert_occurs(1, file_text("r.json"), "\"GPUSHIM_LOG\": \"warn\"");
}

static void wander_off(void)
{
    REQUIRE(chdir("..") == 0);
    launch_three();
}

TEST(chdir_does_not_move_the_report)
{
    child_run(wander_off, ENVIRONMENT(TO_FILE));
    assert_occurs(1, file_text("r.json"), COMPLETE);
}

TEST(a_link_leads_to_the_file)
{
    assert_int_equal(mkdir("a", 0700) || symlink("real", "a/link") || symlink("a/link", "r.json"),
                     0);
    child_run(launch_three, ENVIRONMENT(TO_FILE));
    assert_occurs(1, file_text("a/real"), COMPLETE);
}

TEST(a_pipe_or_a_descriptor_gets_only_the_complete_report)
{
    assert_int_equal(mkfifo("r.json", 0600), 0);
    int reader = open("r.json", O_RDONLY | O_NONBLOCK);
    child_run(launch_three, ENVIRONMENT(TO_FILE, "GPUSHIM_SUMMARY=off"));
    char text[4096] = "";
    assert_true(read(reader, text, sizeof text - 1) > 0);
    close(reader);
    assert_occurs(1, text, "\"complete\"");
    assert_occurs(1, text, COMPLETE);

    child_run(launch_three, ENVIRONMENT("GPUSHIM_OUTPUT=/dev/fd/2"));
    assert_occurs(1, children_stderr(), "  ]\n}\n\ngpushim: ");
}

static void open_the_directory_as_9(void)
{
    REQUIRE(dup2(open(".", O_RDONLY), 9) == 9);
    launch_three();
}

TEST(a_number_under_a_descriptors_directory_is_a_file)
{
    pid_t pid = child_run(open_the_directory_as_9, ENVIRONMENT("GPUSHIM_OUTPUT=/dev/fd/9/%p"));
    assert_occurs(1, file_text("%d", pid), COMPLETE);
}

TEST(an_unwritable_path_warns_once_and_the_summary_is_kept)
{
    child_run(launch_three, ENVIRONMENT("GPUSHIM_OUTPUT=missing/r.json", "GPUSHIM_SUMMARY=off"));
    assert_occurs(1, children_stderr(), "warning");
    assert_occurs(1, children_stderr(), "GPUSHIM_OUTPUT=missing/r.json: no such file or directory");
    assert_occurs(1, children_stderr(), SUMMARY);
}

/* The file size limit stands in for a full disk, and would also raise SIGXFSZ. */
static void run_out_of_space(void)
{
    signal(SIGXFSZ, SIG_DFL);
    child_use_cuda(3);
    dump_snapshot(&no_figures);
    for (uint64_t ns = 100; ns < NS_PER_S; ns += ns / 50)
        stats_record(ROW_MALLOC, ns);
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){8192, 8192}) == 0);
    dump_snapshot(&no_figures);
    child_finish();
}

TEST(a_full_disk_leaves_the_previous_file)
{
    child_run(run_out_of_space, ENVIRONMENT(TO_FILE, "GPUSHIM_SUMMARY=off"));
    assert_int_equal(count_files("."), 1);
    assert_occurs(1, file_text("r.json"), "\"count\": 3,");
    assert_occurs(0, file_text("r.json"), "cudaMalloc");
    assert_occurs(1, file_text("r.json"), "\n}\n");
    assert_occurs(1, children_stderr(), "warning");
    assert_occurs(1, children_stderr(), SUMMARY);
}

static void get_killed(void)
{
    child_use_cuda(2);
    dump_snapshot(&no_figures);
    raise(SIGKILL);
}

TEST(a_kill_leaves_the_last_snapshot_and_a_rerun_replaces_it)
{
    assert_int_equal(child_wait(child_start(get_killed, ENVIRONMENT(TO_FILE))), 128 + SIGKILL);
    assert_occurs(1, file_text("r.json"), "\"complete\": false");
    assert_occurs(1, file_text("r.json"), "\"count\": 2,");
    child_run(launch_three, ENVIRONMENT(TO_FILE));
    assert_occurs(1, file_text("r.json"), COMPLETE);
    assert_int_equal(count_files("."), 1);
}

static atomic_int snapshots;

static void *take_snapshots(void *unused)
{
    for (;; atomic_fetch_add(&snapshots, 1)) {
        stats_record(ROW_FREE, 50);
        dump_snapshot(&no_figures);
    }
    return unused;
}

static void await_snapshots(int more)
{
    for (int goal = atomic_load(&snapshots) + more; atomic_load(&snapshots) < goal;)
        sched_yield();
}

static void finish_amid_snapshots(void)
{
    child_use_cuda(1);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, take_snapshots, NULL) == 0 &&
            pthread_detach(thread) == 0);
    await_snapshots(1);
    child_finish();
    await_snapshots(2);
}

TEST(a_late_snapshot_never_replaces_the_complete_report)
{
    for (int i = 0; i < 30; i++) {
        child_run(finish_amid_snapshots, ENVIRONMENT(TO_FILE, "GPUSHIM_SUMMARY=off"));
        assert_occurs(1, file_text("r.json"), COMPLETE);
        assert_int_equal(count_files("."), 1);
    }
    assert_string_equal(children_stderr(), "");
}

static void finish_in_handler(int number)
{
    (void)number;
    child_finish(); /* NOLINT(bugprone-signal-handler): that it is safe is what this shows */
    _exit(0);
}

static void finish_on_a_signal_stack(void)
{
    static char memory[1 << 18];
    stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
    struct sigaction action = {.sa_handler = finish_in_handler, .sa_flags = SA_ONSTACK};
    REQUIRE(sigaltstack(&stack, NULL) == 0 && sigaction(SIGTERM, &action, NULL) == 0);
    child_use_cuda(3);
    raise(SIGTERM);
    REQUIRE(false);
}

TEST(a_signal_handler_can_finish)
{
    child_run(finish_on_a_signal_stack, ENVIRONMENT(TO_FILE));
    assert_occurs(1, file_text("r.json"), COMPLETE);
    assert_occurs(1, children_stderr(), SUMMARY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_run_leaves_one_report_and_one_summary),
        SCRATCH_TEST(the_summary_is_wide_by_default),
        SCRATCH_TEST(the_summary_fits_a_narrow_terminal),
        SCRATCH_TEST(a_value_that_was_likely_not_meant_holds_and_is_warned_of),
        SCRATCH_TEST(plain_zero_and_large_limits_are_not_doubted),
        SCRATCH_TEST(other_ranks_write_but_do_not_print),
        SCRATCH_TEST(a_directory_gets_a_file_per_process),
        SCRATCH_TEST(two_long_paths_leave_room_for_every_setting),
        SCRATCH_TEST(chdir_does_not_move_the_report),
        SCRATCH_TEST(a_link_leads_to_the_file),
        SCRATCH_TEST(a_pipe_or_a_descriptor_gets_only_the_complete_report),
        SCRATCH_TEST(a_number_under_a_descriptors_directory_is_a_file),
        SCRATCH_TEST(an_unwritable_path_warns_once_and_the_summary_is_kept),
        SCRATCH_TEST(a_full_disk_leaves_the_previous_file),
        SCRATCH_TEST(a_kill_leaves_the_last_snapshot_and_a_rerun_replaces_it),
        SCRATCH_TEST(a_late_snapshot_never_replaces_the_complete_report),
        SCRATCH_TEST(a_signal_handler_can_finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
