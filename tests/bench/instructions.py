"""Counts instructions for a free and an allocation, from 1,000 to 1,000,000 live blocks.

Run it in the build folder (make bench-instructions). It needs valgrind and no GPU: callgrind runs
tests/bench/scale over the simulated driver, and only instructions inside libgpushim.so count.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PAIRS = 20_000
MEASURED = "measured_pairs"


def library_instructions(profile: Path) -> int:
    """Adds up the library's own cost lines. The line after a `calls=` is the callee's cost."""
    total, inside, after_call = 0, False, False
    for line in profile.read_text(errors="replace").splitlines():
        if line.startswith("ob="):
            inside = "libgpushim.so" in line
        elif line[:1].isdigit() and inside and not after_call:
            total += int(line.split()[1])
        after_call = line.startswith("calls=")
    return total


def count(family: str, most: int, folder: Path) -> dict[int, float]:
    command = [
        "valgrind",
        "--tool=callgrind",
        "--quiet",
        f"--toggle-collect={MEASURED}",
        f"--dump-after={MEASURED}",
        "--compress-strings=no",
        "--compress-pos=no",
        f"--callgrind-out-file={folder / family}",
        *("tests/bench/scale", family, str(most), str(PAIRS)),
    ]
    environment = {
        "GPUSHIM_SUMMARY": "off",
        **os.environ,
        "LD_PRELOAD": str(Path(".libs/libgpushim.so").resolve()),
        "LD_LIBRARY_PATH": str(Path("tests/sim/.libs").resolve()),
    }
    output = subprocess.check_output(command, env=environment, text=True)
    return {
        int(live): library_instructions(folder / f"{family}.{dump}") / PAIRS
        for dump, live in enumerate(re.findall(r'"live": (\d+)', output), 1)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--family", choices=["async", "malloc"], help="default both")
    parser.add_argument("--most", type=int, default=1_000_000, help="most live blocks")
    parser.add_argument("--keep", type=Path, help="keep the profiles in this folder")
    options = parser.parse_args()
    if not shutil.which("valgrind"):
        sys.exit("instructions: valgrind is not installed")

    print(f"{'family':6}  {'live blocks':>11}  instructions for a free and an allocation")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for family in [options.family] if options.family else ["async", "malloc"]:
            try:
                counted = count(family, options.most, folder)
            except subprocess.CalledProcessError as error:
                sys.exit(f"instructions: tests/bench/scale ended with status {error.returncode}")
            for live, instructions in counted.items():
                print(f"{family:6}  {live:11,}  {instructions:.0f}", flush=True)


if __name__ == "__main__":
    main()
