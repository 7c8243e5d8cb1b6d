#!/usr/bin/env python3
"""GPUSHIM_KERNELS in the preloaded library, on the simulated driver and a stand-in for CUPTI."""

import json
import os
import subprocess
import time
import unittest
from pathlib import Path

from scenes import BUILD, FAKE_CUPTI, LARGE, SIMULATOR, SMALL, SUBJECT, SceneTest, by_name, counts


class Kernels(SceneTest):
    def check_ordinary(self, report, coverage="full", later_launches=0):
        kernels = report["kernels"]
        self.assertEqual(counts(kernels, "launch"), {SMALL: 3 + later_launches, LARGE: 1})
        self.assertEqual(counts(kernels, "gpu"), {SMALL: 3, LARGE: 1})
        self.assertEqual([row["gpu"]["total_ns"] for row in kernels], [5000, 3200])
        gpu = report["gpu_time"]
        self.assertEqual((gpu["coverage"], gpu["busy_ns"], gpu["span_ns"]), (coverage, 7600, 23100))

    def check_host_only(self, report, coverage, warning):
        self.assertEqual(counts(report["kernels"], "launch"), {SMALL: 3, LARGE: 1})
        self.assertEqual((counts(report["kernels"], "gpu"), report["copies"]), ({}, []))
        self.assertEqual(report["gpu_time"]["coverage"], coverage)
        self.assertEqual(report["gpu_time"]["bound_by"], "unknown")
        self.assertEqual(self.stderr.count("GPUSHIM_KERNELS: " + warning), 1, self.stderr)

    def test_rows(self):
        report = self.play("ordinary")
        self.check_ordinary(report)
        self.assertEqual(
            {row["name"]: (row["gpu"]["count"], row["bytes"]) for row in report["copies"]},
            {
                "host to device": (2, 1024),
                "device to host": (1, 7),
                "peer to peer": (1, 1 << 40),
                "memset": (1, 64),
            },
        )
        self.assertEqual(
            sum(row["launch"]["total_ns"] for row in report["kernels"]),
            sum(call["total_ns"] for call in report["calls"] if call["kind"] == "launch"),
        )
        self.assertEqual(by_name(report["calls"])["CUPTI start-up"]["count"], 1)

    def test_the_manual_names_every_field(self):
        manual = (Path(__file__).resolve().parents[2] / "docs/formats.md").read_text("utf-8")
        report = self.play("ordinary")
        for key in (*report, *report["gpu_time"], *report["kernels"][0], *report["copies"][0]):
            self.assertIn(f"`{key}`", manual)

    def test_with_other_settings(self):
        for name, value in ("SERIALIZE", "sync"), ("SERIALIZE", "device"), ("POOL", "off"):
            self.check_ordinary(self.play("ordinary", **{"GPUSHIM_" + name: value}))
        kernels = self.play("ordinary", GPUSHIM_STATS="off")["kernels"]
        self.assertEqual((counts(kernels, "launch"), len(counts(kernels, "gpu"))), ({}, 2))

    def test_off_loads_nothing_and_adds_nothing(self):
        report = self.play("ordinary", GPUSHIM_KERNELS="off")
        self.assertEqual(self.stdout, "CUPTI is not loaded\n")
        self.assertFalse({"gpu_time", "kernels", "copies", "ranges"} & set(report))

    def test_each_device_is_busy_by_itself(self):
        gpu = self.play("two_devices")["gpu_time"]
        self.assertEqual((gpu["devices"], gpu["busy_ns"], gpu["span_ns"]), (2, 4000, 4000))

    def test_captured_and_failed_launches_are_not_a_kernels(self):
        kernels = self.play("not_launches")["kernels"]
        self.assertEqual((counts(kernels, "launch"), counts(kernels, "gpu")), ({}, {SMALL: 2}))

    def test_unfinished_and_dropped_work_is_counted(self):
        report = self.play("unfinished")
        self.check_ordinary(report)
        self.assertEqual(report["gpu_time"]["lost_records"], 6)

    def test_an_exit_without_handlers_is_owned_up_to(self):
        self.assertEqual(self.play("sudden_exit")["gpu_time"]["coverage"], "cut_short")

    def test_records_outlive_their_context(self):
        self.check_ordinary(self.play("reset"))

    def test_snapshots_have_gpu_times(self):
        environment = self.environment(GPUSHIM_INTERVAL="5ms", GPUSHIM_SUMMARY="off")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([SUBJECT, "waiting"], env=environment, **pipes) as process:
            process.stdout.readline()
            for _ in range(6000):
                report = json.loads(self.output.read_text())
                if report["gpu_time"]["busy_ns"] == 7600:
                    break
                time.sleep(0.01)
        self.assertFalse(report["complete"])
        self.check_ordinary(report)

    def test_the_pools_fills_are_left_out(self):
        for fill, count, size in ("zero", 3, 2 * 4096 + 100), ("none", 5, 4 * 4096 + 100):
            (row,) = self.play("fills", GPUSHIM_FILL=fill)["copies"]
            self.assertEqual((row["gpu"]["count"], row["bytes"]), (count, size))

    def test_names_are_bounded(self):
        kernels = self.play("many_names")["kernels"]
        expected = {**{f"noop_{i}": 1 for i in range(10000)}, "(other kernels)": 50}
        self.assertEqual(counts(kernels, "launch"), expected)
        self.assertEqual(counts(kernels, "gpu"), expected)
        self.assertIn("and 9,991 more", self.stderr)
        self.assertIn("past 10,000 names, the rest share the row (other kernels)", self.stderr)

    def test_names_are_kept_whole(self):
        self.assertEqual(
            counts(self.play("odd_names")["kernels"], "launch"),
            {"noop" + "x" * 99995: 1, '=noop "</script><b>\x1b[2J\ufffd': 1, "noop()": 2},
        )
        self.assertNotIn("\x1b", self.stderr)
        self.assertLessEqual(max(map(len, self.stderr.splitlines())), 100)

    def test_threads(self):
        report = self.play("threads", GPUSHIM_INTERVAL="1ms")
        (row,) = report["kernels"]
        self.assertEqual((row["launch"]["count"], row["gpu"]["count"]), (20000, 20000))
        self.assertEqual(report["gpu_time"]["busy_ns"], 5000 * 300)

    def test_a_forked_child_reports_nothing(self):
        self.check_ordinary(self.play("forks"))
        self.assertEqual(os.listdir(self.folder), ["run.json"])

    def test_cupti_is_found_in_the_toolkit(self):
        toolkit = self.folder / "extras/CUPTI/lib64"
        toolkit.mkdir(parents=True)
        (toolkit / "libcupti.so.13").symlink_to(FAKE_CUPTI / "libcupti.so.13")
        self.check_ordinary(self.play("ordinary", **self.with_no_cupti_on_the_path()))

    def with_no_cupti_on_the_path(self):
        """The loader stops at the first file of a name, even if it cannot load it."""
        for version in "13", "12", "11.8":
            (self.folder / f"libcupti.so.{version}").touch()
        return {"LD_LIBRARY_PATH": f"{SIMULATOR}:{self.folder}", "CUDA_HOME": str(self.folder)}

    def test_cupti_is_missing(self):
        report = self.play("ordinary", **self.with_no_cupti_on_the_path())
        self.check_host_only(report, "no_cupti", "no libcupti for CUDA 13 or earlier was found")

    def test_cupti_is_newer_than_the_driver(self):
        variables = self.with_no_cupti_on_the_path()
        variables["LD_LIBRARY_PATH"] = f"{BUILD}/tests/sim/12.0/.libs:{FAKE_CUPTI}:{self.folder}"
        report = self.play("ordinary", **variables)
        self.assertEqual(report["gpu_time"]["coverage"], "no_cupti")
        self.assertEqual(counts(report["kernels"], "launch"), {SMALL: 3, LARGE: 1})

    def test_cupti_is_held(self):
        report = self.play("ordinary", FAKE_CUPTI="taken")
        self.check_host_only(report, "in_use", "another profiler holds CUPTI")

    def test_cupti_fails(self):
        report = self.play("ordinary", FAKE_CUPTI="broken")
        self.check_host_only(report, "failed", "CUPTI did not start (CUPTI_ERROR_NOT_COMPATIBLE)")

    def test_the_programs_profiler_comes_first(self):
        for scene in "profiler_by_lookup", "profiler_by_link":
            self.check_ordinary(self.play(scene), "taken_over", later_launches=1)
            self.assertEqual(self.stderr.count("another profiler is taking CUPTI"), 1)
        self.assertEqual(self.play("profile_one_kernel")["gpu_time"]["coverage"], "in_use")

    def test_the_library_does_not_pass_for_cupti(self):
        self.play("probe", GPUSHIM_KERNELS="off")


class Ranges(SceneTest):
    def inside(self, report, call):
        return {
            row["name"]: by_name(row["calls"]).get(call, {"count": 0})["count"]
            for row in report["ranges"]
        }

    def test_nested_ranges_total_their_own_threads_calls(self):
        report = self.play("nested")
        ranges = by_name(report["ranges"])
        self.assertEqual(
            counts(report["ranges"], "time"), {"warm-up": 1, "loop": 1, "step": 3, "worker": 2}
        )
        self.assertEqual(
            self.inside(report, "cudaLaunchKernel"),
            {"warm-up": 2, "loop": 15, "step": 15, "worker": 14},
        )
        self.assertEqual(self.inside(report, "driver start-up")["warm-up"], 1)
        self.assertEqual(
            by_name(ranges["loop"]["calls"])["cudaMalloc"]["total_ns"],
            by_name(report["calls"])["cudaMalloc"]["total_ns"],
        )
        self.assertEqual(by_name(report["calls"])["cudaLaunchKernel"]["count"], 133)
        self.assertGreater(ranges["loop"]["time"]["total_ns"], ranges["step"]["time"]["total_ns"])

    def test_spellings_and_domains(self):
        self.assertEqual(
            self.inside(self.play("spellings"), "cudaLaunchKernel"),
            {"wide é€🚀": 0, "(unnamed)": 0, "library:registered": 3, "crossing": 6},
        )

    def test_names_and_depth_are_bounded(self):
        report = self.play("many_ranges")
        times = counts(report["ranges"], "time")
        self.assertEqual((len(times), times["deep"], times["(other ranges)"]), (10001, 256, 20))
        self.assertEqual(self.inside(report, "cudaLaunchKernel")["(other ranges)"], 20)

    def test_a_process_without_cuda_stays_silent(self):
        self.assertIsNone(self.play("depth"))
        self.assertEqual((self.stdout, self.stderr), ("0\n", ""))

    def test_the_environment_is_left_alone(self):
        printed = subprocess.check_output(["env"], env=self.environment())
        self.assertNotIn(b"NVTX_INJECTION", printed)

    def test_nvtx_is_left_alone_when_off_or_spoken_for(self):
        for variables in {"GPUSHIM_KERNELS": "off"}, {"NVTX_INJECTION64_PATH": "libm.so.6"}:
            self.play("depth", **variables)
            self.assertEqual(self.stdout, "-2\n")


if __name__ == "__main__":
    unittest.main()
