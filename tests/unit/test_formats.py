#!/usr/bin/env python3
"""Checks the report file with an independent parser, and the manual against the code."""

import json
import random
import statistics
import subprocess
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
FIXTURE_SAMPLES = [90, 90, 95, 130, 2500, 88000, 1500000]


def report_of(command, samples):
    arguments = ["tests/unit/print_report", command, *map(str, samples)]
    return json.loads(subprocess.check_output(arguments).decode("ascii"))


def leaves(value, path=()):
    """Every plain value in a JSON document, with the keys that lead to it."""
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


class Formats(unittest.TestCase):
    def test_version_1_keeps_every_field(self):
        fixture = json.loads((SOURCE / "tests/fixtures/report-v1.json").read_text())
        today = dict(leaves(report_of("./app", FIXTURE_SAMPLES)))
        for path, value in leaves(fixture):
            self.assertEqual(today.get(path), value, path)

    def test_figures_follow_from_the_samples(self):
        for seed in range(20):
            rng = random.Random(seed)
            samples = [rng.getrandbits(rng.randint(1, 46)) for _ in range(rng.randint(2, 300))]
            (call,) = report_of("app", samples)["calls"]
            self.assertEqual(call["count"], len(samples))
            self.assertEqual(call["total_ns"], sum(samples))
            self.assertEqual((call["min_ns"], call["max_ns"]), (min(samples), max(samples)))
            self.assertEqual(int(call["sum_of_squares"]), sum(ns * ns for ns in samples))
            self.assertAlmostEqual(call["stddev_ns"], statistics.stdev(samples), delta=1.1)
            self.assertEqual(sum(count for _, _, count in call["buckets"]), len(samples))
            for low, high, count in call["buckets"]:
                self.assertEqual(count, sum(low <= ns <= high for ns in samples))

    def test_any_command_stays_text(self):
        text = "".join(map(chr, range(1, 300))) + '"\\</script>\u2028\U0001f680'
        self.assertEqual(report_of(text.encode(), [])["process"]["command"], text)
        self.assertEqual(report_of(b"a\xff\xc3", [])["process"]["command"], "a\ufffd\ufffd")

    def test_the_manual_names_every_field(self):
        manual = (SOURCE / "docs/formats.md").read_text(encoding="utf-8")
        for path, _ in leaves(report_of("app", [1])):
            for key in path:
                if isinstance(key, str) and not key.startswith("GPUSHIM_"):
                    self.assertTrue(f"`{key}`" in manual, f"docs/formats.md lacks `{key}`")

    def test_the_settings_page_is_current(self):
        printed = subprocess.check_output(["tests/unit/print_settings"])
        saved = (SOURCE / "docs/settings.md").read_bytes()
        self.assertEqual(saved, printed, "run `make update-docs`")


if __name__ == "__main__":
    unittest.main()
