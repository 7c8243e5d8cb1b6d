"""Runs workloads over the simulated driver, and reads and writes traces as the manual says to."""

from __future__ import annotations

import json
import os
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Iterator, Sequence

SOURCE = Path(__file__).resolve().parents[2]
FIXTURE = SOURCE / "tests/fixtures/trace-v1.trace"
BUILD = Path.cwd()
WORKLOAD = str(BUILD / "tests/trace/workload")
COMMAND = str(BUILD / "gpushim")

OPENING = b"\x89gpushim-trace\r\n\x01\0\0\0"
DESCRIPTION, END = 0xFFFFFFFE, 0xFFFFFFFF
FIELDS = ["latency", "address", "size", "served", "stream", "result", "pool", "context", "device"]
FIELDS += ["thread", "restraints"]
MALLOC, MALLOC_ASYNC, FREE, FREE_ASYNC, THREAD_END, GROWTH, RELEASE = 1, 2, 6, 7, 12, 13, 14
ALLOCATIONS, FREES = range(1, 6), (FREE, FREE_ASYNC)
MIB = 1 << 20


def environment(**settings: object) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GPUSHIM_")}
    return {
        **kept,
        "LD_PRELOAD": str(BUILD / ".libs/libgpushim.so"),
        "LD_LIBRARY_PATH": str(BUILD / "tests/sim/.libs"),
        "GPUSHIM_SUMMARY": "off",
        **{f"GPUSHIM_{name.upper()}": str(value) for name, value in settings.items()},
    }


def chunks(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The whole ones, as (offset, lane, payload)."""
    assert data.startswith(OPENING)
    at = len(OPENING)
    while at + 16 <= len(data):
        lane, length, payload_sum, header_sum = struct.unpack_from("<4I", data, at)
        payload = data[at + 16 : at + 16 + length]
        if len(payload) < length:
            return
        assert (payload_sum, header_sum) == (
            zlib.adler32(payload),
            zlib.adler32(data[at : at + 12]),
        )
        yield at, lane, payload
        at += 16 + length


def numbers(payload: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in payload:
        number |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield number
            number = shift = 0


def decode(data: bytes) -> SimpleNamespace:
    facts: dict[str, str] = {}
    lanes: dict[int, dict[str, int]] = {}
    events = []
    for _, lane, payload in chunks(data):
        if lane >= DESCRIPTION:
            facts.update(entry.partition("=")[::2] for entry in payload.decode().split("\0")[:-1])
            continue
        last = lanes.setdefault(lane, dict.fromkeys(("time", *FIELDS), 0))
        stream = numbers(payload)
        for kind in stream:
            last["time"] += next(stream)
            mask = next(stream)
            for bit, field in enumerate(FIELDS):
                if mask >> bit & 1:
                    last[field] ^= next(stream)
            events.append(SimpleNamespace(kind=kind, lane=lane, **last))
    events.sort(key=lambda event: (event.time, event.lane))
    calls = [event for event in events if event.kind <= FREE_ASYNC]
    return SimpleNamespace(facts=facts, events=events, calls=calls, complete="end_ns" in facts)


def chunk(lane: int, payload: bytes) -> bytes:
    header = struct.pack("<3I", lane, len(payload), zlib.adler32(payload))
    return header + struct.pack("<I", zlib.adler32(header)) + payload


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(
    events: Sequence[dict[str, int]],
    command: bytes = b"made up",
    lost: int = 0,
    fields: Sequence[str] = FIELDS,
) -> bytes:
    """A trace of one lane, from dictionaries."""
    last: dict[str, int] = {}
    payload = b""
    for event in events:
        step = event["time"] - last.get("time", 0)
        payload += varint(event["kind"]) + varint(step) + varint((1 << len(fields)) - 1)
        payload += b"".join(varint(event.get(name, 0) ^ last.get(name, 0)) for name in fields)
        last = event
    head = OPENING + chunk(DESCRIPTION, b"command=" + command + b"\0")
    return head + (chunk(1, payload) if events else b"") + chunk(END, b"lost_events=%d\0" % lost)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.trace = self.folder / "run.trace"

    def run_in_folder(self, command: list[str], status: int = 0, **options: Any) -> Any:
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, timeout=120, check=False, **options
        )
        done.stderr = done.stderr.decode()
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def workload(self, name: str, count: int, **settings: object) -> Any:
        settings = {"trace": self.trace, "pool_decay": "off", **settings}
        return self.run_in_folder([WORKLOAD, name, str(count)], env=environment(**settings))

    def figures(self, name: str, count: int, **settings: object) -> Any:
        """The pool's own figures for a run."""
        said = self.workload(name, count, output="run.json", **settings).stderr.splitlines()
        self.assertEqual([line for line in said if "out of memory in" not in line], [])
        return json.loads((self.folder / "run.json").read_text())["pool"]

    def recorded(self) -> SimpleNamespace:
        return decode(self.trace.read_bytes())

    def gpushim(self, *arguments: object, status: int = 0, **options: Any) -> Any:
        return self.run_in_folder([COMMAND, *map(str, arguments)], status, **options)
