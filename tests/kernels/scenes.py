"""Runs a scene of subject.c with the library preloaded, from the build folder."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

BUILD = Path.cwd()
SUBJECT = str(BUILD / "tests/kernels/subject")
FAKE_CUPTI = BUILD / "tests/kernels/.libs"
SIMULATOR = BUILD / "tests/sim/.libs"
SMALL, LARGE = "void noop<int>(int*)", "noop_large"
EXIT_SKIPPED = 77


class SceneTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.output = self.folder / "run.json"

    def environment(self, **variables: str) -> dict[str, str]:
        return {
            **{k: v for k, v in os.environ.items() if not k.startswith(("GPUSHIM_", "NVTX_"))},
            "LC_ALL": "C",
            "LD_PRELOAD": str(BUILD / ".libs/libgpushim.so"),
            "LD_LIBRARY_PATH": f"{SIMULATOR}:{FAKE_CUPTI}",
            "GPUSHIM_KERNELS": "on",
            "GPUSHIM_OUTPUT": str(self.output),
            **variables,
        }

    def play(self, scene: str, **variables: str) -> Any:
        """Returns the report, if there is one, and keeps what was printed."""
        environment = self.environment(**variables)
        run = subprocess.run([SUBJECT, scene], env=environment, capture_output=True, check=False)
        self.stdout, self.stderr = run.stdout.decode("ascii"), run.stderr.decode("ascii")
        if run.returncode == EXIT_SKIPPED:
            self.skipTest(self.stderr)
        self.assertEqual(run.returncode, 0, self.stderr)
        return json.loads(self.output.read_text()) if self.output.exists() else None


def by_name(rows: list[Any]) -> dict[str, Any]:
    return {row["name"]: row for row in rows}


def counts(rows: list[Any], key: str) -> dict[str, int]:
    """Of the rows that have this histogram."""
    return {row["name"]: row[key]["count"] for row in rows if key in row}
