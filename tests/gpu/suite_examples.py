"""The examples give the same result under the shim, and its counts are exactly their calls."""

from __future__ import annotations

import re
from collections import Counter
from functools import partial
from statistics import median

from bench.server import Server

from . import bundle
from .harness import Check, Failed, Job, Run, expect, program

SPEED_REPEATS = 3

VECTOR_ADD = {
    "cudaMalloc": 2,
    "cudaFree": 2,
    "cudaMemcpy": 2,
    "cudaMemset": 1,
    "cudaLaunchKernel": 1000,
    "cudaDeviceSynchronize": 1,
}
DRIVER_API = {"cudaMalloc": 1002, "cudaFree": 1002, "cudaMemcpy": 3, "cudaLaunchKernel": 1000}


def column_calls(allocate: str, free: str) -> dict[str, int]:
    threads, items = 4, 4 * 102
    calls = {
        "cudaMalloc": threads,
        "cudaFree": threads,
        "cudaMemcpyAsync": 2 * threads,
        "cudaLaunchKernel": 2 * items,
        "cudaStreamSynchronize": items,
    }
    for name in (allocate, free):
        calls[name] = calls.get(name, 0) + 2 * items
    return calls


def expect_counts(run: Run, wanted: dict[str, int], build: str) -> None:
    wrong = [
        f"{name} {run.counts.get(name, 0)}, not {wanted.get(name, 0)}"
        for name in sorted({*wanted, *run.counts})
        if run.counts.get(name) != wanted.get(name)
    ]
    expect(not wrong, f"{build} build counted {'; '.join(wrong)}")


def hit_rate(run: Run) -> float:
    return float(run.pool["hits"] / run.pool["requests"])


def describe(run: Run) -> str:
    return f"{sum(run.counts.values())} calls counted exactly, {hit_rate(run):.1%} hits"


def check_builds(job: Job, name: str, arguments: list[str], calls: dict[str, int]) -> Run:
    """Compares the default, shared runtime and per-thread stream builds with the bare run."""
    reference = job.bare(program(f"examples/{name}", *arguments))
    for suffix in ("-shared", "-per-thread", ""):
        command = program(f"examples/{name}{suffix}", *arguments)
        run = job.like(reference, command)
        expect_counts(run, calls, suffix[1:] or "default")
    return run


def known_calls(name: str, arguments: list[str], calls: dict[str, int], job: Job) -> str:
    return describe(check_builds(job, name, arguments, calls))


def thrust_sort(job: Job) -> str:
    """Thrust's calls change with its version, so they are counted above the runtime first."""
    witnessed = job.bare(
        program("examples/thrust_sort-shared"),
        LD_PRELOAD=str(bundle.ROOT / "tests/gpu/witness.so"),
    )
    calls: Counter[str] = Counter()
    for name, count in re.findall(r"^witness: (\w+) (\d+)$", witnessed.stderr, re.MULTILINE):
        calls[name] += int(count)
    run = check_builds(job, "thrust_sort", [], +calls)
    expect(hit_rate(run) > 0.95, f"only {hit_rate(run):.1%} hits")
    return describe(run)


def driver_api(job: Job) -> str:
    run = job.both(program("examples/driver_api"))
    expect_counts(run, DRIVER_API, "the")
    return describe(run)


def serialized(job: Job) -> str:
    run = job.both(program("examples/columns", "async"), GPUSHIM_SERIALIZE="submit")
    waits = sum(c["count"] for c in run.report["calls"] if c["name"] == "launch lock wait")
    expect_counts(run, column_calls("cudaMallocAsync", "cudaFreeAsync"), "the")
    expect(waits > 0, "no wait for the launch lock was recorded")
    return f"{waits} waits for the launch lock recorded"


def loop_time(run: Run) -> float:
    found = re.search(r"^loop time: ([\d.]+) ms$", run.stderr, re.MULTILINE)
    if not found:
        raise Failed("the example printed no loop time")
    return float(found[1])


def compare(pairs: list[tuple[float, float]], unit: str) -> str:
    bare, preloaded = (median(times) for times in zip(*pairs))
    return f"{bare:.1f} {unit} bare, {preloaded:.1f} {unit} preloaded: {bare / preloaded:.2f}x"


def example_speed(name: str, job: Job) -> str:
    command = program(f"examples/{name}")
    runs = [(job.bare(command), job.preloaded(command)) for _ in range(SPEED_REPEATS)]
    return compare([(loop_time(bare), loop_time(shim)) for bare, shim in runs], "ms")


def pair_speed(job: Job) -> str:
    """An allocation and a free, against the driver's pool when that keeps all its memory."""
    command = program("tests/bench/allocators")
    quiet = bundle.preloaded(GPUSHIM_LOG="off")
    with Server(command, bundle.bare()) as bare, Server(command, quiet) as shim:
        pairs = [
            (bare.ask("time pair async-keep 50")["ns"], shim.ask("time pair async 50")["ns"])
            for _ in range(SPEED_REPEATS)
        ]
    return compare(pairs, "ns")


def columns(mode: str, allocate: str, free: str) -> Check:
    calls = column_calls(allocate, free)
    return Check(f"columns-{mode}", partial(known_calls, "columns", [mode], calls))


EXAMPLES = [
    Check("thrust-sort", thrust_sort),
    Check("vector-add", partial(known_calls, "vector_add", [], VECTOR_ADD)),
    columns("malloc", "cudaMalloc", "cudaFree"),
    columns("async", "cudaMallocAsync", "cudaFreeAsync"),
    columns("pool", "cudaMallocFromPoolAsync", "cudaFreeAsync"),
    Check("serialized", serialized),
    Check("driver-api", driver_api),
]
SPEED = [
    Check("thrust-sort", partial(example_speed, "thrust_sort"), alone=True, figure=True),
    Check("columns-malloc", partial(example_speed, "columns"), alone=True, figure=True),
    Check("async-pair", pair_speed, alone=True, figure=True),
]
