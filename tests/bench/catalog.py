"""What is measured: the rows (an allocator under some settings) that each scenario is run with."""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Row:
    name: str
    allocator: str  # as allocators.cpp knows it
    settings: tuple[str, ...] | None = None  # NAME=value without the GPUSHIM_; None runs bare

    @property
    def pooled(self) -> bool:
        return self.settings is not None and "POOL=off" not in self.settings

    def serialized(self, mode: str = "submit") -> Row:
        """A peer gets the shim's serialization, and nothing else of it."""
        settings = ("POOL=off", "STATS=off") if self.settings is None else self.settings
        return replace(self, name=f"{self.name}, {mode}", settings=(*settings, f"SERIALIZE={mode}"))


@dataclass(frozen=True)
class Scenario:
    name: str
    title: str
    rows: tuple[Row, ...]
    target_rows: tuple[Row, ...] = ()  # the ones that the targets need
    unit: str = "pair"
    detail_ms: int = 60
    detail_units: int = 20_000
    repeat_factor: int = 1
    kernel_times: bool = False


MALLOC = Row("cudaMalloc", "malloc")
ASYNC = Row("cudaMallocAsync", "async")
ASYNC_KEEP = Row("cudaMallocAsync, max threshold", "async-keep")
POOL = Row("explicit driver pool", "pool")
CUB = Row("CUB caching allocator", "cub")
RMM = Row("RMM pool", "rmm")
NO_ALLOCATION = Row("no allocation", "none")

SHIM_MALLOC = Row("gpushim cudaMalloc", "malloc", ())
SHIM_ASYNC = Row("gpushim async", "async", ())
SHIM_UNTIMED = Row("gpushim async, stats off", "async", ("STATS=off",))
SHIM_LIMITED = tuple(
    Row(f"{row.name}, {mib} MiB limit", row.allocator, (f"POOL_LIMIT={mib}M",))
    for row in (SHIM_MALLOC, SHIM_ASYNC)
    for mib in (64, 256, 512)
)

ASYNC_PEERS = (ASYNC, ASYNC_KEEP, POOL, CUB, RMM)
PEERS = (MALLOC, *ASYNC_PEERS)
ALL = (*PEERS, SHIM_MALLOC, SHIM_ASYNC, SHIM_UNTIMED, *SHIM_LIMITED)
ASYNC_RACE = (*ASYNC_PEERS, SHIM_ASYNC)
MALLOC_RACE = (MALLOC, SHIM_MALLOC)
COLUMN_ROWS = (NO_ALLOCATION, *PEERS, SHIM_MALLOC, SHIM_ASYNC)
MODES = ("submit", "device", "sync")
MODE_ROWS = tuple(
    each
    for row in (MALLOC, ASYNC, ASYNC_KEEP, NO_ALLOCATION, SHIM_MALLOC, SHIM_ASYNC)
    for each in (row, *map(row.serialized, MODES))
)

BARE_LAUNCH = Row("bare", "none")
SHIM_LAUNCH = Row("gpushim", "none", ())
LAUNCH_ROWS = (
    BARE_LAUNCH,
    SHIM_LAUNCH,
    SHIM_LAUNCH.serialized(),
    Row("gpushim, stats off", "none", ("STATS=off",)),
)

SCENARIOS = (
    Scenario("pair", "4 KiB, one stream", ALL, (*ASYNC_RACE, SHIM_UNTIMED)),
    Scenario("pair-16m", "16 MiB, one stream", ALL, MALLOC_RACE),
    Scenario("small", "16 B to 1 MiB, 64 blocks live", ALL),
    Scenario("large", "1 to 16 MiB, 16 blocks live", ALL),
    Scenario("frequent", "256 B to 256 KiB, freed at once", ALL),
    Scenario("threads-4", "4 KiB, 4 threads with a stream each", ALL, ASYNC_RACE),
    Scenario("threads-16", "4 KiB, 16 threads with a stream each", ALL, ASYNC_RACE),
    # Peaks are compared here, so every row gets the time to make the same requests.
    Scenario(
        "mix",
        "256 B to 16 MiB, 256 blocks live",
        ALL,
        (*ASYNC_RACE, *MALLOC_RACE),
        detail_ms=3000,
        detail_units=10_000,
    ),
    Scenario(
        "growth",
        "a buffer that grows to 256 MiB, 4 MiB at a time",
        ALL,
        MALLOC_RACE,
        detail_ms=3000,
        detail_units=128,
    ),
    Scenario("cross-stream", "64 KiB, made on one stream and freed on another", ALL, ASYNC_RACE),
    Scenario("short-streams", "a new stream for every 4 pairs", ALL),
    Scenario("short-threads", "a new thread for every 4 pairs", ALL),
    Scenario(
        "columns",
        "the column workload, 4 threads",
        (*COLUMN_ROWS, *(row.serialized() for row in COLUMN_ROWS)),
        (NO_ALLOCATION, SHIM_ASYNC),
        unit="item",
    ),
    *(
        Scenario(
            f"modes-{threads}",
            f"the column workload under each GPUSHIM_SERIALIZE, {threads} threads",
            MODE_ROWS,
            (SHIM_ASYNC, SHIM_ASYNC.serialized()) if threads == 16 else (),
            unit="item",
            detail_ms=0,
            kernel_times=True,
        )
        for threads in (4, 16)
    ),
    # Small differences are looked for here, and a launch varies much from process to process.
    Scenario(
        "launch",
        "an empty kernel",
        LAUNCH_ROWS,
        LAUNCH_ROWS,
        unit="launch",
        detail_ms=0,
        repeat_factor=5,
    ),
)
