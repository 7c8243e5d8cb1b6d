"""What the command's tests share. They run in the build folder."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from typing import Any, Dict, Mapping, Sequence

BUILD = Path.cwd()
GPUSHIM = BUILD / "gpushim"
LIBRARY = (BUILD / ".libs/libgpushim.so").resolve()
EXAMPLE = str(BUILD / "examples/driver_api")
FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
HOSTILE = "=1+1</script><img src=x onerror=document.title='owned'>\x1b[2J\u202e\"\\,<!--"

Json = Dict[str, Any]


def bounds(ns: int) -> tuple[int, int]:
    shift = max(ns.bit_length() - 7, 0)
    low = ns >> shift << shift
    return low, low + (1 << shift) - 1


def call(name: str, samples: Sequence[int]) -> Json:
    return {
        "name": name,
        "count": len(samples),
        "total_ns": sum(samples),
        "min_ns": min(samples),
        "max_ns": max(samples),
        "sum_of_squares": str(sum(ns * ns for ns in samples)),
        "buckets": [[*edges, n] for edges, n in sorted(Counter(map(bounds, samples)).items())],
    }


def report(calls: Mapping[str, Sequence[int]], wall_ns: int = 10**9, **fields: Any) -> Json:
    """A made-up report, with the latencies of each call."""
    process = {"pid": 1, "host": "elsewhere", "command": "./app", "wall_ns": wall_ns}
    process.update(fields.pop("process", {}))
    rows = [call(name, samples) for name, samples in calls.items()]
    head = {"format": "gpushim-report", "version": 1, "complete": True}
    return {**head, "process": process, "calls": rows, **fields}


def times(samples: Sequence[int]) -> Json:
    return {key: value for key, value in call("", samples).items() if key != "name"}


def activity(scale: int = 1, name: str = "add<float>") -> Json:
    """A made-up report from GPUSHIM_KERNELS=on, whose GPU does `scale` times the work."""
    launches = [4000, 4000]
    gpu = {"devices": 1, "busy_ns": 160000 * scale, "span_ns": 200000 * scale}
    runs = [ns * scale for ns in (10000, 20000, 30000)]
    inside = {"name": "cudaLaunchKernel", "count": 2, "total_ns": 8000}
    return report(
        {"cudaLaunchKernel": launches},
        10**7,
        gpu_time={"coverage": "full", **gpu},
        kernels=[
            {"name": name, "launch": times(launches), "gpu": times(runs)},
            {"name": "graphed", "gpu": times([100000 * scale])},
        ],
        copies=[{"name": "host to device", "bytes": scale << 20, "gpu": times([4000 * scale] * 2)}],
        ranges=[{"name": "loop", "time": times([10**6 * scale]), "calls": [inside]}],
    )


def environment(**variables: str) -> dict[str, str]:
    """Over the simulated driver, with nothing from the user's own session."""
    driver = str(BUILD / "tests/sim/.libs")
    return {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": driver, **variables}


class Case(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name).resolve()

    def save(self, name: str, content: Json | bytes) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return name

    def gpushim(
        self, *arguments: str, status: int = 0, program: Path = GPUSHIM, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [str(program), *arguments],
            cwd=self.folder,
            env=environment(**variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def words(self, *arguments: str, status: int = 0, **variables: str) -> str:
        """All that it prints, with single blanks between the words."""
        done = self.gpushim(*arguments, status=status, program=GPUSHIM, **variables)
        return " ".join((done.stdout + done.stderr).split())

    def json(self, *arguments: str, status: int = 0) -> Json:
        return dict(json.loads(self.gpushim(*arguments, "--format=json", status=status).stdout))
