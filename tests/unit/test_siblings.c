/* Processes of one job keep each other's reports; a rerun replaces the old one. */
#include "base/clock.h"
#include "base/settings.h"
#include "child.h"
#include "stats/dump.h"
#include "stats/stats.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define TO_FILE "GPUSHIM_OUTPUT=r.json"
#define RIVALS 8

static char self[PATH_MAX];
static int gate[2], arrivals[2];

static void launch_once(void)
{
    child_use_cuda(1);
    child_finish();
}

static void open_pipes(void)
{
    assert_int_equal(pipe(gate) || pipe(arrivals), 0);
}

static void wait_at_gate(void)
{
    char byte = 0;
    close(gate[1]);
    REQUIRE(write(arrivals[1], &byte, 1) == 1 && read(gate[0], &byte, 1) == 0);
}

static void await_arrivals(int count)
{
    close(arrivals[1]);
    for (char byte; count > 0; count--)
        assert_int_equal(read(arrivals[0], &byte, 1), 1);
    close(arrivals[0]);
}

static void open_gate(void)
{
    close(gate[0]);
    close(gate[1]);
}

static void race_for_the_name(void)
{
    wait_at_gate();
    launch_once();
}

static void run_rivals(void)
{
    pid_t rivals[RIVALS];
    open_pipes();
    for (int i = 0; i < RIVALS; i++)
        rivals[i] = child_start(race_for_the_name, ENVIRONMENT(TO_FILE));
    await_arrivals(RIVALS);
    open_gate();
    for (int i = 0; i < RIVALS; i++)
        assert_int_equal(child_wait(rivals[i]), 0);
}

TEST(rivals_for_a_free_or_an_old_name_all_keep_their_reports)
{
    for (size_t round = 1; round <= 10; round++) {
        run_rivals();
        assert_int_equal(count_files("."), 1 + round * (RIVALS - 1));
    }
}

/* Load can only lengthen the wait, so a lower bound is safe. */
TEST(a_rival_that_holds_the_lock_is_waited_for_but_not_for_ever)
{
    write_file("r.json", "old");
    int fd = open("r.json", O_RDWR);
    assert_int_equal(flock(fd, LOCK_EX), 0);
    uint64_t start = clock_now_ns();
    child_run(launch_once, ENVIRONMENT(TO_FILE));
    assert_true(clock_now_ns() - start >= 400 * NS_PER_MS);
    close(fd);
    assert_occurs(1, file_text("r.json"), "\"count\": 1,");
}

static void linger(void)
{
    child_use_cuda(2);
    wait_at_gate();
    child_finish();
}

TEST(a_running_process_keeps_its_name)
{
    open_pipes();
    pid_t first = child_start(linger, ENVIRONMENT(TO_FILE));
    await_arrivals(1);
    pid_t second = child_run(launch_once, ENVIRONMENT(TO_FILE));
    open_gate();
    assert_int_equal(child_wait(first), 0);
    assert_occurs(1, file_text("r.json"), "\"count\": 2,");
    assert_occurs(1, file_text("r.%d.json", second), "\"count\": 1,");
}

static void only_start_the_driver(void)
{
    settings_load();
    stats_init();
    dump_init();
    stats_record(ROW_DRIVER_START, 3000);
    dump_snapshot(&no_figures);
    REQUIRE(count_files(".") == 0);
}

static void be_a_launcher(void)
{
    only_start_the_driver();
    pid_t rank = fork();
    if (rank == 0)
        _exit(0);
    REQUIRE(child_wait(rank) == 0);
    child_finish();
}

static void be_a_device_query(void)
{
    only_start_the_driver();
    child_finish();
}

TEST(a_launcher_leaves_the_name_and_the_terminal_to_its_ranks)
{
    child_run(be_a_launcher, ENVIRONMENT(TO_FILE));
    assert_int_equal(count_files("."), 0);
    assert_string_equal(children_stderr(), "");
    child_run(be_a_device_query, ENVIRONMENT(TO_FILE));
    assert_occurs(1, file_text("r.json"), "driver start-up");
}

static pid_t fork_a_worker(int launches)
{
    pid_t worker = fork();
    if (worker == 0) {
        stats_after_fork();
        dump_after_fork();
        while (launches-- > 0)
            stats_record(ROW_LAUNCH, 100);
        dump_snapshot(&no_figures);
        child_finish();
        _exit(0);
    }
    REQUIRE(child_wait(worker) == 0);
    return worker;
}

static void fork_workers(void)
{
    child_use_cuda(5);
    fork_a_worker(0);
    REQUIRE(count_files(".") == 1);
    pid_t worker = fork_a_worker(2);
    REQUIRE(strstr(file_text("r.%d.json", worker), "\"count\": 2,"));
    child_finish();
}

TEST(a_forked_child_reports_only_its_own_calls)
{
    child_run(fork_workers, ENVIRONMENT(TO_FILE));
    assert_occurs(1, file_text("r.json"), "\"count\": 5,");
    assert_occurs(2, children_stderr(), "p99");
}

static void become_another_program(void)
{
    child_use_cuda(4);
    dump_snapshot(&no_figures);
    execl(self, self, "launch", NULL);
}

TEST(a_program_keeps_the_report_of_the_one_it_replaced)
{
    pid_t pid = child_run(become_another_program, ENVIRONMENT(TO_FILE));
    assert_occurs(1, file_text("r.json"), "\"count\": 4,");
    assert_occurs(1, file_text("r.%d.json", pid), "\"count\": 1,");
}

static void run_a_script(void)
{
    execl("/bin/sh", "sh", "-c", "\"$0\" launch && (\"$0\" launch) && \"$0\" launch", self, NULL);
}

TEST(the_steps_of_a_script_are_one_job)
{
    child_run(run_a_script, ENVIRONMENT(TO_FILE));
    assert_int_equal(count_files("."), 3);
    child_run(run_a_script, ENVIRONMENT(TO_FILE));
    assert_int_equal(count_files("."), 5);
}

static bool replaces_report_from_elsewhere(const char *complete, int rank, uint64_t age_s)
{
    char head[512];
    snprintf(
        head, sizeof head,
        "{\"format\": \"gpushim-report\", \"complete\": %s, \"pid\": 1, \"host\": \"else where\", "
        "\"rank\": %d, \"started_unix_ns\": %" PRIu64 ", \"wall_ns\": 1,",
        complete, rank, (uint64_t)(clock_unix_ns() - age_s * NS_PER_S));
    write_file("r.json", head);
    child_run(launch_once, ENVIRONMENT(TO_FILE, "RANK=0"));
    return strcmp(file_text("r.json"), head) != 0;
}

TEST(another_host_is_judged_by_age_and_rank)
{
    assert_false(replaces_report_from_elsewhere("false", 0, 1));
    assert_false(replaces_report_from_elsewhere("true", 1, 1));
    assert_true(replaces_report_from_elsewhere("true", 0, 1));
    assert_true(replaces_report_from_elsewhere("false", 1, 3600));
}

TEST(a_file_that_is_no_report_is_replaced)
{
    write_file("r.json", "");
    child_run(launch_once, ENVIRONMENT(TO_FILE));
    assert_occurs(1, file_text("r.json"), "\"count\": 1,");
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        launch_once();
        return 0;
    }
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(rivals_for_a_free_or_an_old_name_all_keep_their_reports),
        SCRATCH_TEST(a_rival_that_holds_the_lock_is_waited_for_but_not_for_ever),
        SCRATCH_TEST(a_running_process_keeps_its_name),
        SCRATCH_TEST(a_launcher_leaves_the_name_and_the_terminal_to_its_ranks),
        SCRATCH_TEST(a_forked_child_reports_only_its_own_calls),
        SCRATCH_TEST(a_program_keeps_the_report_of_the_one_it_replaced),
        SCRATCH_TEST(the_steps_of_a_script_are_one_job),
        SCRATCH_TEST(another_host_is_judged_by_age_and_rank),
        SCRATCH_TEST(a_file_that_is_no_report_is_replaced),
    };
    return !realpath(argv[0], self) || cmocka_run_group_tests(tests, NULL, NULL);
}
