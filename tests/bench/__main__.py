"""Measures gpushim beside other GPU allocators, and against its targets."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import shlex
import sys
import time
from pathlib import Path
from typing import Callable

from gpu.bundle import Json

from . import catalog, measure, tables, targets
from .catalog import Row, Scenario
from .server import ServerError

SCENARIOS = {scenario.name: scenario for scenario in catalog.SCENARIOS}
SECTIONS = (*SCENARIOS, "training", "scale")
MEMORY_SCENARIOS = ("mix", "growth")
DRIVER_VERSION = Path("/sys/module/nvidia/version")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"{', '.join(SECTIONS)}; default all")
    add("--targets", action="store_true", help="only what the table of targets needs")
    add("--repeats", type=int, default=5, help="timed runs of each row (default 5)")
    add("--ms", type=float, default=20, help="length of each run (default 20)")
    add("--json", type=Path, default=Path("gpushim-bench.json"), help="where the results go")
    options = parser.parse_args()
    for name in options.names:
        if name not in SECTIONS:
            parser.error(f"no scenario is called {name!r}; there are {', '.join(SECTIONS)}")
    if options.repeats < 1 or not 0 < options.ms <= 5000:
        parser.error("--repeats must be 1 or more, and --ms above 0 and at most 5000")
    options.names = options.names or SECTIONS
    return options


class Run:
    """Results are shown and saved as they come, so a run that is cut short keeps what it has."""

    def __init__(self, options: argparse.Namespace, bench: measure.Bench) -> None:
        self.options = options
        self.bench = bench
        self.start_time = time.monotonic()
        self.scenarios = [SCENARIOS[name] for name in SCENARIOS if name in options.names]
        self.results: Json = {
            "format": "gpushim-bench",
            "version": 1,
            "command": shlex.join(["bench", *sys.argv[1:]]),
            "repeats": options.repeats,
            "ms": options.ms,
            "machine": {},
            "scenarios": {},
            "errors": [],
        }
        self.save()

    def save(self, text: str = "") -> None:
        self.results["seconds"] = round(time.monotonic() - self.start_time, 1)
        self.results["targets"] = targets.evaluate(self.results)
        self.options.json.write_text(json.dumps(self.results, indent=1) + "\n")
        if text:
            print(text, end="\n\n", flush=True)

    def rows(self, scenario: Scenario) -> list[Row]:
        rows = scenario.target_rows if self.options.targets else scenario.rows
        return [r for r in rows if r.allocator != "rmm" or self.results["machine"].get("rmm")]

    def wants_details(self, scenario: Scenario) -> bool:
        return not self.options.targets or scenario.name in MEMORY_SCENARIOS

    def attempt(self, where: Json, key: str, take: Callable[[], Json]) -> None:
        try:
            where[key] = take()
        except ServerError as error:
            self.results["errors"].append(f"{key}: {error}")

    def start_processes(self) -> None:
        if "training" in self.options.names and importlib.util.find_spec("torch"):
            self.bench.start_trainers()
        bare = self.bench.timer(catalog.MALLOC)
        machine = self.results["machine"] = dict(bare.ready())
        machine["cores"] = len(os.sched_getaffinity(0))
        machine["driver"] = DRIVER_VERSION.read_text().strip() if DRIVER_VERSION.exists() else "?"
        for scenario in self.scenarios:
            for row in self.rows(scenario):
                self.bench.timer(row)
                if self.wants_details(scenario) and scenario.detail_ms:
                    self.bench.observer(row)
                if self.wants_details(scenario) and scenario.kernel_times:
                    self.bench.profiler(row)
        for server in self.bench.all_servers():
            try:
                machine.update(server.ready())
            except ServerError as error:
                self.results["errors"].append(f"starting {shlex.join(server.command)}: {error}")
        self.save(
            f"{machine['gpu']}, driver {machine['driver']}, {machine['cores']} cores; "
            f"RMM {machine['rmm'] or 'left out (make rmm fetches it)'}; "
            f"{self.options.repeats} repeats of {self.options.ms:g} ms\n{tables.LEGEND}"
        )

    def run_scenarios(self) -> None:
        for scenario in filter(self.rows, self.scenarios):
            result = self.bench.scenario(
                scenario, self.rows(scenario), self.wants_details(scenario)
            )
            self.results["scenarios"][scenario.name] = result
            self.results["errors"] += [
                f"{scenario.name}, {row['name']}: {row['error']}"
                for row in result["rows"]
                if "error" in row
            ]
            self.save(tables.scenario_tables(scenario.name, result))

    def run_training(self) -> None:
        if self.bench.trainers:
            self.attempt(self.results, "training", self.bench.training)
        if "training" in self.results:
            self.save(tables.training_table(self.results["training"]))

    def run_scale(self) -> None:
        """cudaMalloc stops at 100,000 blocks: the driver needs many seconds to make a million."""
        scale: Json = self.results.setdefault("scale", {})
        self.attempt(scale, "host", measure.host_memory)
        self.attempt(scale, "async", lambda: measure.blocks("async", 1_000_000, 20_000))
        self.attempt(scale, "malloc", lambda: measure.blocks("malloc", 100_000, 10_000))
        self.save(tables.scale_tables(scale))


def main() -> int:
    options = parse_arguments()
    if not measure.ALLOCATORS.exists():
        sys.exit("bench: this bundle was built without nvcc, which the benchmark needs")
    try:
        with measure.Bench(options.repeats, options.ms) as bench:
            run = Run(options, bench)
            run.start_processes()
            run.run_scenarios()
            run.run_training()
            bench.close_together()
        if "scale" in options.names:
            run.run_scale()
    except ServerError as error:
        sys.exit(f"bench: no usable GPU: {error}")
    except OSError as error:
        sys.exit(f"bench: {error.filename}: {error.strerror}")

    results = run.results
    run.save(tables.target_table(targets.evaluate(results)))
    print(f"{results['seconds']:.0f} s; all figures are in {options.json}")
    for complaint in results["errors"]:
        print(f"bench: {complaint}", file=sys.stderr)
    return 1 if results["errors"] else 0


if __name__ == "__main__":
    sys.exit(main())
