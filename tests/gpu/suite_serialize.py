"""GPUSHIM_SERIALIZE, seen from kernels that detect overlap."""

from __future__ import annotations

from functools import partial

from .harness import Check, Job, expect, program


def overlap(mode: str, allowed: bool, job: Job) -> str:
    run = job.preloaded(program("tests/gpu/overlap"), GPUSHIM_SERIALIZE=mode)
    met = {kind: int(count) for kind, count in map(str.split, run.stdout.splitlines())}
    seen = ", ".join(f"{count} {kind}" for kind, count in met.items())
    expect(len(met) == 4, "a kind of launch is missing")
    if allowed:
        # The driver may run cooperative kernels one at a time of its own accord.
        expect(met["plain"] and met["extended"] and met["graph"], f"too little overlap: {seen}")
    else:
        expect(not any(met.values()), f"kernels overlapped: {seen}")
    return f"kernels that had company: {seen}"


def fault(job: Job) -> str:
    run = job.preloaded(program("tests/gpu/overlap", "fault"), GPUSHIM_SERIALIZE="sync")
    wanted = "planted::stray_write<float>(float*), grid (3, 2, 1), block (64, 1, 1), on stream 0x"
    expect(run.last_line() == "cudaErrorIllegalAddress", f"the launch gave {run.last_line()}")
    expect(wanted in run.stderr, "the message does not describe the kernel")
    return run.stderr.partition("\n")[0]


SERIALIZE = [
    *(Check(mode, partial(overlap, mode, True)) for mode in ("off", "submit")),
    *(Check(mode, partial(overlap, mode, False)) for mode in ("device", "sync")),
    Check("fault", fault),
]
