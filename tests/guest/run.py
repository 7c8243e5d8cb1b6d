"""Checks that the library is a good guest: programs behave the same with it as without.

PROGRAMS is the folder that holds `life` and `lookups`. With SIMULATOR, the build's tests/sim
folder, the cases run on the simulated driver; without, on the machine's own. CASES, a regular
expression in the environment, picks cases by name, and JOBS is how many run at once.
"""

from __future__ import annotations

import argparse
import importlib
import os
import re
import resource
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from guest import CASES, SOURCES, Failed, Guest, Skipped


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def run_case(arguments: argparse.Namespace, name: str) -> tuple[str, str]:
    with tempfile.TemporaryDirectory(prefix="guest.") as folder:
        try:
            CASES[name](
                Guest(arguments.programs, arguments.library, arguments.simulator, Path(folder))
            )
        except Skipped as why:
            return "skipped", f"{name}: {why}"
        except (Failed, OSError, ValueError) as why:
            return "FAILED", f"{name}\n{why}".replace("\n", "\n        ")
    return "passed", name


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", metavar="PROGRAMS", type=existing)
    parser.add_argument("library", metavar="LIBRARY", type=existing)
    parser.add_argument("simulator", metavar="SIMULATOR", type=existing, nargs="?")
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for module in sorted(SOURCES.glob("test_*.py")):
        importlib.import_module(module.stem)

    names = [name for name in CASES if re.search(os.environ.get("CASES", ""), name)]
    counts = dict.fromkeys(["passed", "FAILED", "skipped"], 0)
    with ThreadPoolExecutor(int(os.environ.get("JOBS", "4"))) as pool:
        for verdict, details in pool.map(partial(run_case, arguments), names):
            print(f"{verdict:7} {details}", flush=True)
            counts[verdict] += 1
    print(", ".join(f"{count} {verdict.lower()}" for verdict, count in counts.items()))
    return 0 if counts["passed"] and not counts["FAILED"] else 1


if __name__ == "__main__":
    sys.exit(main())
