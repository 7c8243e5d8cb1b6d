#!/usr/bin/env python3
"""Reading reports, good and bad, and writing them in each format; merging."""

import csv
import io
import json
import os
import random
import statistics
import unittest

from support import EXAMPLE, FIXTURES, HOSTILE, Case, call, report

SAMPLE = (FIXTURES / "report-v1.json").read_bytes()
LINES = SAMPLE.count(b"\n")


def changed(**fields):
    return {**json.loads(SAMPLE), **fields}


def with_call(**fields):
    return changed(calls=[{**json.loads(SAMPLE)["calls"][0], **fields}])


class Reading(Case):
    def test_a_report_is_written_back_as_it_was(self):
        self.gpushim("run", "-o", "a", EXAMPLE)
        written = self.gpushim("report", "a", "--format=json").stdout
        self.assertEqual(written, (self.folder / "a").read_text())

    def test_other_spellings_read_the_same(self):
        value = self.json("report", self.save("a", SAMPLE))
        spellings = {
            "bom": b"\xef\xbb\xbf" + SAMPLE,
            "crlf": SAMPLE.replace(b"\n", b"\r\n"),
            "sorted": json.dumps(value, sort_keys=True, indent="\t").encode(),
            "compact": json.dumps(value, separators=(",", ":")).encode(),
            "doubles": json.dumps(json.loads(SAMPLE, parse_int=float)).encode(),
            "unknown": changed(later={"buckets": [[1, 2, 3]], "x": [None, 1.5]}),
            "reversed": with_call(buckets=value["calls"][0]["buckets"][::-1]),
        }
        for name, content in spellings.items():
            with self.subTest(name):
                self.assertEqual(self.json("report", self.save(name, content)), value)

    def test_bad_files_are_named_with_the_cause(self):
        causes = [
            (b"", "is empty"),
            (b"\xef\xbb\xbf \r\n", "is empty"),
            (b"Time (%),Name\n", "not a gpushim report"),
            (b"\x7fELF\0\0", "binary data"),
            (b"\x1f\x8b\x08\0", "compressed"),
            (SAMPLE.decode().encode("utf-16"), "UTF-16"),
            (b'{"a": 1}', "not a gpushim report"),
            (b"[1]", "not a gpushim report"),
            (b'{"a": 1,\n,}', "not valid JSON: line 2"),
            (SAMPLE.replace(b"]\n}", b"]\n},"), f"not valid JSON: line {LINES}"),
            (SAMPLE.replace(b"[95,", b"[095,"), "not valid JSON"),
            (with_call(buckets="\x000 6"), '"buckets" in cudaMalloc'),
            (b'{"a":' + b"[" * 10**6, "nested more than 64"),
            (changed(format="other"), 'its format is "other"'),
            (changed(version=2), "version 2 is newer"),
            (changed(calls=None), '"calls"'),
            (changed(pool={"hits": -1}), '"hits" in pool'),
            (changed(calls=json.loads(SAMPLE)["calls"] * 2), "only once"),
            (changed(calls=[{}] * 50001), "limit of 50000"),
            (with_call(count=8), "adds up to count"),
            (with_call(min_ns=100), "between min_ns and max_ns"),
            (with_call(buckets=[[90, 5000, 7]]), "on the bounds"),
            (with_call(buckets=7), '"buckets" in cudaMalloc'),
            (with_call(sum_of_squares="9" * 40), "sum_of_squares"),
        ]
        for content, cause in causes:
            with self.subTest(cause):
                words = self.words("report", self.save("bad.json", content), status=2)
                self.assertIn("bad.json: ", words)
                self.assertIn(cause, words)

    def test_a_file_cut_anywhere_is_called_cut_off(self):
        for length in range(1, len(SAMPLE) - 1, 13):
            words = self.words("report", self.save("cut", SAMPLE[:length]), status=2)
            self.assertIn("cut off", words, length)

    def test_missing_and_huge_input(self):
        os.truncate(self.folder / self.save("huge", SAMPLE), 256 * 2**20 + 1)
        self.assertIn("limit of 256 MiB", self.words("report", "huge", status=2))
        self.assertIn("gone: No such file", self.words("report", "gone", status=2))
        self.assertIn("holds no reports", self.words("report", ".", status=2))

    def test_broken_characters_are_replaced(self):
        content = SAMPLE.replace(b"./app", b"a\xffb\\ud800c\\u0000d\\ud83d\\ude00\\\\u0000")
        command = self.json("report", self.save("a", content))["process"]["command"]
        self.assertEqual(command, "a\ufffdb\ufffdc\ufffdd\U0001f600\\u0000")


class Writing(Case):
    def test_csv(self):
        self.save("a", report({"cudaFree": [10, 20, 30], "cudaMalloc": [100, 80]}))
        self.assertEqual(
            self.gpushim("report", "a", "--format", "csv").stdout.splitlines(),
            [
                "Time (%),Total Time (ns),Num Calls,Avg (ns),Med (ns),Min (ns),Max (ns),"
                "StdDev (ns),Name",
                "75.0,180,2,90.0,80.0,80,100,14.0,cudaMalloc",
                "25.0,60,3,20.0,20.0,10,30,10.0,cudaFree",
            ],
        )

    def test_hgrm_is_what_hdrhistogram_prints(self):
        """The fixture is what HdrHistogram for Java prints for these values, scaled by 1000."""
        self.save("a", report({"x": range(1, 102)}))
        ours = self.gpushim("report", "a", "-fhgrm", "--call=x").stdout.splitlines()
        theirs = (FIXTURES / "1-to-101.hgrm").read_text().splitlines()
        self.assertEqual(ours[:-1], theirs[:-1])
        self.assertRegex(ours[-1], r"^#\[Buckets = +\d+, SubBuckets     = +128\]$")

    def test_names_stay_text(self):
        fields = {"process": {"command": HOSTILE, "host": HOSTILE}, "gpu": {"cards": [HOSTILE]}}
        self.save("a", report({HOSTILE: [5, 6]}, settings={HOSTILE: HOSTILE}, **fields))
        self.save("b", report({"x": [1]}))
        commands = [("report", "a", "a", "-f", form) for form in ("text", "csv", "hgrm", "json")]
        for command in [*commands, ("compare", "a", "b"), ("top", "--once", "a")]:
            self.assertNotRegex(self.gpushim(*command, LANG="C.UTF-8").stdout, "[\x1b\u202e]")
        table = list(csv.reader(io.StringIO(self.gpushim("report", "a", "-fcsv").stdout)))
        self.assertEqual([len(row) for row in table], [9, 9])
        self.assertTrue(table[1][8].startswith("'=1+1"))

    def test_text_fits_the_screen(self):
        calls = {"cudaLaunchCooperativeKernel": [1, 10**12], "n" * 300: [5, 7]}
        self.save("a", report(calls, process={"command": "word " * 99}))
        self.save("b", SAMPLE)
        for columns in (80, 100):
            for command in (("report", "a"), ("compare", *"abab"), ("run", "--help")):
                text = self.gpushim(*command, COLUMNS=str(columns)).stdout
                self.assertTrue(text.isascii())
                self.assertLessEqual(max(map(len, text.splitlines())), columns, text)

    def test_findings(self):
        calls = {"cudaMalloc": [500], "cudaFree": [210], "driver start-up": [1000]}
        words = self.words("report", self.save("a", report(calls, wall_ns=2000)))
        self.assertIn("Allocation took 71% of the run", words)
        self.assertNotIn("own pool", words)
        self.save("b", report({"cudaLaunchKernel": [5] * 5000}, pool={"requests": 9}))
        self.assertIn("has its own pool", self.words("report", "b"))

    def test_a_failed_write_is_told(self):
        words = self.words("report", self.save("a", SAMPLE), "-o", "no/such.csv", status=2)
        self.assertIn("cannot write no/such.csv", words)


class Merging(Case):
    def test_the_sum_is_exact_in_any_grouping(self):
        chance = random.Random(1)
        ranks = [[int(2 ** chance.uniform(0, 36)) for _ in range(200)] for _ in range(6)]
        for rank, samples in enumerate(ranks):
            process = {"rank": rank, "pid": 100 + rank}
            content = report(
                {"x": samples}, 1000 - abs(rank - 4), process=process, pool={"hits": 2}
            )
            self.save(f"{rank % 2}/{rank}.json", content)
        words = self.words("merge", "0", "1", "-o", "all.json")
        self.assertIn("slowest of 6 processes is rank 4 (pid 104", words)
        merged, every = self.json("report", "all.json"), sum(ranks, [])
        for key, value in call("x", every).items():
            self.assertEqual(merged["calls"][0][key], value, key)
        self.assertAlmostEqual(merged["calls"][0]["stddev_ns"], statistics.stdev(every), delta=1)
        self.assertEqual(merged["pool"]["hits"], 12)
        self.gpushim("merge", "1", "-o", "odd.json")
        self.assertEqual(self.json("report", "odd.json", "0"), merged)

    def test_nothing_is_lost_or_counted_twice(self):
        for name in "ab":
            self.save(f"job/{name}.json", SAMPLE)
        for _ in range(2):
            self.gpushim("merge", "job", "-o", "job/all.json")
        self.assertIn("one of the reports", self.words("merge", "job", "-ojob/a.json", status=2))
        self.save("job/c.json", b"{")
        self.assertIn("c.json", self.words("merge", "job", "-o", "job/all.json", status=2))
        self.assertEqual(self.json("report", "job/all.json")["calls"][0]["count"], 14)

    def test_overflow_is_refused(self):
        self.save("a", with_call(total_ns=2**62))
        self.assertIn("too large", self.words("merge", "a", "a", "-o", "b", status=2))


if __name__ == "__main__":
    unittest.main()
