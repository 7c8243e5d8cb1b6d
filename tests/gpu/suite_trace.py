"""Tracing: replay's predictions against real runs, and what a trace adds to a call."""

from __future__ import annotations

import json
from functools import partial
from statistics import median

from .bundle import Json, format_table
from .harness import Check, Job, expect, program

TOLERANCE = 0.05
MOST_ADDED_NS = 100
WORKLOAD = "tests/trace/workload"


def figures_of(pool: Json) -> dict[str, int]:
    return {
        "hits": pool["hits"],
        "driver calls": pool["driver_allocations"] + pool["driver_frees"],
        "peak reserved": pool["peak_reserved_bytes"],
    }


def prediction(command: tuple[str, ...], limits: tuple[str, ...], job: Job) -> str:
    """One trace, at the default limit, has to predict untraced runs at the others."""
    trace = str(job.folder / "run.trace")
    job.preloaded(program(*command), GPUSHIM_TRACE=trace)
    replay = program("bin/gpushim", "replay", trace, "--format=json", "-l", ",".join(limits))
    predicted = {row["limit"]: row for row in json.loads(job.bare(replay).stdout)["limits"]}

    rows, errors = [["limit", "figure", "predicted", "real", "error"]], []
    for limit in limits:
        real = figures_of(job.preloaded(program(*command), GPUSHIM_POOL_LIMIT=limit).pool)
        for name, value in figures_of(predicted[limit]).items():
            error = abs(value - real[name]) / max(real[name], 1)
            errors.append((error, f"{name} at {limit}: {value} for {real[name]}"))
            rows.append([limit, name, str(value), str(real[name]), f"{error:.1%}"])
    (job.folder / "predictions.txt").write_text(format_table(rows, "<<>>>") + "\n")

    worst, where = max(errors)
    expect(len({predicted[limit]["hits"] for limit in limits}) > 1, "the limits changed nothing")
    expect(worst <= TOLERANCE, f"off by {worst:.1%} in {where}")
    return f"{len(limits)} limits; the worst error is {worst:.1%} ({where})"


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


# The cross-stream one runs alone: how far the device lags behind the host matters to it.
TRACE = [
    Check("thrust", partial(prediction, ("examples/thrust_sort",), ("0", "6MiB", "10%"))),
    Check("mix", partial(prediction, (WORKLOAD, "mix", "20000"), ("16MiB", "128MiB", "10%"))),
    Check(
        "cross-stream",
        partial(prediction, (WORKLOAD, "cross", "5000"), ("16MiB", "128MiB", "10%")),
        alone=True,
    ),
    Check("cost", cost, alone=True, figure=True),
]
