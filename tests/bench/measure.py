"""Takes the measurements. Only one process works at a time while anything is being timed."""

from __future__ import annotations

import contextlib
import json
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Iterable, Iterator, Sequence

from gpu import bundle
from gpu.bundle import Json

from .catalog import Row, Scenario
from .server import ANSWER_SECONDS, Server, ServerError

ALLOCATORS = bundle.ROOT / "tests/bench/allocators"
SCALE = bundle.ROOT / "tests/bench/scale"
TRAINING = [sys.executable, "-B", "-m", "bench.training"]

SNAPSHOT_MS = 10
KERNELS_PER_ITEM = 2
TRAINING_PROCESSES = 5  # of each kind: two processes differ more than two repeats in one do
TRAINING_STEPS = 15


def environment(settings: Iterable[str] | None) -> dict[str, str]:
    if settings is None:
        return bundle.bare()
    # Each `release` asks for the whole card, and would be warned of.
    variables = dict(f"GPUSHIM_{one}".split("=", 1) for one in ("LOG=off", *settings))
    return bundle.preloaded(**variables)


def summarize(samples: Sequence[float]) -> Json:
    """The spread is the range of the repeats, as a share of their median."""
    middle = median(samples)
    return {"median": middle, "spread": (max(samples) - min(samples)) / middle, "samples": samples}


def take_turns(count: int, round_number: int) -> list[int]:
    """Each round starts somewhere else, so that no row always follows the same one."""
    order = [(turn + round_number) % count for turn in range(count)]
    return order if round_number % 2 else order[::-1]


class Observed(Server):
    """A preloaded process whose report is refreshed often enough to read between requests."""

    def __init__(self, settings: Sequence[str], report: Path) -> None:
        self.report = report
        watched = (*settings, f"OUTPUT={report}", f"INTERVAL={SNAPSHOT_MS}ms")
        super().__init__([str(ALLOCATORS)], environment(watched))

    def snapshots(self, complaint: str) -> Iterator[Json]:
        """Reads the report again and again, and complains if the caller is not soon content."""
        deadline = time.monotonic() + 2
        while time.monotonic() < deadline:
            if self.report.exists():
                yield json.loads(self.report.read_text())
            time.sleep(2 * SNAPSHOT_MS / 1000)
        raise ServerError(complaint)

    def pool(self, requests_above: int = -1) -> Json:
        """The pool's figures, once they have moved past a given count and come to rest."""
        snapshots = self.snapshots("the shim's report was not refreshed")
        earlier = None
        while True:
            pool: Json = next(snapshots)["pool"]
            calls = pool["requests"], pool["frees"]
            if calls == earlier and pool["requests"] > requests_above:
                return pool
            earlier = calls

    def kernels(self, launches_above: int) -> tuple[int, int]:
        """The count and total GPU time of all kernels, once more have run and all are recorded."""
        snapshots = self.snapshots("the shim's report lacks the kernels' times")
        while True:
            rows = next(snapshots).get("kernels", [])
            launched, ran, ns = (
                sum(row.get(side, {}).get(key, 0) for row in rows)
                for side, key in (("launch", "count"), ("gpu", "count"), ("gpu", "total_ns"))
            )
            if ran == launched > launches_above:
                return ran, ns


class Bench(contextlib.ExitStack):
    """Owns the processes: one for each group of settings, shared by all the scenarios."""

    def __init__(self, repeats: int, ms: float) -> None:
        super().__init__()
        self.repeats = repeats
        self.ms = ms
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.servers: dict[object, Server] = {}
        self.trainers: dict[str, list[Server]] = {}

    def close_together(self) -> None:
        for server in self.all_servers():
            server.hang_up()

    def all_servers(self) -> list[Server]:
        return [*self.servers.values(), *(s for group in self.trainers.values() for s in group)]

    @contextlib.contextmanager
    def quiet(self) -> Iterator[None]:
        """Stops the observed processes, whose frequent snapshots would disturb a timing."""
        observed = [s.process for s in self.servers.values() if isinstance(s, Observed)]
        for process in observed:
            process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            for process in observed:
                process.send_signal(signal.SIGCONT)

    def timer(self, row: Row) -> Server:
        """Runs with exactly the row's settings."""
        if row.settings not in self.servers:
            server = Server([str(ALLOCATORS)], environment(row.settings))
            self.servers[row.settings] = self.enter_context(server)
        return self.servers[row.settings]

    def observer(self, row: Row) -> Server:
        """Runs the detail pass, which for the shim needs a report to read."""
        if not row.pooled:
            return self.timer(row)
        return self.observed(row.settings or ())

    def observed(self, settings: tuple[str, ...]) -> Observed:
        if ("observed", settings) not in self.servers:
            started = Observed(settings, self.folder / f"{len(self.servers)}.json")
            self.servers["observed", settings] = self.enter_context(started)
        server = self.servers["observed", settings]
        assert isinstance(server, Observed)
        return server

    def profiler(self, row: Row) -> Observed:
        """Takes the kernels' times, in a pass of their own, since that slows launches."""
        settings = ("POOL=off",) if row.settings is None else row.settings
        return self.observed((*(one for one in settings if one != "STATS=off"), "KERNELS=on"))

    def mean_kernel_ns(self, scenario: Scenario, row: Row) -> float:
        server = self.profiler(row)
        count, ns = server.kernels(0)
        answer = server.ask(f"time {scenario.name} {row.allocator} {self.ms}")
        later_count, later_ns = server.kernels(count + KERNELS_PER_ITEM * answer["units"] - 1)
        return (later_ns - ns) / (later_count - count)

    def start_trainers(self) -> None:
        for name, settings in ("bare", None), ("gpushim", ()):
            servers = [Server(TRAINING, environment(settings)) for _ in range(TRAINING_PROCESSES)]
            self.trainers[name] = [self.enter_context(server) for server in servers]

    def time_rows(self, scenario: Scenario, rows: Sequence[Row]) -> list[Json]:
        """A row that goes wrong keeps its error, and the others go on."""
        results: list[Json] = [{"name": row.name, "gpushim": row.pooled} for row in rows]
        answers: list[list[Json]] = [[] for _ in rows]
        with self.quiet():
            for round_number in range(1 + self.repeats * scenario.repeat_factor):
                for turn in take_turns(len(rows), round_number):
                    if "error" in results[turn]:
                        continue
                    with noting_errors(results[turn]):
                        request = f"time {scenario.name} {rows[turn].allocator} {self.ms}"
                        answers[turn].append(self.timer(rows[turn]).ask(request))
        for server in {self.timer(row) for row in rows}:
            with contextlib.suppress(ServerError):
                server.ask("release")

        for result, rounds in zip(results, answers):
            if "error" not in result:
                repeats = rounds[1:]  # the first round warms up
                result["ns"] = summarize([repeat["ns"] for repeat in repeats])
                result["per_second"] = repeats[0]["threads"] * 1e9 / result["ns"]["median"]
                result["failures"] = sum(repeat["failures"] for repeat in repeats)
        return results

    def scenario(self, scenario: Scenario, rows: Sequence[Row], details: bool) -> Json:
        results = self.time_rows(scenario, rows)
        if details and scenario.detail_ms:
            for row, result in zip(rows, results):
                if "error" not in result and row.allocator != "none":
                    with noting_errors(result):
                        result["detail"] = self.detail(scenario, row)
        if details and scenario.kernel_times:
            with contextlib.suppress(ServerError):  # without CUPTI, the column stays empty
                for row, result in zip(rows, results):
                    result["kernel_ns"] = self.mean_kernel_ns(scenario, row)
        return {"title": scenario.title, "unit": scenario.unit, "rows": results}

    def detail(self, scenario: Scenario, row: Row) -> Json:
        server = self.observer(row)
        before = server.pool() if isinstance(server, Observed) else {}
        limits = f"{scenario.detail_ms} {scenario.detail_units}"
        detail = server.ask(f"detail {scenario.name} {row.allocator} {limits}")
        if isinstance(server, Observed):
            after = server.pool(before["requests"] + detail["count"] - 1)
            change = {key: after[key] - before[key] for key in after if isinstance(after[key], int)}
            calls = change["requests"] + change["frees"]
            detail["hit_rate"] = change["hits"] / change["requests"]
            detail["calls"] = calls
            detail["calls_saved"] = calls - change["driver_allocations"] - change["driver_frees"]
        server.ask("release")
        return detail

    def training(self) -> Json:
        """Milliseconds for a step: the median of each process, then the median of those."""
        servers = [server for pair in zip(*self.trainers.values()) for server in pair]
        times: dict[Server, list[float]] = {server: [] for server in servers}
        with self.quiet():
            for round_number in range(self.repeats):
                for turn in take_turns(len(servers), round_number):
                    times[servers[turn]].append(servers[turn].ask(str(TRAINING_STEPS))["ms"])
        return {
            name: summarize([median(times[server]) for server in group])
            for name, group in self.trainers.items()
        }


@contextlib.contextmanager
def noting_errors(result: Json) -> Iterator[None]:
    try:
        yield
    except ServerError as error:
        result["error"] = str(error)


def run_scale(arguments: str, preloaded: bool) -> list[Json]:
    try:
        output = subprocess.check_output(
            [str(SCALE), *arguments.split()],
            env=environment(["SUMMARY=off"] if preloaded else None),
            timeout=ANSWER_SECONDS,
        )
    except subprocess.SubprocessError as error:
        raise ServerError(str(error)) from None
    return [json.loads(line) for line in output.splitlines()]


def blocks(family: str, most: int, pairs: int) -> Json:
    arguments = f"{family} {most} {pairs}"
    return {"bare": run_scale(arguments, False), "gpushim": run_scale(arguments, True)}


def host_memory() -> Json:
    with ThreadPoolExecutor() as threads:
        bare, shim = threads.map(run_scale, ["threads"] * 2, [False, True])
    return {"bare": bare[0], "gpushim": shim[0]}
