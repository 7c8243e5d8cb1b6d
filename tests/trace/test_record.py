#!/usr/bin/env -S python3 -B
"""What the library writes, and what becomes of it when the process or the file goes wrong."""

import os
import subprocess
import time
import unittest
from collections import Counter

from traces import (
    ALLOCATIONS,
    FREE,
    FREES,
    GROWTH,
    MALLOC,
    MIB,
    RELEASE,
    THREAD_END,
    WORKLOAD,
    Case,
    decode,
    environment,
)


class Contents(Case):
    def test_every_call_agrees_with_the_report(self):
        figures = self.figures("tour", 2)
        trace = self.recorded()
        pooled = [call for call in trace.calls if call.served != 3]
        served = Counter(call.served for call in pooled)
        self.assertEqual({event.kind for event in trace.events}, set(range(1, 30)))
        self.assertEqual(len(pooled), figures["requests"] + figures["frees"])
        self.assertEqual([served[8 + i] for i in range(3)], list(figures["reuse"].values()))
        self.assertNotIn(0, figures["reuse"].values())
        forwarded = list(figures["forwarded"].values())
        self.assertEqual([served[16 + i] for i in range(len(forwarded))], forwarded)
        held = peak = 0
        for event in trace.events:
            held += {GROWTH: event.size, RELEASE: -event.size}.get(event.kind, 0)
            peak = max(peak, held)
        self.assertEqual((held, peak), (figures["reserved_bytes"], figures["peak_reserved_bytes"]))

    def test_calls_say_where_they_were_made(self):
        for settings in ({}, {"pool": "off"}, {"stats": "off", "fill": "zero"}):
            self.workload("tour", 1, **settings)
            calls = self.recorded().calls
            by_size = {call.size: call for call in calls}
            self.assertEqual((by_size[6 * MIB].device, by_size[10 * MIB].device), (2, 1))
            self.assertEqual([by_size[size].stream for size in (1000, 12345, 3000)], [0, 1, 2])
            self.assertNotEqual(by_size[3000].thread, by_size[1000].thread)
            self.assertEqual(by_size[1000].thread, int(self.recorded().facts["pid"]))
            self.assertEqual((by_size[1 << 40].result, by_size[1 << 40].address), (2, 0))
            self.assertEqual(by_size[1000].restraints & 1, 1)
            self.assertTrue(all(call.latency > 0 for call in calls))

    def test_with_the_pool_off_all_is_forwarded(self):
        self.workload("pairs", 10, pool="off")
        self.assertEqual([call.served for call in self.recorded().calls], [16] * 20)

    def test_a_plain_free_is_one_event(self):
        self.workload("pauses", 2)
        kinds = [event.kind for event in self.recorded().events]
        self.assertEqual(kinds[kinds.index(MALLOC) :], [MALLOC, FREE] * 2)

    def test_an_address_reads_back_in_order_across_threads(self):
        for pool in ("on", "off"):
            self.workload("handover", 4000, pool=pool)
            trace, live, crossings = self.recorded(), {}, 0
            for call in trace.calls:
                self.assertEqual(call.address in live, call.kind in FREES)
                if call.kind in ALLOCATIONS:
                    live[call.address] = call.thread
                else:
                    crossings += live.pop(call.address) != call.thread
            self.assertEqual((len(trace.calls), live), (2 * 8 * 4000, {}))
            self.assertGreaterEqual(crossings, 8)
            self.assertEqual(sum(event.kind == THREAD_END for event in trace.events), 8)
            self.assertLessEqual(len({call.lane for call in trace.calls}), 4)
            self.assertEqual(self.gpushim("trace", self.trace).stderr, "")


class Endings(Case):
    def assert_whole(self, path, calls):
        trace = decode(path.read_bytes())
        self.assertEqual((trace.complete, len(trace.calls)), (True, calls))

    def test_exit_from_a_signal_handler(self):
        self.workload("exit", 20000)
        self.assert_whole(self.trace, 40000)

    def test_a_killed_process_leaves_what_it_did_and_says_so(self):
        settings = environment(trace=self.trace, pool="off")
        with subprocess.Popen([WORKLOAD, "killed", "100"], env=settings) as process:
            try:
                for _ in range(1200):
                    time.sleep(0.05)
                    begun = self.trace.exists() and b"pid=" in self.trace.read_bytes()
                    if begun and len(self.recorded().calls) == 200:
                        break
            finally:
                process.kill()
        done = self.gpushim("trace", self.trace, "--format", "rmm")
        self.assertEqual(len(done.stdout.splitlines()), 201)
        self.assertIn("cut short", done.stderr)

    def test_a_forked_child_has_a_trace_only_if_it_calls(self):
        self.workload("fork", 50)
        self.assert_whole(self.trace, 200)
        (child,) = self.folder.glob("run.*.trace")
        calls = decode(child.read_bytes()).calls
        self.assertEqual([(call.kind, call.size) for call in calls], [(MALLOC, 777)])
        self.assertEqual(child.name, f"run.{calls[0].thread}.trace")

    def test_descriptors_closed_and_reused(self):
        self.assertEqual(self.workload("descriptors", 20000).stderr, "")
        self.assertEqual((self.folder / "own-file").read_bytes(), b"")
        self.assert_whole(self.trace, 80000)

    def test_a_file_that_cannot_grow(self):
        done = self.workload("full", 50000)
        self.assertEqual(done.stdout, b"survived\n")
        self.assertEqual(done.stderr.count("stops here: file size limit exceeded"), 1)
        done = self.gpushim("trace", self.trace, "--format", "rmm")
        self.assertIn("cut short", done.stderr)
        self.assertGreaterEqual(len(done.stdout.splitlines()) - 1, len(self.recorded().calls))
        self.assertGreater(len(done.stdout.splitlines()), self.trace.stat().st_size // 20)

    def test_a_path_that_cannot_be_written(self):
        for path, cause in (("/dev/full", "no space left"), ("no/such", "no such file")):
            self.assertRegex(self.workload("pairs", 5, trace=path).stderr, f"^[^\n]*{cause}.*\n$")

    def test_a_pipe_and_one_whose_reader_leaves(self):
        done = self.workload("pairs", 20000, trace="/dev/stdout")
        rows = self.gpushim("trace", "-", "--format", "rmm", input=done.stdout)
        self.assertEqual((len(rows.stdout.splitlines()), rows.stderr), (40001, ""))
        reader, writer = os.pipe()
        settings = environment(trace=f"/dev/fd/{writer}")
        command = [WORKLOAD, "pairs", "50000"]
        with subprocess.Popen(
            command, env=settings, pass_fds=[writer], stderr=subprocess.PIPE
        ) as process:
            os.close(writer)
            os.read(reader, 1)
            os.close(reader)
            self.assertIn(b"its reader has gone", process.communicate()[1])
        self.assertEqual(process.returncode, 0)

    def test_siblings_keep_their_own_and_a_rerun_replaces(self):
        script = '"$0" pairs 1 & "$0" pairs 2 & "$0" pairs 3; wait; "$0" pairs 4; true'
        self.run_in_folder(["sh", "-c", script, WORKLOAD], env=environment(trace="run.trace"))
        counts = [len(decode(path.read_bytes()).calls) for path in self.folder.iterdir()]
        self.assertEqual(sorted(counts), [2, 4, 6, 8])
        self.workload("pairs", 5)
        self.assert_whole(self.trace, 10)
        self.assertEqual(len(list(self.folder.iterdir())), 4)

    def test_names(self):
        self.workload("pairs", 1, trace="all/")
        self.workload("pairs", 1, trace="%e-%r.t")
        self.workload("pairs", 1, trace="both", output="both")
        for pattern in ("all/gpushim-workload-*.trace", "workload-0.t", "both.*"):
            (path,) = self.folder.glob(pattern)
            self.assert_whole(path, 2)


if __name__ == "__main__":
    unittest.main()
