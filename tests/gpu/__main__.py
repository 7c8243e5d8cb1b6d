"""Runs gpushim's checks on this machine's GPU."""

from __future__ import annotations

import argparse
import fnmatch
import os
import subprocess
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import (
    bundle,
    suite_cluster,
    suite_command,
    suite_debugging,
    suite_examples,
    suite_frameworks,
    suite_kernels,
    suite_safety,
    suite_serialize,
    suite_trace,
    suite_versions,
)
from .harness import Check, Failed, Job, Skipped, last_line

# The slowest come first, so that the quick ones fill the gaps.
SUITES = {
    "cluster": suite_cluster.CLUSTER,
    "frameworks": suite_frameworks.RESULTS,
    "launches": suite_frameworks.LAUNCHES,
    "kernels": suite_kernels.KERNELS,
    "examples": suite_examples.EXAMPLES,
    "sanitizer": suite_debugging.SANITIZER,
    "stacks": suite_debugging.STACKS,
    "stress": suite_safety.STRESS,
    "runtime": suite_safety.RUNTIME,
    "versions": suite_versions.VERSIONS,
    "serialize": suite_serialize.SERIALIZE,
    "driver": suite_safety.DRIVER,
    "command": suite_command.COMMAND,
    "trace": suite_trace.TRACE,
    "speed": suite_examples.SPEED,
}
CHECKS = {f"{suite}/{check.name}": check for suite, checks in SUITES.items() for check in checks}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"{', '.join(SUITES)}, or one check; default all")
    add("--list", action="store_true", help="name the checks, and run none")
    add("--output", type=Path, default=Path("gpushim-results"), help="folder for logs and reports")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="checks to run at once")
    add("--timeout", type=float, default=180, help="seconds that one program may take")
    options = parser.parse_args()
    if options.jobs < 1 or options.timeout <= 0:
        parser.error("--jobs and --timeout must be above 0")

    options.checks = {}
    for wanted in options.names or SUITES:
        found = fnmatch.filter(CHECKS, f"{wanted}/*" if wanted in SUITES else wanted)
        if not found:
            parser.error(f"no suite or check is called {wanted!r}; --list names them")
        options.checks.update({name: CHECKS[name] for name in found})
    return options


def require_gpu() -> None:
    probe = subprocess.run(
        [bundle.ROOT / "examples/driver_api"],
        env=bundle.bare(),
        capture_output=True,
        text=True,
        check=False,
    )
    if probe.returncode != 0:
        sys.exit(f"run: no usable GPU: {last_line(probe.stderr)}")


def run_check(check: Check, job: Job) -> tuple[str, str]:
    try:
        return "figure" if check.figure else "passed", check.function(job)
    except Skipped as reason:
        return "skipped", str(reason)
    except Failed as reason:
        return "FAILED", str(reason)
    except Exception as error:  # noqa: BLE001 (a malformed report must not hide the other checks)
        (job.folder / "traceback").write_text(traceback.format_exc())
        return "FAILED", repr(error)


def main() -> int:
    options = parse_arguments()
    checks: dict[str, Check] = options.checks
    if options.list:
        print("\n".join(checks))
        return 0
    require_gpu()
    output = options.output.resolve()
    try:
        output.mkdir(parents=True, exist_ok=True)
        summary = (output / "summary.txt").open("w", buffering=1)
    except OSError as error:
        sys.exit(f"run: cannot write to {output}: {error.strerror}")
    width = max(map(len, checks))

    def show(line: str) -> None:
        for stream in (sys.stdout, summary):
            stream.write(line + "\n")
            stream.flush()

    def run_and_show(name: str) -> str:
        start = time.monotonic()
        verdict, words = run_check(checks[name], Job(output / name, options.timeout))
        show(f"{verdict:7}  {name:{width}} {time.monotonic() - start:4.0f} s  {words}")
        return verdict

    with ThreadPoolExecutor(options.jobs) as threads:
        tally = Counter(threads.map(run_and_show, [n for n in checks if not checks[n].alone]))
    tally.update(run_and_show(name) for name in checks if checks[name].alone)

    show(f"\nLogs and reports are in {output}")
    show(f"{tally['passed']} passed, {tally['FAILED']} failed, {tally['skipped']} skipped")
    return 1 if tally["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main())
