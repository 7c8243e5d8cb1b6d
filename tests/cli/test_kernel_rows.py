#!/usr/bin/env python3
"""The rows of GPUSHIM_KERNELS in report, compare and merge, and the verdict."""

import csv
import unittest

from support import HOSTILE, Case, activity, call, report, times

MS = 10**6


class Verdict(Case):
    def bound(self, busy_ms, calls, copy_ms=0, devices=1, coverage="full"):
        """For a GPU that worked over 100 ms. Each call is a count and a time in ns."""
        gpu = {"devices": devices, "busy_ns": devices * busy_ms * MS, "span_ns": devices * 100 * MS}
        content = report(
            {name: [ns] * count for name, (count, ns) in calls.items()},
            gpu_time={"coverage": coverage, **gpu},
            kernels=[{"name": "k", "gpu": times([(busy_ms - copy_ms) * MS])}],
            copies=[{"name": "memset", "gpu": times([copy_ms * MS])}],
        )
        return self.json("report", self.save("a", content))["gpu_time"]["bound_by"]

    def test_each_verdict(self):
        few, many = {"cudaLaunchKernel": (10, 4000)}, {"cudaLaunchKernel": (10000, 4000)}
        self.assertEqual(self.bound(80, many), "kernels")
        self.assertEqual(self.bound(79, many), "launches")
        self.assertEqual(self.bound(90, few, copy_ms=46), "copies")
        self.assertEqual(self.bound(10, {**many, "cudaMalloc": (100, MS // 2)}), "allocation")
        self.assertEqual(self.bound(50, few), "kernels")
        self.assertEqual(self.bound(49, few), "host")
        self.assertEqual(self.bound(10, many, devices=4), "launches")
        self.assertEqual(self.bound(10, {}), "unknown")
        self.assertEqual(self.bound(90, many, coverage="taken_over"), "unknown")

    def test_waiting_for_kernels_is_not_the_cost_of_a_call(self):
        self.assertEqual(self.bound(60, {"cudaLaunchKernel": (60, MS)}), "kernels")
        self.assertEqual(self.bound(60, {"cudaFree": (61, MS)}), "kernels")
        pooled = {"cudaFree": (30, MS), "cudaFree device wait": (30, 2 * MS)}
        self.assertEqual(self.bound(60, pooled), "allocation")


class Rows(Case):
    def test_text(self):
        words = self.words("report", self.save("a", activity()))
        for part in (
            "add<float> 3 4.00 us 60.0 us 20.0 us 30.0 us 37.5%",
            "graphed 1 - 100 us",
            "host to device 2 1.00 MiB 8.00 us",
            "loop 1 1.00 ms 1.00 ms 1.00 ms cudaLaunchKernel 2 8.00 us 4.00 us",
            "busy for 160 us, 1.6% of the run, 80.0% of the 200 us",
            "verdict bound by its kernels",
        ):
            self.assertIn(part, words)

    def test_names_stay_text_and_fit_the_screen(self):
        for name in HOSTILE, "void ns::" + "界" * 3000:
            self.save("a", activity(name=name))
            for command in ["report", "a"], ["compare", "a", "a"]:
                for columns in 80, 100:
                    text = self.gpushim(*command, COLUMNS=str(columns)).stdout
                    self.assertNotIn("\x1b", text)
                    self.assertLessEqual(max(map(len, text.splitlines())), columns, text)
            self.assertIn(name, [row["name"] for row in self.json("report", "a")["kernels"]])

    def table(self, rows):
        text = self.gpushim("report", "a", "--format=csv", f"--rows={rows}").stdout
        return {row["Name"]: row for row in csv.DictReader(text.splitlines())}

    def test_csv_and_hgrm(self):
        self.save("a", activity())
        for rows, totals in {
            "calls": {"cudaLaunchKernel": 8000},
            "kernels": {"graphed": 100000, "add<float>": 60000},
            "launches": {"add<float>": 8000},
            "copies": {"host to device": 8000},
            "ranges": {"loop": MS},
            "range_calls": {"loop > cudaLaunchKernel": 8000},
        }.items():
            got = {name: int(row["Total Time (ns)"]) for name, row in self.table(rows).items()}
            self.assertEqual(got, totals)
        self.assertEqual(self.table("copies")["host to device"]["Bytes"], "1048576")
        hgrm = ["report", "a", "--format=hgrm", "--rows=kernels", "--call"]
        self.assertIn("Max = 30.000, Total count = 3", self.words(*hgrm, "add<float>"))
        self.assertIn("no kernel named 'sub'", self.words(*hgrm, "sub", status=2))
        self.save("a", report({}))
        self.assertIn("without GPUSHIM_KERNELS=on", self.words(*hgrm, "sub", status=2))

    def test_merge_adds_exactly(self):
        self.gpushim("merge", self.save("a", activity()), self.save("b", activity(2)), "-o", "sum")
        merged = self.json("report", "sum")
        graphed, add = merged["kernels"]
        wanted = times([10000, 20000, 30000, 20000, 40000, 60000])
        self.assertEqual({key: add["gpu"][key] for key in wanted}, wanted)
        self.assertEqual((add["launch"]["count"], "launch" in graphed), (4, False))
        self.assertEqual(merged["copies"][0]["bytes"], 3 << 20)
        inside = {"name": "cudaLaunchKernel", "count": 4, "total_ns": 16000}
        self.assertEqual(merged["ranges"][0]["calls"], [inside])
        gpu = merged["gpu_time"]
        self.assertEqual((gpu["coverage"], gpu["devices"], gpu["busy_ns"]), ("full", 2, 480000))
        self.assertIn("2.4% of the run", self.words("report", "sum"))

    def test_merge_with_a_process_that_has_no_such_rows(self):
        self.save("a", activity())
        self.save("b", report({}))
        for order in "ab", "ba":
            merged = self.json("report", *order)
            self.assertEqual((merged["gpu_time"]["coverage"], len(merged["kernels"])), ("mixed", 2))

    def test_merge_keeps_the_bound_on_names(self):
        for name, first in ("a", 1), ("b", 6001):
            kernels = [{"name": str(ns), "gpu": times([ns])} for ns in range(first, first + 6000)]
            self.save(name, report({}, kernels=kernels))
        rows = {row["name"]: row["gpu"] for row in self.json("report", "a", "b")["kernels"]}
        other = rows["(other kernels)"]
        self.assertEqual((len(rows), other["count"], other["max_ns"]), (10001, 2000, 2000))
        self.assertIn("past 10,000 names, the rest share", self.words("report", "a", "b"))

    def test_compare(self):
        self.save("a", activity())
        self.save("b", activity(2))
        words = self.words("compare", "a", "b")
        for part in (
            "busy 160 us 320 us +100%",
            "add<float> A 3 60.0 us",
            "B 3 = 120 us +100%",
            "2.00 MiB +100%",
            "loop > cudaLaunchKernel A 2 8.00 us 4.00 us",
            "B is bound by its kernels",
        ):
            self.assertIn(part, words)
        (launch,) = self.json("compare", "a", "b")["launches"]
        self.assertEqual(launch["sides"][1]["buckets"], [[4000, 4031, 2]])
        for rule, status in {
            "add<float>.p50>+50%": 1,
            "loop.total>+150%": 0,
            "loop > cudaLaunchKernel.count>+0": 0,
            "loop > cudaLaunchKernel.mean>1us": 1,
            "loop > cudaLaunchKernel.p99>1us": 2,
            "gpu.busy_share<5%": 1,
        }.items():
            self.gpushim("compare", "a", "b", "--fail-if", rule, status=status)

    def test_a_side_that_did_not_measure_is_not_zero(self):
        self.save("a", activity())
        self.save("b", report({}))
        cell = self.json("compare", "a", "b")["kernels"][0]["sides"][1]
        self.assertIsNone(cell["count"]["value"])
        words = self.words("compare", "a", "b", "--fail-if=graphed.total>+1%", status=2)
        self.assertIn("b did not measure kernels", words)

    def test_damage_is_refused(self):
        huge = {"name": "memset", "bytes": 2**63 - 1}
        for cause, fields in {
            '"kernels" in the report must be a list': {"kernels": {}},
            '"name" in ranges must be a string': {"ranges": [{}]},
            '"buckets" in k': {"kernels": [{"name": "k", "gpu": {**call("", [5]), "count": 2}}]},
            '"bytes" in memset': {"copies": [huge, huge]},
            "limit of 500 calls": {"ranges": [{"name": "r", "calls": [{}] * 501}]},
        }.items():
            self.assertIn(
                cause, self.words("report", self.save("a", report({}, **fields)), status=2)
            )


if __name__ == "__main__":
    unittest.main()
