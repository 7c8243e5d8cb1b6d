#!/usr/bin/env python3
"""A user's slips lose no data, and get a message that says what to do."""

import json
import os
import unittest

from support import EXAMPLE, FIXTURES, Case

REPORT = (FIXTURES / "report-v1.json").read_bytes()
TRACE = (FIXTURES / "trace-v1.trace").read_bytes()


class Replacing(Case):
    def setUp(self):
        super().setUp()
        self.save("a.json", REPORT)
        self.save("a.trace", TRACE)

    def assert_spared(self, content, kind, commands):
        for command in commands:
            with self.subTest(command):
                self.save("x", content)
                words = self.words(*command.split(), status=2)
                self.assertRegex(words, f"is (a gpushim {kind}|the trace itself).* not replaced")
                self.assertEqual((self.folder / "x").read_bytes(), content)

    def test_only_a_report_replaces_a_report(self):
        (self.folder / "link").symlink_to("x")
        commands = [f"report x -f {form} -o x" for form in ("text", "csv", "hgrm", "html")]
        commands += ["report x -o link", "compare a.json x -f json -o x", "replay a.trace -o x"]
        commands += ["trace a.trace -f perfetto -o x", "run --trace x true", "ab --trace x true"]
        self.assert_spared(REPORT, "report", commands)

    def test_only_a_trace_replaces_a_trace(self):
        commands = ["report a.json -f json", "merge a.json", "compare a.json a.json", "replay x"]
        commands = [f"{command} -o x" for command in (*commands, "trace a.trace")]
        self.assert_spared(TRACE, "trace", [*commands, "run -o x true"])
        self.assertIn(
            "x is a gpushim trace", self.words("run", "true", status=2, GPUSHIM_OUTPUT="x")
        )

    def test_a_report_is_known_in_any_spelling(self):
        late = json.dumps(json.loads(REPORT), sort_keys=True, separators=(",", "\n:\t")).encode()
        for content in (late, b"\xef\xbb\xbf\r\n" + REPORT, REPORT[:200]):
            self.assert_spared(content, "report", ["trace a.trace -o x"])

    def test_all_else_is_replaced(self):
        self.save("b.json", {**json.loads(REPORT), "process": {"command": REPORT.decode()[:60]}})
        commands = [f"compare b.json b.json -o c.{form}" for form in ("json", "html")]
        commands += ["trace a.trace -o t.json", "report b.json -o r.html", "report b.json -o r.txt"]
        commands += ["report a.json -o a.json", "merge a.json b.json -o a.json"]
        for command in commands * 2:
            self.gpushim(*command.split())
        self.gpushim("run", "-o", "a.json", "--trace", "a.trace", EXAMPLE)
        self.gpushim("run", "-o", "a.json", "--trace", "a.json", EXAMPLE)


class Advice(Case):
    def test_suggestions(self):
        self.save("a.json", REPORT)
        self.save("a.trace", TRACE)
        for command, advice in {
            "run --pool-limt=1G true": "did you mean --pool-limit?",
            "report -rows calls a.json": "did you mean --rows?",
            "doctor --prob": "has no flag --prob; see",
            "ab --pool=off true": "since it sets GPUSHIM_POOL itself",
            f"run --{'x' * 99} true": "x; see",
            "reprot": "did you mean 'gpushim report'?",
            "help docter": "did you mean 'gpushim doctor'?",
            "./app": "'gpushim run -- ./app'",
            "sh job": "'gpushim run -- sh'",
            "a.json": "'gpushim report a.json'",
            "--pool=off run": "flags come after",
            "xylophone": "not a command; see",
            "report a.trace": "a trace, which 'gpushim trace' reads",
            "compare a.json a.trace": "a trace, which 'gpushim trace' reads",
            "replay a.trace --keep 90": "the % sign is missing",
            "replay a.trace --keep 101%": "not '101%'; see",
        }.items():
            with self.subTest(command):
                self.assertIn(advice, self.words(*command.split(), status=2))

    def test_a_bad_variable_gets_one_warning(self):
        bad = {"GPUSHIM_POOL_LIMT": "1", "GPUSHIM_POOL_LIMIT": "2X"}
        for command in (["doctor"], ["ab", "-n4", EXAMPLE], ["run", EXAMPLE]):
            words = self.words(*command, **bad)
            self.assertEqual(words.count("did you mean GPUSHIM_POOL_LIMIT?"), 1, command)
            self.assertEqual(words.count("GPUSHIM_POOL_LIMIT=2X is not valid"), 1, command)
        self.assertIn("2X", self.words("doctor", GPUSHIM_LOG="off", **bad))
        self.assertNotIn("2X", self.words("ab", "--pool-limit=1G", "false", status=2, **bad))
        self.assertNotIn("warning", self.words("doctor", GPUSHIM_POOL_LIMIT="2G"))

    def test_a_missing_folder_is_told_before_the_run(self):
        def said(*flags, **variables):
            done = self.gpushim("run", *flags, "sh", "-c", "echo ran >&2", **variables)
            return done.stderr.partition("ran\n")[0]

        for path in ("a/b/", "a/r.json", "a/%p.json", "a/%h/"):
            self.assertIn("there is no folder a/, so no report", said("-o", path))
        self.assertIn("there is no folder a/, so no trace", said(GPUSHIM_TRACE="a/t"))
        self.assertIn("Not a directory", said("-o", self.save("file", b"") + "/r.json"))
        for path in ("a/", "a//", ".", "r.json", "%h/", "/dev/stderr", "/dev/null", "/dev/fd/2"):
            self.assertEqual(said("-o", path), "", path)
        self.assertEqual(said("-o", "a/", "--trace", "a/"), "")
        self.assertEqual(os.listdir(self.folder), ["file"])

    def test_a_low_limit_is_named(self):
        for limit, shown in ("512", "512B"), ("0.01%", "0.01%"):
            self.gpushim("run", "--pool-limit", limit, "-o", "r.json", EXAMPLE)
            words = self.words("report", "r.json")
            self.assertRegex(words, f"likely cause is GPUSHIM_POOL_LIMIT={shown},.* gpushim replay")
        low = self.json("report", "r.json")
        for limit, pool in (
            ("1GiB", {}),
            ("512B", {"driver_frees": 0}),
            ("512B", {"forwarded": {"capture": 1002}}),
        ):
            changes = {"settings": {"GPUSHIM_POOL_LIMIT": limit}, "pool": {**low["pool"], **pool}}
            words = self.words("report", self.save("other", {**low, **changes}))
            self.assertIn("of the requests were hits.", words)
            self.assertNotIn("likely cause", words)

    def test_a_cut_trace_reserves_no_less_than_is_live(self):
        for pool, whole, cut in ("on", "12.0 MiB", "at least 12.0 MiB"), ("off", *["0 B: no"] * 2):
            self.gpushim("run", "--pool", pool, "--trace", pool, EXAMPLE)
            self.assertIn(f"peak reserved {whole}", self.words("trace", pool))
            os.truncate(self.folder / pool, 5000)
            self.assertIn(f"peak reserved {cut}", self.words("trace", pool))


if __name__ == "__main__":
    unittest.main()
