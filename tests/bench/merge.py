"""Times `gpushim merge` on many copies of a report, and notes its peak memory."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

REPEATS = 3


def write_ranks(folder: Path, sample: str, first: int, end: int) -> None:
    for rank in range(first, end):
        text = sample.replace('"rank": null', f'"rank": {rank}', 1)
        (folder / f"rank-{rank}.json").write_text(text)


def merge(gpushim: Path, folder: Path, result: Path) -> tuple[float, float, int]:
    """Wall and CPU seconds, and KiB. GNU time measures, as a child of Python starts out large."""
    command = ["time", "--format=%U %S %M", str(gpushim), "merge", str(folder), "-o", str(result)]
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    wall = time.monotonic() - start
    user, system, peak = done.stderr.split()
    return wall, float(user) + float(system), int(peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpushim", type=Path, help="the command to time")
    parser.add_argument("report", type=Path, help="the report to copy")
    parser.add_argument("--counts", type=int, nargs="+", default=[1000, 10000])
    options = parser.parse_args()
    sample = options.report.read_text()
    calls = json.loads(sample)["calls"]
    buckets = sum(len(call["buckets"]) for call in calls)
    print(f"each report: {len(sample):,} bytes, {len(calls)} calls, {buckets:,} buckets")

    with tempfile.TemporaryDirectory() as scratch:
        folder, result = Path(scratch, "ranks"), Path(scratch, "sum.json")
        folder.mkdir()
        written = 0
        for count in sorted(options.counts):
            write_ranks(folder, sample, written, count)
            written = count
            runs = [merge(options.gpushim.resolve(), folder, result) for _ in range(REPEATS)]
            if json.loads(result.read_text())["calls"][0]["count"] != count * calls[0]["count"]:
                raise SystemExit("the merged count is wrong")
            wall, cpu, peak = (statistics.median(figures) for figures in zip(*runs))
            print(f"{count:7,} reports: {wall:.2f} s ({cpu:.2f} s of CPU), {peak / 1024:.1f} MiB")


if __name__ == "__main__":
    main()
