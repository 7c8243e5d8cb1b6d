"""What a case has to work with: an empty folder, and ways to run a program in it."""

from __future__ import annotations

import difflib
import json
import os
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable, Sequence

SOURCES = Path(__file__).resolve().parent
PATIENCE_SECONDS = 60
ROUNDS = 10  # of work in `life` and in `lookups use`
REPORT = "report.json"


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def expect(value: object, wanted: object, what: str) -> None:
    if value != wanted:
        raise Failed(f"{what}: {value!r}, not {wanted!r}")


def expect_text(text: str, wanted: str, what: str) -> None:
    lines = difflib.unified_diff(wanted.splitlines(), text.splitlines(), n=0, lineterm="")
    if text != wanted:
        raise Failed("\n".join([f"{what} differs:", *list(lines)[2:22]]))


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise Failed(f"still waiting for {what} after {PATIENCE_SECONDS} s")
        time.sleep(0.005)


@dataclass(frozen=True)
class Guest:
    programs: Path
    library: Path
    simulator: Path | None
    folder: Path
    version: str = "."  # of the simulated driver

    def need_simulator(self, why: str) -> None:
        if not self.simulator:
            raise Skipped(why)

    def on_driver(self, version: str) -> Guest:
        if version == "current":
            return self
        self.need_simulator("needs the simulated driver")
        return replace(self, version=version)

    def start(
        self, command: Sequence[object], preload: Sequence[Path], stderr: int, **settings: str
    ) -> subprocess.Popen[str]:
        """Starts one of the test programs, or else a program of the system."""
        variables = {k: v for k, v in os.environ.items() if not k.startswith("GPUSHIM_")}
        variables.update(GPUSHIM_OUTPUT=REPORT, GPUSHIM_SUMMARY="off")
        variables.update(settings, LD_PRELOAD=" ".join(map(str, preload)))
        if self.simulator:
            variables["LD_LIBRARY_PATH"] = str(self.simulator / self.version / ".libs")
        own = self.programs / str(command[0])
        return subprocess.Popen(
            [str(word) for word in (own if own.is_file() else command[0], *command[1:])],
            cwd=self.folder,
            env=variables,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )

    def run(self, command: Sequence[object], preload: Sequence[Path], **settings: str) -> Run:
        return finish(self.start(command, preload, subprocess.PIPE, **settings))

    def compare(self, *command: object, status: int = 0, **settings: str) -> Run:
        """Runs the command bare and preloaded. Both must end and print alike."""
        bare = self.run(command, [], **settings)
        expect(bare.status, status, f"the bare run said {bare.said()} and its status is")
        preloaded = self.run(command, [self.library], **settings)
        expect(preloaded.status, status, f"the run said {preloaded.said()} and its status is")
        expect_text(preloaded.stdout, bare.stdout, "stdout")
        expect_text(preloaded.stderr, bare.stderr, "stderr")
        return preloaded

    def files(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir())

    def report(self, name: str = REPORT) -> Any:
        return json.loads((self.folder / name).read_text())

    def count(self, row: str, name: str = REPORT) -> int:
        if not (self.folder / name).exists():
            return 0
        return sum(call["count"] for call in self.report(name)["calls"] if call["name"] == row)

    def expect_whole_report(self, run: Run, allocations: int = ROUNDS) -> None:
        expect(self.report()["complete"], True, "complete")
        expect(self.report()["process"]["pid"], run.pid, "the report's pid")
        expect(self.count("cudaMalloc"), allocations, "cudaMalloc calls")


@dataclass(frozen=True)
class Run:
    pid: int
    status: int
    stdout: str
    stderr: str

    def said(self) -> str:
        return repr((self.stdout + self.stderr)[-400:])


def finish(process: subprocess.Popen[str]) -> Run:
    try:
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        raise Failed(f"{process.args!r} still runs after {PATIENCE_SECONDS} s") from None
    return Run(process.pid, process.returncode, stdout, stderr or "")


CASES: dict[str, Callable[[Guest], None]] = {}


def case(*variants: str) -> Callable[[Callable[..., None]], None]:
    """Registers a function as one case, or as one for each variant, which it gets as words."""

    def register(function: Callable[..., None]) -> None:
        def bind(words: list[str]) -> Callable[[Guest], None]:
            return lambda guest: function(guest, *words)

        for variant in variants or [""]:
            CASES[f"{function.__name__} {variant}".strip()] = bind(variant.split())

    return register
