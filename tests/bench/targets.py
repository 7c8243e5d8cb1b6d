"""The goals for speed and memory, and how a set of results stands against each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Sequence, Tuple

from gpu.bundle import Json

from . import catalog
from .catalog import MALLOC, SHIM_ASYNC, SHIM_MALLOC, SHIM_UNTIMED, Row

KIB = 1024

# A figure, and what it was taken against. It raises KeyError if the results do not have it.
Measure = Callable[[Json], Tuple[float, str]]


@dataclass(frozen=True)
class Target:
    work: str
    measure: Measure
    unit: str  # "x", "%", "B" or "KiB"
    at_least: float | None = None
    at_most: float | None = None


def find(results: Json, scenario: str, row: Row) -> Json:
    return dict({one["name"]: one for one in results["scenarios"][scenario]["rows"]}[row.name])


def ns(results: Json, scenario: str, row: Row) -> float:
    return float(find(results, scenario, row)["ns"]["median"])


def faster(scenario: str, row: Row, peers: Sequence[Row] = catalog.PEERS) -> Measure:
    def measure(results: Json) -> tuple[float, str]:
        own = ns(results, scenario, row)
        timed = {one["name"] for one in results["scenarios"][scenario]["rows"] if "ns" in one}
        times = [(ns(results, scenario, peer), peer.name) for peer in peers if peer.name in timed]
        if not times:
            raise KeyError(scenario)
        best, name = min(times)
        return best / own, name

    return measure


def column_overhead(results: Json) -> tuple[float, str]:
    floor = ns(results, "columns", catalog.NO_ALLOCATION)
    return 100 * (ns(results, "columns", SHIM_ASYNC) / floor - 1), "no allocation"


def submit_cost(scenario: str, row: Row) -> Measure:
    def measure(results: Json) -> tuple[float, str]:
        plain = ns(results, scenario, row)
        return 100 * (ns(results, scenario, row.serialized()) / plain - 1), "no serialization"

    return measure


def timing_cost(results: Json) -> tuple[float, str]:
    """Taken on the pair, since a launch varies by more than the whole cost of timing it."""
    cost = (ns(results, "pair", SHIM_ASYNC) - ns(results, "pair", SHIM_UNTIMED)) / 2
    return 100 * cost / ns(results, "launch", catalog.BARE_LAUNCH), "a bare launch"


def training_noise(results: Json) -> float:
    return float(100 * results["training"]["bare"]["spread"])


def training_overhead(results: Json) -> tuple[float, str]:
    bare, shim = (results["training"][name]["median"] for name in ("bare", "gpushim"))
    return 100 * (shim / bare - 1), f"bare, noise {training_noise(results):.1f}%"


def reserved(detail: Json) -> float:
    if not detail["peak_reserved_bytes"]:
        raise KeyError("NVML gave no figure")
    return float(detail["peak_reserved_bytes"])


def over_live(detail: Json) -> tuple[float, str]:
    return reserved(detail) / detail["peak_live_bytes"], "peak live"


def over_driver(scenario: str) -> Measure:
    def measure(results: Json) -> tuple[float, str]:
        shim, bare = (find(results, scenario, row)["detail"] for row in (SHIM_MALLOC, MALLOC))
        return reserved(shim) / reserved(bare), MALLOC.name

    return measure


def async_block_bytes(results: Json) -> tuple[float, str]:
    """The whole process's growth: the driver sees only segments, and so adds next to nothing."""
    most = results["scale"]["async"]["gpushim"][-1]
    return most["host_bytes"] / most["live"], f"{most['live']:,} blocks"


def malloc_block_bytes(results: Json) -> tuple[float, str]:
    bare, shim = (results["scale"]["malloc"][name][-1] for name in ("bare", "gpushim"))
    return (shim["host_bytes"] - bare["host_bytes"]) / shim["live"], "beyond bare"


def host_kib(key: str) -> Measure:
    def measure(results: Json) -> tuple[float, str]:
        host = results["scale"]["host"]
        return (host["gpushim"][key] - host["bare"][key]) / KIB, "beyond bare"

    return measure


TRAINING = Target("PyTorch training", training_overhead, "%", at_most=1)
TARGETS = (
    Target("async pair", faster("pair", SHIM_ASYNC), "x", 2),
    Target("async pair, stats off", faster("pair", SHIM_UNTIMED), "x", 3),
    Target("async random mix", faster("mix", SHIM_ASYNC), "x", 3),
    Target("async pairs, 4 threads", faster("threads-4", SHIM_ASYNC), "x", 20),
    Target("async pairs, 16 threads", faster("threads-16", SHIM_ASYNC), "x", 100),
    Target("cross-stream frees", faster("cross-stream", SHIM_ASYNC), "x", 1),
    Target("cudaMalloc pair, 16 MiB", faster("pair-16m", SHIM_MALLOC, [MALLOC]), "x", 100),
    Target("cudaMalloc random mix", faster("mix", SHIM_MALLOC, [MALLOC]), "x", 20),
    Target("column workload, async", column_overhead, "%", at_most=5),
    Target("cost of timing one call", timing_cost, "%", at_most=2),
    Target("submit, one thread", submit_cost("launch", catalog.SHIM_LAUNCH), "%", at_most=2),
    Target("submit, 16 threads", submit_cost("modes-16", SHIM_ASYNC), "%", at_most=10),
    TRAINING,
    Target(
        "reserved, async mix",
        lambda r: over_live(find(r, "mix", SHIM_ASYNC)["detail"]),
        "x",
        at_most=1.3,
    ),
    Target("reserved, cudaMalloc mix", over_driver("mix"), "x", at_most=2),
    Target("reserved, cudaMalloc growth", over_driver("growth"), "x", at_most=3),
    Target("host, per async block", async_block_bytes, "B", at_most=200),
    Target("host, per cudaMalloc block", malloc_block_bytes, "B", at_most=200),
    Target("host, per active thread", host_kib("active_thread"), "KiB", at_most=256),
    # "No growth" is taken as less than one thread's allowance over all 10,000.
    Target("host, 10,000 short threads", host_kib("short_threads"), "KiB", at_most=256),
    Target("host, 10,000 short streams", host_kib("short_streams"), "KiB", at_most=256),
)


def verdict(target: Target, value: float, results: Json) -> str:
    if target.at_least is not None and value >= target.at_least:
        return "met"
    if target.at_most is not None and value <= target.at_most:
        return "met"
    return "within noise" if target is TRAINING and value <= training_noise(results) else "MISSED"


def evaluate(results: Json) -> list[Json]:
    """Targets that the results say nothing about are listed as not measured."""
    rows = []
    for target in TARGETS:
        row: Json = {"work": target.work, "unit": target.unit, "verdict": "not measured"}
        row.update(at_least=target.at_least, at_most=target.at_most)
        try:
            row["value"], row["against"] = target.measure(results)
            row["verdict"] = verdict(target, row["value"], results)
        except KeyError:
            pass
        rows.append(row)
    return rows
