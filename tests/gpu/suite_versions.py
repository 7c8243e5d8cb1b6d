"""One library under each of NVIDIA's runtimes: the same result, exact counts and exact hits."""

from __future__ import annotations

from functools import partial

from .harness import Check, Job, expect, program
from .suite_examples import expect_counts

RUNTIMES = {"11.8": "libcudart.so.11.0", "12.9": "libcudart.so.12", "13.0": "libcudart.so.13"}
STEPS = 100
CALLS = {
    "cudaMalloc": STEPS + 2,
    "cudaFree": STEPS + 2,
    "cudaMallocAsync": STEPS,
    "cudaFreeAsync": STEPS,
    "cudaLaunchKernel": 4 * STEPS,
    "cudaMemcpy": 2,
    "cudaMemset": 1,
    "cudaStreamSynchronize": 1,
    "cudaDeviceSynchronize": 1,
}
HITS = 2 * (STEPS - 1)  # all but the first step of each loop


def on_runtime(version: str, launcher: str, job: Job) -> str:
    files = program(f"runtimes/{RUNTIMES[version]}") + program("tests/gpu/any_runtime.fatbin")
    run = job.both(program("tests/gpu/any_runtime", *files, launcher), GPUSHIM_POOL_DECAY="off")
    expect(run.last_line() == f"runtime {version}: 0 wrong", run.last_line())
    expect_counts(run, CALLS, "the")
    expect(run.pool["hits"] == HITS, f"{run.pool['hits']} hits, not {HITS}")
    return f"{sum(CALLS.values())} calls counted exactly, {HITS} hits"


VERSIONS = [
    Check(f"{version}{suffix}", partial(on_runtime, version, launcher))
    for version in RUNTIMES
    for suffix, launcher in (("", "runtime"), ("-driver-launch", "driver"))
]
