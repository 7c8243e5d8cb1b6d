"""Where things are in the bundle, and how a program is started bare or under the shim."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Dict, Sequence

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "lib" / "libgpushim.so"

Json = Dict[str, Any]


def bare(**variables: str) -> dict[str, str]:
    """This process's environment with no trace of the shim, plus the given variables."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name != "LD_PRELOAD" and not name.startswith("GPUSHIM_")
    }
    return {**kept, **variables}


def preloaded(**variables: str) -> dict[str, str]:
    return bare(LD_PRELOAD=str(LIBRARY), **variables)


def counts(report: Json) -> dict[str, int]:
    """How often each CUDA call was made, without the rows for start-up and waiting."""
    return {
        call["name"]: call["count"]
        for call in report["calls"]
        if call["count"] and " " not in call["name"]
    }


def format_table(rows: Sequence[Sequence[str]], align: str) -> str:
    """Lines up cells; `align` has a < or > for each column."""
    widths = [max(len(row[column]) for row in rows) for column in range(len(align))]
    return "\n".join(
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths)).rstrip()
        for row in rows
    )
