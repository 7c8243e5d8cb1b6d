"""Seeing inside the pool: compute-sanitizer finds planted bugs as it does without the shim."""

from __future__ import annotations

import json
import os
import re
import shutil
from functools import partial

from .bundle import LIBRARY
from .harness import Check, Job, Run, Skipped, expect, program

BUGS = ("none", "overrun", "neighbour", "after-free")
NOTICE = "compute-sanitizer is attached"


def sanitizer(*options: str) -> list[str]:
    """Through a shell, since what it exits with after a finding depends on its version."""
    found = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
    if not found:
        raise Skipped("there is no compute-sanitizer")
    return ["sh", "-c", '"$@"; echo "status $?"', "sh", found, "--tool", "memcheck", *options]


def findings(run: Run) -> list[str]:
    """What was found and how the program ended, without the addresses, which change."""
    lines = r"^(?:=+ (?:Invalid .*|Use-after-free|ERROR SUMMARY.*)|result .*|status .*)"
    return sorted(re.findall(lines, run.stdout, re.MULTILINE))


def found_the_write(run: Run) -> bool:
    target = re.search(r"^target 0x(\w+)", run.stdout, re.MULTILINE)
    said = "\n".join(line for line in run.stdout.splitlines() if line.startswith("====="))
    return bool(target and target[1] in said.lower() and "planted_write" in said)


def planted(family: str, bug: str, job: Job, inside: bool = False) -> str:
    """The shim is preloaded into the sanitizer too, or with `inside` only into its target."""
    # Without padding, a write into the very next block is valid even on the bare driver.
    tool = sanitizer("--target-processes", "all", *(["--padding", "512"] * (bug == "neighbour")))
    target = program("tests/gpu/planted", family, bug)
    bare = job.bare([*tool, *target])
    if "Device not supported" in bare.stdout:
        raise Skipped("compute-sanitizer does not support this device")
    expect("result cuda" in bare.stdout, "the bare program did not get to its last write")

    report = job.folder / "report-%p.json"
    if inside:
        command = [*tool, *program("bin/gpushim", "run", "--output", str(report), "--", *target)]
        shimmed = job.bare(command)
    else:
        shimmed = job.bare([*tool, *target], LD_PRELOAD=str(LIBRARY), GPUSHIM_OUTPUT=str(report))
    expect(NOTICE in shimmed.stderr + shimmed.stdout, "the shim did not notice the sanitizer")
    pid = re.findall(r"^pid (\d+)", shimmed.stdout, re.MULTILINE)
    expect(pid, "the preloaded program did not start")
    pool = json.loads((job.folder / f"report-{pid[0]}.json").read_text())["pool"]
    expect(pool["requests"] >= 3, f"the shim saw {pool['requests']} of 3 allocations")
    expect(pool["peak_reserved_bytes"] == 0, "the pool held memory")
    wanted, got = findings(bare), findings(shimmed)
    expect(wanted == got, f"bare gave {wanted}, preloaded {got}")

    if bug == "none":
        expect("ERROR SUMMARY: 0 errors" in shimmed.stdout, "a correct program had errors")
        return "no error, bare or preloaded"
    if not found_the_write(bare):
        raise Skipped("the sanitizer misses this without the shim too")
    expect(found_the_write(shimmed), "the write was not reported")
    return "reported at the right address, as without the shim"


SANITIZER = [
    *(Check(f"{f}-{bug}", partial(planted, f, bug)) for f in ("plain", "async") for bug in BUGS),
    Check("gpushim-run", partial(planted, "async", "overrun", inside=True)),
]
