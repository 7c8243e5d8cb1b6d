#!/usr/bin/env python3
"""Comparisons, their statistics, and --fail-if."""

import json
import unittest

from support import FIXTURES, Case, report


class Comparing(Case):
    def side(self, name, latencies, **fields):
        for i, ns in enumerate(latencies):
            self.save(f"{name}/{i}.json", report({"cudaMalloc": [ns] * 10}, ns * 100, **fields))
        return name

    def gate(self, rule, status, sides="ab"):
        with self.subTest(rule):
            return self.words("compare", *sides, "--fail-if", rule, status=status)

    def test_p_values_are_scipys(self):
        """The fixture is from scipy.stats.mannwhitneyu: exact up to 50 values, else asymptotic."""
        for i, case in enumerate(json.loads((FIXTURES / "mann-whitney.json").read_text())):
            result = self.json(
                "compare", self.side(f"a{i}", case["a"]), self.side(f"b{i}", case["b"])
            )
            change = result["calls"][0]["sides"][1]["total"]["change"]
            self.assertAlmostEqual(change["p"] / case["p"], 1, places=9)
            self.assertEqual(change["verdict"], "significant" if case["p"] < 0.05 else "noise")

    def test_noise_is_marked_and_passes_a_gate(self):
        self.side("a", [50, 60, 70, 120])
        self.side("b", [40, 90, 100, 110])
        self.side("c", [121, 122, 124, 125])
        words = self.gate("cudaMalloc.p99>+10%", 0)
        self.assertIn("B 10 = 950 ns ~ 95 ns ~", words)
        self.assertIn("123 ns +89.2%", self.gate("cudaMalloc.p99>+10%", 1, "abc"))

    def test_single_runs_claim_nothing(self):
        self.side("a", [100])
        for count in (1, 60):
            words = self.words("compare", "a", self.side("b", [50] * count))
            self.assertIn("-50.0%", words)
            self.assertIn("too few runs", words)
            self.assertNotRegex(words, "~|faster")

    def test_differences_and_calls_of_one_side(self):
        gpu = {"cards": ["Old"], "driver_version": 12080}
        self.save(
            "a", report({"cudaMalloc": [9]}, settings={"GPUSHIM_POOL": "off", "S": "1"}, gpu=gpu)
        )
        gpu = {"cards": ["New"], "driver_version": 13000}
        self.save(
            "b", report({"cudaFree": [7]}, settings={"GPUSHIM_POOL": "on", "S": "1"}, gpu=gpu)
        )
        words = self.words("compare", "a", "b")
        self.assertIn(
            "differs card: A Old, B New driver: A CUDA 12.8, B CUDA 13.0 "
            "GPUSHIM_POOL: A off, B on run",
            words,
        )
        self.assertIn("cudaMalloc A 1 9 ns 9 ns 9 ns B 0 -100%", words)
        self.assertIn("cudaFree A 0 0 ns - - B 1 new 7 ns new", words)
        self.gate("cudaFree.p99>+10%", 1)
        self.gate("cudaFree.count>+10%", 1)
        self.gate("cudaMalloc.p99>+10%", 0)

    def test_memory_is_not_measured_with_the_pool_off(self):
        self.side("a", [100], settings={"GPUSHIM_POOL": "off"})
        self.side("b", [100], pool={"peak_live_bytes": 2**20})
        self.assertIn("peak live - 1.00 MiB findings", self.words("compare", "a", "b"))
        self.assertIn("peak live 1.00 MiB - findings", self.words("compare", "b", "a"))
        self.assertIn("0% - - app", self.words("top", "--once", "a"))
        figures = {each["name"]: each["sides"] for each in self.json("compare", *"ab")["figures"]}
        off, on = figures["pool.peak_live_bytes"]
        self.assertEqual((off["value"], off["text"], on["change"]["text"]), (0, "-", ""))
        self.gate("pool.peak_live_bytes>1K", 0, "ba")

    def test_gates(self):
        self.side("a", [100], pool={"requests": 10, "hits": 9, "peak_reserved_bytes": 2**20})
        self.side("b", [110], pool={"requests": 10, "hits": 8, "peak_reserved_bytes": 2**21})
        pairs = [  # one that holds, and its neighbour that does not
            ("cudaMalloc.p99>+9.9%", "cudaMalloc.p99>+10%"),
            ("cudaMalloc.p99>=+10%", "cudaMalloc.p99<-1%"),
            (" cudaMalloc . P50 > + 9 ns ", "cudaMalloc.p50>+10ns"),
            ("cudaMalloc.total>1us", "cudaMalloc.total>1.1us"),
            ("cudaMalloc.count>9", "cudaMalloc.count>+0"),
            ("cudaFree.count<1", "cudaFree.count>0"),
            ("run.wall>10us", "run.work>+11%"),
            ("pool.hit_rate<81%", "pool.hit_rate<80%"),
            ("pool.hits<=-1", "pool.hits<-1"),
            ("pool.peak_reserved_bytes>+512K", "pool.peak_reserved_bytes>2MiB"),
        ]
        for holding, other in pairs:
            self.assertIn(f"FAILED {holding.strip()} is true: B has", self.gate(holding, 1))
            self.assertIn(f"passed {other} is false: B has", self.gate(other, 0))
        rules = [f"--fail-if={rule}" for rule in pairs[0]]
        outcomes = self.json("compare", "a", "b", *rules, status=1)["gates"]
        self.assertEqual([outcome["failed"] for outcome in outcomes], [True, False])

    def test_a_gate_that_cannot_be_judged_is_an_error(self):
        self.side("a", [100])
        self.side("b", [100])
        causes = {
            "cudaMalloc.p99": "needs the quotes",
            "p99>1s": "a dot",
            "cudaMalloc.p98>1s": "expected one of count total",
            "pool.p99>1": "expected one of hit_rate",
            "cudaMaloc.count>+1%": "no side made a call named 'cudaMaloc'",
            "cudaFree.p99>+1%": "no side made a call",
            "cudaMalloc.p99>10%": "needs its sign",
            "cudaMalloc.p99>500": "with its unit",
            "cudaMalloc.count>5ms": "whole number",
            "cudaMalloc.count>": "whole number",
            "pool.hit_rate<90%": "no such figure",
        }
        for rule, cause in causes.items():
            self.assertIn(cause, self.gate(rule, 2))
        self.save("c", report({}, settings={"GPUSHIM_STATS": "off"}))
        self.assertIn("GPUSHIM_STATS=off", self.gate("cudaMalloc.count>+0", 2, "ac"))

    def test_sentences_follow_the_locale(self):
        command = ["compare", self.side("a", [100]), self.side("b", [200]), "--fail-if=run.wall>1s"]
        for locale, unit in ("C", "us"), ("C.UTF-8", "µs"):
            words = self.words(*command, LANG=locale)
            self.assertIn(f"B took 20.0 {unit} against A's 10.0 {unit}.", words)
            self.assertIn(f"B has 20.0 {unit}", words)

    def test_bad_usage(self):
        self.assertIn("needs A B", self.words("compare", "a", status=2))
        self.assertIn("no flag --fail", self.words("compare", "a", "b", "--fail", status=2))
        self.assertIn("text|json|html", self.words("compare", "a", "b", "-f", "t", status=2))
        self.assertIn("not a command", self.words("diff", status=2))


if __name__ == "__main__":
    unittest.main()
