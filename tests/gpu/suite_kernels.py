"""GPUSHIM_KERNELS, on work whose amount is known beforehand."""

from __future__ import annotations

from functools import partial

from .bundle import Json
from .harness import Check, Job, Run, expect, program
from .suite_frameworks import NEIGHBOURLY, app, launches

ON = {"GPUSHIM_KERNELS": "on"}
CUPTI_FILES = ("libcupti.so.13", "libcupti.so.12", "libcupti.so.11.8")


def timed(job: Job, name: str, **variables: str) -> Run:
    return job.preloaded(program("tests/gpu/timed", name), **ON, **variables)


def row(run: Run, section: str, name: str) -> Json:
    found: list[Json] = [entry for entry in run.report[section] if name in entry["name"]]
    expect(len(found) == 1, f"{len(found)} rows of {section} are called {name}")
    return found[0]


def expect_kernel(run: Run, name: str, launched: int, ran: int) -> None:
    counts = [
        row(run, "kernels", name).get(key, {"count": 0})["count"] for key in ("launch", "gpu")
    ]
    expect(counts == [launched, ran], f"{name}: {counts[0]} launches and {counts[1]} runs")


def expect_gpu_time(run: Run, **wanted: object) -> None:
    for key, value in wanted.items():
        got = run.report["gpu_time"][key]
        expect(got == value, f"{key} is {got}, not {value}")


def expect_inside(run: Run, name: str, count: int) -> None:
    calls = {call["name"]: call["count"] for call in row(run, "ranges", name)["calls"]}
    expect(calls.get("cudaLaunchKernel") == count, f"the range {name} holds {calls}")


def vector_add(job: Job) -> str:
    command = program("examples/vector_add")
    plain = job.preloaded(command)
    run = job.like(plain, command, **ON)
    expect(run.counts == plain.counts, f"the setting changed the calls to {run.counts}")
    expect_kernel(run, "vector_add(float const*", 1000, 1000)
    expect_gpu_time(run, coverage="full", lost_records=0, bound_by="launches")
    kernel = row(run, "kernels", "vector_add")
    startup = sum(call["total_ns"] for call in run.report["calls"] if call["kind"] == "startup")
    return (
        f"start-up {startup / 1e6:.0f} ms, launches {kernel['launch']['total_ns'] / 1e6:.2f} ms "
        f"(median {kernel['launch']['p50_ns']} ns; "
        f"{row(plain, 'calls', 'cudaLaunchKernel')['p50_ns']} ns with the setting off), "
        f"kernels {kernel['gpu']['total_ns'] / 1e6:.2f} ms"
    )


def durations(job: Job) -> str:
    """A kernel lasts as long as it spins, plus the time that it takes to start and to end.

    So it is held against the period of back-to-back kernels, by events in a run without the
    library, and must be no shorter than its spin.
    """
    bare = job.bare(program("tests/gpu/timed", "durations"))
    periods = {int(us): int(ns) for us, ns in map(str.split, bare.stdout.splitlines())}
    run = timed(job, "durations")
    expect_gpu_time(run, lost_records=0, bound_by="kernels")
    words = []
    for spin_us, period in periods.items():
        mean = row(run, "kernels", f"spin<{spin_us}>")["gpu"]["mean_ns"]
        words.append(f"{spin_us} us: {mean} ns, {mean / period - 1:+.1%} of {period}")
        expect(mean >= 1000 * spin_us * 0.99, f"shorter than its spin: {words[-1]}")
        expect(spin_us == 0 or abs(mean / period - 1) <= 0.05, words[-1])
    return "; ".join(words)


def graphs(job: Job) -> str:
    run = timed(job, "graphs")
    expect_kernel(run, "spin<100>", 0, 60)
    expect(row(run, "copies", "memset")["bytes"] == 20 * 4096, "the graph's memsets are wrong")
    return "60 kernels and 20 memsets from 20 graph launches"


def overlap(job: Job) -> str:
    run = timed(job, "overlap")
    total, busy = row(run, "kernels", "spin")["gpu"]["total_ns"], run.report["gpu_time"]["busy_ns"]
    expect(total / 4 <= busy <= total / 3, f"busy for {busy} ns with {total} ns of kernels")
    expect_gpu_time(run, bound_by="kernels")
    return f"busy for {busy / 1e6:.1f} ms with {total / 1e6:.1f} ms of kernels on four streams"


def copies(fill: str, job: Job) -> str:
    run = timed(job, "copies", GPUSHIM_FILL=fill)
    got = {copy["name"]: (copy["gpu"]["count"], copy["bytes"]) for copy in run.report["copies"]}
    counts = {"host to device": 40, "device to device": 3, "device to host": 2, "memset": 1}
    expect(got == {name: (n, n << 26) for name, n in counts.items()}, f"the copies are {got}")
    expect_gpu_time(run, bound_by="copies")
    return "counts and bytes are exact"


def allocations(job: Job) -> str:
    expect_gpu_time(timed(job, "allocations", GPUSHIM_POOL="off"), bound_by="allocation")
    return "bound by allocation with the pool off"


def ranges(job: Job) -> str:
    run = timed(job, "ranges")
    expect_inside(run, "warm-up", 5)
    expect_inside(run, "measured", 100)
    return "5 launches in the warm-up, 100 in the loop"


def nothing_lost(name: str, count: int, job: Job) -> str:
    run = timed(job, name, GPUSHIM_INTERVAL="5ms")
    expect_kernel(run, "spin", count, count)
    expect_gpu_time(run, coverage="full", lost_records=0)
    return f"{count} launches, {count} runs"


def unfinished(job: Job) -> str:
    run = timed(job, "unfinished")
    expect_kernel(run, "spin<10>", 10, 10)
    expect_kernel(run, "spin<500000>", 1, 0)
    expect_gpu_time(run, lost_records=1)
    return "the exit did not wait, and the running kernel counts as lost"


def no_cupti(job: Job) -> str:
    """The loader stops at the first file of a name, even if it cannot load it."""
    for name in CUPTI_FILES:
        (job.folder / name).write_bytes(b"")
    folder = str(job.folder)
    command = ["sh", "-c", 'LD_LIBRARY_PATH=$CUDA_HOME:$LD_LIBRARY_PATH exec "$@"', "sh"]
    run = job.preloaded([*command, *program("tests/gpu/timed", "ranges")], **ON, CUDA_HOME=folder)
    expect_gpu_time(run, coverage="no_cupti", bound_by="unknown")
    expect_kernel(run, "spin<10>", 105, 0)
    expect_inside(run, "measured", 100)
    expect("no libcupti" in run.stderr, "there was no warning")
    return "warned, and kept the host's rows"


def torch_ranges(*arguments: str) -> list[str]:
    python, _ = app("torch")
    return [python, *program("tests/gpu/apps/torch_ranges_app.py", *arguments)]


def torch(job: Job) -> str:
    run = job.preloaded(torch_ranges(), **ON, **NEIGHBOURLY, GPUSHIM_LOG="info")
    expect_kernel(run, "sin_kernel", 1010, 1010)
    expect_inside(run, "warm-up", 11)
    expect_inside(run, "measured", 1001)
    return next(line for line in run.stderr.splitlines() if "GPU times come from" in line)


def torch_graphs(job: Job) -> str:
    run = job.both(app("torch", "graphs"), **ON, **NEIGHBOURLY)
    ran = sum(kernel["gpu"]["count"] for kernel in run.report["kernels"])
    expect(ran > launches(run), f"{ran} kernels ran, from {launches(run)} launches and the graphs")
    expect_gpu_time(run, coverage="full", lost_records=0)
    return f"{ran} kernels of {len(run.report['kernels'])} names; same results as bare"


def torch_profiler(when: str, coverage: str, ran: int, job: Job) -> str:
    run = job.both(torch_ranges(when), **ON, **NEIGHBOURLY)
    expect(run.last_line() == "1001 True", f"PyTorch's profiler printed {run.last_line()}")
    expect_gpu_time(run, coverage=coverage)
    expect_kernel(run, "sin_kernel", 1010, ran)
    expect("another profiler" in run.stderr, "there was no warning")
    return "PyTorch's profiler saw what it sees bare"


KERNELS = [
    Check("torch", torch),
    Check("torch-graphs", torch_graphs),
    Check("torch-profiler-first", partial(torch_profiler, "first", "in_use", 0)),
    Check("torch-profiler-later", partial(torch_profiler, "later", "taken_over", 10)),
    Check("graphs", graphs),
    Check("ranges", ranges),
    Check("resets", partial(nothing_lost, "resets", 20)),
    Check("threads", partial(nothing_lost, "threads", 200000)),
    Check("unfinished", unfinished),
    Check("no-cupti", no_cupti),
    Check("vector-add", vector_add, alone=True),
    Check("durations", durations, alone=True),
    Check("overlap", overlap, alone=True),
    Check("copies", partial(copies, "none"), alone=True),
    Check("copies-with-fill", partial(copies, "zero"), alone=True),
    Check("allocations", allocations, alone=True),
]
