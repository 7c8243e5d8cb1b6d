#!/usr/bin/env python3
"""gpushim.h in every kind of program, and its examples, with and without the shim."""

from __future__ import annotations

import errno
import shutil
import subprocess
import sys
import unittest

from programs import BUILD, LIBRARY, SOURCE, Case

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-O2", f"-I{SOURCE}/include"]
LANGUAGES = {"cc": ["-std=c99"], "c++": ["-xc++", "-std=c++11", "-Wold-style-cast"]}


class Header(Case):
    def check_build(self, compiler: str, *flags: str) -> None:
        source = SOURCE / "tests/debugging/caller.c"
        program = self.folder / "caller"
        subprocess.run([compiler, *STRICT, *flags, source, "-o", program], check=True)
        self.assertEqual(self.bare(program).stdout.split(), ["0", *[str(errno.ENOSYS)] * 5])
        answers = f"1 0 0 0 {errno.ENODATA} {errno.ENOENT}\n"
        self.assertEqual(self.preloaded(program).stdout, answers)
        self.assertEqual(list(self.folder.iterdir()), [program])

    def test_needs_no_link_flag(self) -> None:
        for compiler in filter(shutil.which, LANGUAGES):
            for layout in (["-fPIE", "-pie"], ["-fno-pie", "-no-pie"]):
                for lookup in ([], ["-DGPUSHIM_NO_DLSYM"]):
                    with self.subTest(compiler=compiler, flags=layout + lookup):
                        self.check_build(compiler, *LANGUAGES[compiler], *layout, *lookup)

    def test_a_library_that_is_only_opened_is_not_active(self) -> None:
        script = f"import ctypes; print(ctypes.CDLL({str(LIBRARY)!r}).gpushim_v1_active())"
        self.assertEqual(self.bare(sys.executable, "-c", script).stdout, "0\n")


class Examples(Case):
    def check_example(self, *command: object) -> None:
        self.assertEqual(self.bare(*command).stdout, "done, without gpushim\n")
        said = self.preloaded(*command, GPUSHIM_POOL_DECAY="off").stdout
        self.assertEqual(said, f"109 hits in 110 requests; {4 << 20} bytes released\n")
        for name, complete in (("steady.json", False), ("run.json", True)):
            report = self.report(name)
            calls = {call["name"]: call for call in report["calls"]}
            row = calls["cudaMalloc"]
            self.assertEqual((row["count"], report["complete"]), (100, complete))
            self.assertIn("driver start-up", calls)
            self.assertTrue(row["buckets"][0][0] <= row["min_ns"] <= row["buckets"][0][1])
            self.assertTrue(row["buckets"][-1][0] <= row["max_ns"] <= row["buckets"][-1][1])
            self.assertTrue(100 * row["min_ns"] <= row["total_ns"] <= 100 * row["max_ns"])
            self.assertIn("without the calls of the first", self.words("report", name))

    def test_in_c(self) -> None:
        self.check_example(BUILD / "examples/warm_up")

    def test_in_python(self) -> None:
        self.check_example(sys.executable, SOURCE / "examples/warm_up.py")


if __name__ == "__main__":
    unittest.main()
