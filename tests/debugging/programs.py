"""Runs programs over the simulated driver, with and without the shim, from the build folder."""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))

import json
import subprocess

import support
from support import BUILD, LIBRARY, Json

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = BUILD / "tests/debugging"


class Case(support.Case):
    def bare(self, *command: object, **variables: str) -> subprocess.CompletedProcess[str]:
        program, *arguments = map(str, command)
        return self.gpushim(*arguments, status=0, program=Path(program), **variables)

    def preloaded(self, *command: object, **variables: str) -> subprocess.CompletedProcess[str]:
        usual = {"LD_PRELOAD": str(LIBRARY), "GPUSHIM_SUMMARY": "off", "GPUSHIM_OUTPUT": "run.json"}
        return self.bare(*command, **{**usual, **variables})

    def report(self, name: str = "run.json") -> Json:
        return dict(json.loads((self.folder / name).read_text()))
