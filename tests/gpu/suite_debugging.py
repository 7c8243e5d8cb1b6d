"""Seeing inside the pool: planted bugs under compute-sanitizer, call sites, and a failure."""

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


def call_sites(job: Job) -> str:
    run = job.preloaded(program("tests/gpu/sites-debug"), GPUSHIM_STACKS="on")
    wanted = {int(size): int(line) for size, line in re.findall(r"site (\d+) (\d+)", run.stdout)}
    unfreed = {site["bytes"]: site["unfreed_bytes"] for site in run.report["stacks"]["sites"]}
    expect(unfreed == {3000: 3000, 5000: 0, 0: 0}, f"the unfreed bytes by size are {unfreed}")

    report = program("bin/gpushim", "report", f"report-{run.report['process']['pid']}.json")
    if "cannot be named here" in job.bare(report).stdout:
        raise Skipped("the figures are right, but there is no libdw to name the sites")
    sites = json.loads(job.bare([*report, "--format=json"]).stdout)["stacks"]["sites"]
    first = {site["bytes"]: site["frames"][0] for site in sites if site["bytes"]}
    for size, frame in first.items():
        is_ours = frame.get("function", "").startswith("allocate_everything")
        expect(is_ours and frame.get("line") == wanted[size], f"{size} bytes came from {frame}")
    return f"{len(first)} sites at their lines, past the static runtime's frames"


def failure(job: Job) -> str:
    run = job.both(program("tests/gpu/sites-debug"))
    told = re.findall(r"out of memory in cudaMalloc of 1.00 TiB: (.* free of .*B)", run.stderr)
    expect(len(told) == 1, f"{len(told)} messages told of the failure")
    return f"last errors as without the shim; {told[0]}"


STACKS = [Check("sites", call_sites), Check("failure", failure)]
SANITIZER = [
    *(Check(f"{f}-{bug}", partial(planted, f, bug)) for f in ("plain", "async") for bug in BUGS),
    Check("gpushim-run", partial(planted, "async", "overrun", inside=True)),
]
