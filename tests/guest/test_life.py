"""Forks, exits, signals and descriptors: the program's life is its own, and the report survives."""

import os
import resource
import signal
import subprocess
from contextlib import contextmanager

from guest import REPORT, ROUNDS, case, expect, finish, wait_until

STATUS = 7
FORKS = 20


def expect_busy_report(guest, run):
    allocations = guest.count("cudaMalloc")
    expect(allocations > ROUNDS, True, "the other threads' calls are counted")
    guest.expect_whole_report(run, allocations)


@case("fork-idle", "fork-exec")
def a_child_without_cuda_calls_leaves_nothing(guest, scenario):
    run = guest.compare("life", scenario, GPUSHIM_INTERVAL="1ms")
    expect(run.stdout.count("child: "), FORKS, "children")
    expect_busy_report(guest, run)
    expect(guest.files(), [REPORT], "files")


@case()
def a_child_reports_only_its_own_calls(guest):
    expect_busy_report(guest, guest.compare("life", "fork-call", GPUSHIM_INTERVAL="1ms"))
    children = [name for name in guest.files() if name != REPORT]
    expect([guest.count("cudaMalloc", name) for name in children], [1] * FORKS, "their counts")


@case()
def a_child_forked_before_cuda_has_its_own_report(guest):
    guest.compare("life", "fork-first")
    expect([guest.count("cudaMalloc", name) for name in guest.files()], [ROUNDS] * 2, "counts")


@case()
def a_vfork_child_does_not_end_the_report(guest):
    guest.expect_whole_report(guest.compare("life", "vfork"), 2 * ROUNDS)


@case()
def frees_from_exit_handlers_work_and_count(guest):
    guest.expect_whole_report(guest.compare("life", "late-frees"), ROUNDS + 1)
    expect([guest.count("cudaFree"), guest.count("cudaFreeAsync")], [ROUNDS + 1, 1], "frees")


@case("before", "after")
def calls_from_a_librarys_constructor_and_destructor(guest, place):
    plugin = guest.programs / "plugin.so"
    preload = [plugin, guest.library] if place == "before" else [guest.library, plugin]
    bare, run = (guest.run(["life", "return"], way) for way in ([plugin], preload))
    expect((run.status, run.stdout, run.stderr), (0, bare.stdout, ""), "status and output")
    guest.expect_whole_report(run, ROUNDS + 1)
    expect(guest.count("cudaFree"), ROUNDS + 1, "frees")


@case()
def exit_while_threads_launch(guest):
    guest.need_simulator("a real driver may itself crash in this race")
    for _ in range(10):
        (guest.folder / REPORT).unlink(missing_ok=True)
        expect_busy_report(guest, guest.compare("life", "busy-exit", status=STATUS))


@case()
def the_process_ends_with_its_last_thread(guest):
    guest.need_simulator("a real driver has threads of its own")
    guest.expect_whole_report(guest.compare("life", "pthread-exit"), 2 * ROUNDS)


@case("chdir-before", "chdir-after")
def the_report_goes_where_the_program_started(guest, scenario):
    (guest.folder / "elsewhere").mkdir()
    guest.expect_whole_report(guest.compare("life", scenario))
    expect(os.listdir(guest.folder / "elsewhere"), [], "files in the new directory")


@case()
def the_summary_goes_to_stderr_alone(guest):
    run = guest.run(["life", "return"], [guest.library], GPUSHIM_SUMMARY="on")
    expect((run.status, run.stdout, "cudaMalloc" in run.stderr), (0, "", True), run.said())


@case()
def a_closed_stderr_is_harmless(guest):
    guest.expect_whole_report(guest.compare("life", "close-stderr", GPUSHIM_SUMMARY="on"))


@case("reuse-stderr-before", "reuse-stderr-after")
def a_reused_stderr_is_left_alone(guest, scenario):
    guest.expect_whole_report(guest.compare("life", scenario, GPUSHIM_SUMMARY="on"))
    expect((guest.folder / "data").read_text(), "the program's own\n", "the program's file")


@case()
def a_broken_pipe_on_stderr_changes_no_status(guest):
    reader, writer = os.pipe()
    os.close(reader)
    process = guest.start(["life", "wait"], [guest.library], writer, GPUSHIM_SUMMARY="on")
    os.close(writer)
    run = finish(process)
    expect(run.status, STATUS, "status")
    guest.expect_whole_report(run)


@case("_exit", "_Exit", "quick_exit", "handler-exit")
def a_sudden_exit_writes_the_whole_report(guest, scenario):
    status = signal.SIGTERM if scenario == "handler-exit" else STATUS
    guest.expect_whole_report(guest.compare("life", scenario, status=status))


@case()
def handlers_and_masks_are_untouched(guest):
    guest.expect_whole_report(guest.compare("life", "signal-state"))


@case()
def the_librarys_thread_takes_no_signal(guest):
    guest.need_simulator("a real driver has threads of its own")
    guest.expect_whole_report(guest.compare("life", "sigwait"))


@case("off", "submit")
def a_launch_spoils_no_capture(guest, mode):
    guest.expect_whole_report(guest.compare("life", "capture", GPUSHIM_SERIALIZE=mode))


@contextmanager
def waiting_with_a_snapshot(guest):
    command = ["life", "wait"]
    process = guest.start(command, [guest.library], subprocess.PIPE, GPUSHIM_INTERVAL="5ms")
    try:
        wait_until(lambda: guest.count("cudaFree") == ROUNDS, "a snapshot")
        yield process
    finally:
        process.kill()


@case("SIGKILL", "SIGSEGV", "SIGABRT", "SIGTERM")
def a_killed_process_leaves_its_last_snapshot(guest, name):
    with waiting_with_a_snapshot(guest) as process:
        process.send_signal(signal.Signals[name])
        wait_until(lambda: process.poll() is not None, "the end of the process")
        expect(finish(process).status, -signal.Signals[name], "status")
    expect((guest.report()["complete"], guest.count("cudaMalloc")), (False, ROUNDS), "the report")


@case()
def a_full_disk_keeps_the_previous_report_and_warns_once(guest):
    """A limit on file size stands in for the disk. It also sends a signal that ends a process."""
    with waiting_with_a_snapshot(guest) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100, 100))
        run = finish(process)
    expect((run.status, run.stderr.count("warning")), (STATUS, 1), f"after {run.said()}")
    expect("cudaMalloc" in run.stderr, True, "the summary takes the report's place")
    expect((guest.report()["complete"], guest.count("cudaMalloc")), (False, ROUNDS), "the report")
    expect(guest.files(), [REPORT], "files")
