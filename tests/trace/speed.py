"""Times the conversion and the replay of a long trace, and of one a tenth as long.

Run it in the build folder (make bench-trace). The traces are of the random mix on the simulated
driver, so it needs no GPU. Memory is the most that any one process had resident.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from traces import COMMAND, WORKLOAD, environment

JOBS = [["trace", "--format", form] for form in ("perfetto", "rmm", "html")] + [["replay"]]
TARGET_SECONDS = 30


def measure(command: list[str]) -> tuple[float, float, float]:
    """Through GNU time, since a process that Python forks starts out as large as Python."""
    start = time.monotonic()
    done = subprocess.run(
        ["time", "-f", "%U %S %M", *command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
    )
    user, system, resident = map(float, done.stderr.split()[-3:])
    return time.monotonic() - start, user + system, resident / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000, help="allocations and frees")
    events = parser.parse_args().events
    if not shutil.which("time"):
        sys.exit("bench-trace: GNU time is not installed")
    slowest = 0.0
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "mix.trace"
        for count in (events // 10, events):
            subprocess.run(
                [WORKLOAD, "mix", str(count // 2)], env=environment(trace=trace), check=True
            )
            print(f"{count:,} calls in {trace.stat().st_size / 1e6:.0f} MB, on", end=" ")
            print(f"{len(os.sched_getaffinity(0))} cores")
            for job in JOBS:
                wall, cpu, resident = measure([COMMAND, *job, str(trace)])
                slowest = max(slowest, wall)
                name = " ".join(job)
                print(
                    f"  {name:24} {wall:5.1f} s  {cpu:5.1f} s of CPU  {resident:5.1f} MiB",
                    flush=True,
                )
    if events == parser.get_default("events") and slowest >= TARGET_SECONDS:
        sys.exit(f"bench-trace: the target is {TARGET_SECONDS} s")


if __name__ == "__main__":
    main()
