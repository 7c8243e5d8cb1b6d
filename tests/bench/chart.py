"""Draws the benchmark's JSON as an SVG chart, on stdout: a panel of bars for each scenario."""

from __future__ import annotations

import argparse
import json
import math
import re
import sys
from html import escape
from pathlib import Path

from gpu.bundle import Json

from . import catalog
from .tables import duration

SHOWN = [
    row.name
    for row in (
        catalog.MALLOC,
        catalog.SHIM_MALLOC,
        catalog.ASYNC_KEEP,
        catalog.CUB,
        catalog.RMM,
        catalog.SHIM_ASYNC,
    )
]
PANELS = ["pair", "pair-16m", "mix", "cross-stream", "threads-4", "threads-16"]

MARGIN, HEADER, LABELS, BARS, VALUES, LINE = 16, 64, 200, 210, 60, 20
PANEL_WIDTH = LABELS + BARS + VALUES
PANEL_HEIGHT = LINE * (len(SHOWN) + 3)
STYLE = """<style>
text { font: 12px sans-serif; fill: #24292f } .title { font-weight: bold } .end { text-anchor: end }
.tick { font-size: 10px; fill: #6e7781; text-anchor: middle } .grid { stroke: #e1e4e8 }
.peer { fill: #afb8c1 } .gpushim { fill: #1a7f37 } .range { stroke: #24292f }
</style>"""


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" class="{style}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" class="{style}"/>'


def shown_rows(scenario: Json) -> list[Json]:
    rows = {row["name"]: row for row in scenario["rows"] if "ns" in row}
    return [rows[name] for name in SHOWN if name in rows]


def panel(scenario: Json, powers: range) -> list[str]:
    def x(ns: float) -> float:
        return LABELS + BARS * (math.log10(ns) - powers[0]) / (len(powers) - 1)

    rows = shown_rows(scenario)
    bottom = LINE * (len(rows) + 0.5)
    parts = [text(0, 0, scenario["title"], "title")]
    for power in powers:
        parts.append(line(x(10**power), LINE / 2, x(10**power), bottom, "grid"))
        label = re.sub(r"\.0+", "", duration(10**power))
        parts.append(text(x(10**power), bottom + 12, label, "tick"))
    for number, row in enumerate(rows, 1):
        y, ns = number * LINE, row["ns"]
        width, style = x(ns["median"]) - LABELS, "gpushim" if row["gpushim"] else "peer"
        parts += [
            text(LABELS - 8, y + 4, row["name"], "end"),
            f'<rect x="{LABELS}" y="{y - 7}" width="{width:.1f}" height="14" class="{style}"/>',
            line(x(min(ns["samples"])), y, x(max(ns["samples"])), y, "range"),
            text(x(max(ns["samples"])) + 6, y + 4, duration(ns["median"])),
        ]
    return parts


def chart(results: Json, names: list[str]) -> str:
    scenarios = [results["scenarios"][name] for name in names]
    times = [ns for one in scenarios for row in shown_rows(one) for ns in row["ns"]["samples"]]
    powers = range(math.floor(math.log10(min(times))), math.floor(math.log10(max(times))) + 2)
    width = 2 * (MARGIN + PANEL_WIDTH)
    height = HEADER + PANEL_HEIGHT * math.ceil(len(scenarios) / 2)
    machine = results["machine"]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">',
        STYLE,
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(MARGIN, 24, "Time for one allocation and one free: shorter is better", "title"),
        text(
            MARGIN,
            42,
            f"{machine['gpu']}, driver {machine['driver']}. Logarithmic scale. "
            f"Bars are medians of {results['repeats']} repeats, and lines are their range.",
        ),
    ]
    for number, scenario in enumerate(scenarios):
        x, y = MARGIN + number % 2 * PANEL_WIDTH, HEADER + 12 + number // 2 * PANEL_HEIGHT
        parts += [f'<g transform="translate({x} {y})">', *panel(scenario, powers), "</g>"]
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="chart", description=__doc__)
    parser.add_argument("json", type=Path, help="the file that the benchmark wrote")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default {', '.join(PANELS)}")
    options = parser.parse_args()
    try:
        results = json.loads(options.json.read_text())
        names = options.names or [name for name in PANELS if name in results["scenarios"]]
        print(chart(results, names))
    except OSError as error:
        sys.exit(f"chart: {options.json}: {error.strerror}")
    except (KeyError, TypeError, ValueError) as error:
        sys.exit(f"chart: {options.json} does not hold the results to draw ({error!r})")


if __name__ == "__main__":
    main()
