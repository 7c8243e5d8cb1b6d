"""Tracing: replay's predictions against real runs, and what a trace adds to a call."""

from __future__ import annotations

import json
from functools import partial
from statistics import median

from .bundle import Json, format_table
from .harness import Check, Job, expect, program

TOLERANCE = 0.05
MOST_ADDED_NS = 100
RACING_REPEATS = 3
LIMITS = ("16MiB", "128MiB", "10%")
WORKLOAD = "tests/trace/workload"


def figures_of(pool: Json) -> dict[str, int]:
    return {
        "hits": pool["hits"],
        "driver calls": pool["driver_allocations"] + pool["driver_frees"],
        "peak reserved": pool["peak_reserved_bytes"],
    }


def real_figures(command: tuple[str, ...], limit: str, job: Job) -> dict[str, int]:
    return figures_of(job.preloaded(program(*command), GPUSHIM_POOL_LIMIT=limit).pool)


def worst_error(command: tuple[str, ...], limits: tuple[str, ...], job: Job) -> tuple[float, str]:
    """One trace, at the default limit, has to predict untraced runs at the others."""
    trace = str(job.folder / "run.trace")
    job.preloaded(program(*command), GPUSHIM_TRACE=trace)
    replay = program("bin/gpushim", "replay", trace, "--format=json", "-l", ",".join(limits))
    predicted = {row["limit"]: row for row in json.loads(job.bare(replay).stdout)["limits"]}

    rows, errors = [["limit", "figure", "predicted", "real", "error"]], []
    for limit in limits:
        real = real_figures(command, limit, job)
        for name, value in figures_of(predicted[limit]).items():
            error = abs(value - real[name]) / max(real[name], 1)
            errors.append((error, f"{name} at {limit}: {value} for {real[name]}"))
            rows.append([limit, name, str(value), str(real[name]), f"{error:.1%}"])
    (job.folder / "predictions.txt").write_text(format_table(rows, "<<>>>") + "\n")
    expect(len({predicted[limit]["hits"] for limit in limits}) > 1, "the limits changed nothing")
    return max(errors)


def prediction(command: tuple[str, ...], limits: tuple[str, ...], job: Job) -> str:
    worst, where = worst_error(command, limits, job)
    expect(worst <= TOLERANCE, f"off by {worst:.1%} in {where}")
    return f"{len(limits)} limits; the worst error is {worst:.1%} ({where})"


def racing_prediction(job: Job) -> str:
    """How far the device lags decides these figures, so they are timings, and real runs differ."""
    command = (WORKLOAD, "cross", "5000")
    worst, where = worst_error(command, LIMITS, job)
    spread = 0.0
    for limit in LIMITS:
        runs = [real_figures(command, limit, job).values() for _ in range(RACING_REPEATS)]
        spread = max(spread, *(max(values) / min(values) - 1 for values in zip(*runs)))
    verdict = "met" if worst <= TOLERANCE else "MISSED"
    return (
        f"the worst error is {worst:.1%} (target {TOLERANCE:.0%}, {verdict}; {where}); "
        f"real runs differ from each other by up to {spread:.1%}"
    )


def cost(job: Job) -> str:
    """The median of rounds that are each long enough to hold several writes of the file."""
    trace = job.folder / "run.trace"
    times = []
    for path in ("", str(trace)):
        run = job.preloaded(program(WORKLOAD, "cost", "15000"), GPUSHIM_TRACE=path)
        lines = map(str.split, run.stdout.splitlines())
        times.append({name: median(map(float, rounds)) for name, *rounds in lines})
    expect(trace.stat().st_size > run.pool["requests"], "the trace is too short to hold the calls")
    trace.unlink()
    plain, traced = times
    words = ", ".join(
        f"{name} {traced[name] - ns:+.0f} ns on {ns:.0f}" for name, ns in plain.items()
    )
    return f"a trace adds to a call (target {MOST_ADDED_NS} ns): {words}"


TRACE = [
    Check("thrust", partial(prediction, ("examples/thrust_sort",), ("0", "6MiB", "10%"))),
    Check("mix", partial(prediction, (WORKLOAD, "mix", "20000"), LIMITS)),
    Check("cross-paced", partial(prediction, (WORKLOAD, "paced", "5000"), LIMITS), alone=True),
    Check("cross-stream", racing_prediction, alone=True, figure=True),
    Check("cost", cost, alone=True, figure=True),
]
