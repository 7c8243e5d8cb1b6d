"""Results as text, for a terminal of 100 columns."""

from __future__ import annotations

from collections import Counter

from gpu.bundle import Json, format_table

LEGEND = """\
time: for one unit in each thread, warm, with no clock in the loop; the median of the repeats.
spread: the range of the repeats. The second table is a separate pass from a cold start, with each
call timed. Its reserved memory is the card's own figure. saved: driver calls that were not made."""


def scaled(value: float | None, step: int, units: list[str]) -> str:
    if value is None:
        return "-"
    for unit in units:
        if abs(value) < 999.5 or unit == units[-1]:
            break
        value /= step
    digits = 0 if abs(value) >= 99.95 or unit == units[0] else 1 if abs(value) >= 9.995 else 2
    return f"{value:.{digits}f} {unit}".strip()


def duration(ns: float | None) -> str:
    return scaled(ns, 1000, ["ns", "us", "ms", "s"])


def size(count: float | None) -> str:
    return scaled(count, 1024, ["B", "KiB", "MiB", "GiB"])


def amount(count: float | None) -> str:
    return scaled(count, 1000, ["", "k", "M", "G"])


def throughput_table(scenario: Json) -> str:
    kernels = any("kernel_ns" in row for row in scenario["rows"])
    peaks = any("detail" in row for row in scenario["rows"])
    head = ["allocator", f"time/{scenario['unit']}", "spread", "rate/s", "failures"]
    if kernels:
        head += ["mean kernel"]
    if peaks:
        head += ["peak live", "reserved"]
    lines = [head]
    for row in scenario["rows"]:
        if "ns" not in row:
            continue
        detail = row.get("detail", {})
        line = [row["name"], duration(row["ns"]["median"]), f"{row['ns']['spread']:.0%}"]
        line += [amount(row["per_second"]), str(row["failures"] + detail.get("failures", 0))]
        if kernels:
            line += [duration(row.get("kernel_ns"))]
        if peaks:
            line += [size(detail.get(key)) for key in ("peak_live_bytes", "peak_reserved_bytes")]
        lines.append(line)
    return format_table(lines, "<" + ">" * (len(head) - 1))


def latency_table(rows: list[Json]) -> str:
    lines = [["allocator", "allocate", "p99", "free", "p99", "hits", "saved"]]
    for row in rows:
        detail = row["detail"]
        keys = "allocate_ns", "allocate_p99_ns", "free_ns", "free_p99_ns"
        hits = f"{detail['hit_rate']:.1%}" if "hit_rate" in detail else "-"
        times = [duration(detail[key]) for key in keys]
        lines.append([row["name"], *times, hits, amount(detail.get("calls_saved"))])
    return format_table(lines, "<>>>>>>")


def size_table(rows: list[Json]) -> str:
    limits = sorted({part["up_to_bytes"] for row in rows for part in row["detail"]["by_size"]})
    if len(limits) < 2:
        return ""
    lines = [["allocate + free, by size up to", *map(size, limits)]]
    for row in rows:
        parts = row["detail"]["by_size"]
        pairs = {part["up_to_bytes"]: part["allocate_ns"] + part["free_ns"] for part in parts}
        lines.append([row["name"], *(duration(pairs.get(limit)) for limit in limits)])
    return format_table(lines, "<" + ">" * len(limits))


def scenario_tables(name: str, scenario: Json) -> str:
    detailed = [row for row in scenario["rows"] if "detail" in row]
    errors = [f"{row['name']}: {row['error']}" for row in scenario["rows"] if "error" in row]
    parts = [f"== {name}: {scenario['title']}", throughput_table(scenario)]
    if detailed:
        parts += [latency_table(detailed), size_table(detailed)]
    return "\n\n".join(filter(None, [*parts, "\n".join(errors)]))


def scale_tables(scale: Json) -> str:
    lines = [["family", "live blocks", "bare pair", "gpushim pair", "bare B/block", "gpushim"]]
    for family in ("async", "malloc"):
        for levels in zip(*scale.get(family, {}).values()):
            times = [duration(level["ns"]) for level in levels]
            per_block = [f"{level['host_bytes'] / level['live']:.0f}" for level in levels]
            lines.append([family, f"{levels[0]['live']:,}", *times, *per_block])
    host = [["host memory", "bare", "gpushim"]]
    for key, words in (
        ("active_thread", "each active thread"),
        ("short_threads", "10,000 short-lived threads"),
        ("short_streams", "10,000 short-lived streams"),
    ):
        if "host" in scale:
            host.append([words, *(size(figures[key]) for figures in scale["host"].values())])
    title = "== scale: blocks of 512 B and 1 KiB, through the driver API"
    return "\n\n".join([title, format_table(lines, "<>>>>>"), format_table(host, "<>>")])


def training_table(training: Json) -> str:
    lines = [["", "time/step", "spread between processes"]]
    for name, ms in training.items():
        lines.append([name, f"{ms['median']:.3f} ms", f"{ms['spread']:.1%}"])
    return "== training: a small transformer in PyTorch\n\n" + format_table(lines, "<>>")


def target_table(targets: list[Json]) -> str:
    lines = [["work", "against", "goal", "measured", ""]]
    for target in targets:
        if "value" not in target:
            continue
        unit = target["unit"] if target["unit"] in "x%" else f" {target['unit']}"
        goal = f">= {target['at_least']}" if target["at_least"] else f"<= {target['at_most']}"
        value = f"{target['value']:.{2 if abs(target['value']) < 10 else 0}f}"
        lines.append([target["work"], target["against"], goal + unit, value + unit])
        lines[-1].append(target["verdict"])
    tally = Counter(target["verdict"].lower() for target in targets)
    totals = ", ".join(f"{count} {verdict}" for verdict, count in sorted(tally.items()))
    return f"== targets\n\n{format_table(lines, '<<>><')}\n\n{totals}"
