"""Programs that others wrote: the same results as bare, and the shim saw their calls."""

from __future__ import annotations

import importlib.util
import sys
from functools import partial

from .harness import Check, Job, Run, Skipped, expect, program

LAUNCH_CALLS = ("cudaLaunchKernel", "cudaLaunchKernelEx", "cudaLaunchCooperativeKernel")

# Many of these run at once, so none may take all the cores or most of the card.
NEIGHBOURLY = {"OMP_NUM_THREADS": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}


def app(framework: str, *arguments: str) -> list[str]:
    if not importlib.util.find_spec(framework):
        raise Skipped(f"{framework} is not installed")
    return [sys.executable, *program(f"tests/gpu/apps/{framework}_app.py", *arguments)]


def launches(run: Run) -> int:
    return sum(run.counts.get(name, 0) for name in LAUNCH_CALLS)


def same_result(
    name: str, command: str, seen: str = "", pooled: bool = False, **variables: str
) -> Check:
    """`seen` is a call that the report must show. `pooled` asks that most requests be hits."""

    def function(job: Job) -> str:
        run = job.both(app(*command.split()), **NEIGHBOURLY, **variables)
        hits, requests = run.pool["hits"], run.pool["requests"]
        expect(launches(run) > 0, "the shim saw no launch")
        expect(not seen or seen in run.counts, f"the shim saw no {seen}")
        expect(not pooled or hits > requests / 2, f"only {hits} hits in {requests} requests")
        return f"{launches(run)} launches, {hits} hits in {requests} requests"

    return Check(name, function)


def against_profiler(library: str, job: Job) -> str:
    run = job.preloaded(app("torch", "profile", library), **NEIGHBOURLY)
    kernels = int(run.last_line())
    expect(kernels > 0, "the profiler saw no kernel")
    expect(launches(run) == kernels, f"{launches(run)} launches counted, {kernels} kernels seen")
    return f"{kernels} launches counted, {kernels} kernels seen"


RESULTS = [
    same_result("torch", "torch train", "cudaMalloc"),
    same_result(
        "torch-uncached", "torch train", "cudaFree", True, PYTORCH_NO_CUDA_MEMORY_CACHING="1"
    ),
    same_result(
        "torch-async",
        "torch train",
        "cudaFreeAsync",
        True,
        PYTORCH_CUDA_ALLOC_CONF="backend:cudaMallocAsync",
    ),
    same_result("torch-graphs", "torch graphs", "cudaGraphLaunch"),
    same_result(
        "torch-async-graphs",
        "torch graphs",
        "cudaGraphLaunch",
        PYTORCH_CUDA_ALLOC_CONF="backend:cudaMallocAsync",
    ),
    same_result("torch-loader", "torch loader", "cudaHostAlloc"),
    same_result("torch-nccl", "torch nccl", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1"),
    same_result("cupy", "cupy", "cudaFree", True),
    same_result("jax", "jax"),
    same_result(
        "jax-async", "jax", "cudaFreeAsync", True, XLA_PYTHON_CLIENT_ALLOCATOR="cuda_async"
    ),
    same_result("triton", "triton", "cudaLaunchKernelEx"),
]
LAUNCHES = [Check(name, partial(against_profiler, name)) for name in ("cublas", "cufft", "cudnn")]
