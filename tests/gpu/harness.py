"""What a check is, and what it runs programs with.

A check is a function of a Job. It returns a few words on what it saw, or raises Failed or Skipped.
Checks run side by side, except those marked `alone`: they time something or fill the card.
"""

from __future__ import annotations

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from . import bundle

EXIT_SKIPPED = 77


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


@dataclass
class Check:
    name: str
    function: Callable[[Job], str]
    alone: bool = False
    figure: bool = False  # what it returns is a measurement, and is not counted as a pass


@dataclass
class Run:
    stdout: str
    stderr: str
    report: bundle.Json  # empty for a bare run

    @property
    def counts(self) -> dict[str, int]:
        return bundle.counts(self.report)

    @property
    def pool(self) -> bundle.Json:
        return dict(self.report["pool"])

    def last_line(self) -> str:
        return last_line(self.stdout)


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Failed(complaint)


def program(path: str, *arguments: str) -> list[str]:
    """The command for one of the bundle's programs."""
    if not (bundle.ROOT / path).exists():
        raise Skipped(f"the bundle was built without {path}")
    return [str(bundle.ROOT / path), *arguments]


def save_stacks(pid: int, path: Path) -> None:
    """Notes where a process hangs, if there is a debugger to ask."""
    debugger = shutil.which("gdb") or shutil.which("cuda-gdb")
    if not debugger:
        return
    command = [debugger, "--batch", "--pid", str(pid), "-ex", "thread apply all backtrace"]
    with path.open("w") as log, contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run(command, stdout=log, stderr=log, timeout=15, check=False)


class Job:
    """Runs the programs of one check, and keeps their logs and reports in one folder."""

    def __init__(self, folder: Path, timeout: float) -> None:
        self.folder = folder
        self.timeout = timeout
        self.runs = 0
        folder.mkdir(parents=True, exist_ok=True)

    def bare(self, command: Sequence[str], status: int = 0, /, **variables: str) -> Run:
        return self._run("bare", command, bundle.bare(**variables), status)[0]

    def preloaded(self, command: Sequence[str], status: int = 0, /, **variables: str) -> Run:
        pattern = str(self.folder / "report-%p.json")
        environment = bundle.preloaded(GPUSHIM_OUTPUT=pattern, **variables)
        run, pid = self._run("preloaded", command, environment, status)
        report = self.folder / f"report-{pid}.json"
        expect(report.exists(), "the shim wrote no report")
        run.report = json.loads(report.read_text())
        expect(run.report["complete"], "the report is marked incomplete")
        return run

    def both(self, command: Sequence[str], **variables: str) -> Run:
        """Runs bare, then preloaded, and returns the second run if it printed the same."""
        return self.like(self.bare(command, **variables), command, **variables)

    def like(self, reference: Run, command: Sequence[str], **variables: str) -> Run:
        """Runs preloaded, and returns the run if it printed the same as `reference`."""
        run = self.preloaded(command, **variables)
        expect(reference.stdout, "the program printed no result")
        for wanted, got in zip(reference.stdout.split("\n"), run.stdout.split("\n")):
            expect(wanted == got, f"bare printed {wanted!r}, preloaded {got!r}")
        return run

    def _run(
        self, label: str, command: Sequence[str], environment: dict[str, str], status: int
    ) -> tuple[Run, int]:
        self.runs += 1
        out, err = (self.folder / f"{self.runs}-{label}.{end}" for end in ("out", "err"))
        added = [f"{k}={v}" for k, v in environment.items() if os.environ.get(k) != v]
        with (self.folder / "commands").open("a") as commands:
            print(f"{self.runs}: {shlex.join([*added, *command])}", file=commands)

        with out.open("w") as stdout, err.open("w") as stderr:
            process = subprocess.Popen(
                command,
                env=environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        try:
            code = process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            save_stacks(process.pid, self.folder / f"{self.runs}-{label}.stacks")
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise Failed(f"{label} run still going after {self.timeout:g} s") from None

        run = Run(out.read_text(errors="replace"), err.read_text(errors="replace"), {})
        if code == EXIT_SKIPPED:
            raise Skipped(run.last_line())
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
        words = run.stderr.partition("\n")[0] or run.last_line()
        expect(code == status, f"{label} run {self.runs} {ending}: {words}".rstrip(": "))
        return run, process.pid
