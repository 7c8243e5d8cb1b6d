"""Hard cases: contents under stress, the runtime's errors and exits, the driver's rules."""

from __future__ import annotations

import sys
from functools import partial

from .bundle import LIBRARY, ROOT
from .harness import Check, Failed, Job, Skipped, expect, program

BUSY_EXIT_STATUS = 7
BUSY_EXIT_RUNS = 5


def stress(job: Job, **settings: str) -> str:
    run = job.both(program("tests/gpu/stress"), **settings)
    expect(run.pool["hits"] > 0, "the pool reused nothing")
    return f"{run.last_line()}; {run.pool['hits']} hits"


def same_errors(case: str, job: Job) -> str:
    run = job.both(program("tests/gpu/runtime", case))
    expect(run.pool["hits"] > 0, "the pool reused nothing")
    return f"{len(run.stdout.splitlines())} answers equal the bare run's"


def retry(job: Job) -> str:
    run = job.both(program("tests/gpu/runtime", "retry"), GPUSHIM_POOL_DECAY="off")
    expect(run.pool["retries"] > 0, "no call had to be repeated, so nothing was shown")
    return f"last error clean after {run.pool['retries']} retries"


def busy_exit(job: Job) -> str:
    """A race, so it is run several times. It says nothing of the shim if bare runs lose it too."""
    command = program("tests/gpu/runtime", "busy-exit")
    lost: dict[str, list[Failed]] = {"bare": [], "preloaded": []}
    for _ in range(BUSY_EXIT_RUNS):
        for way, start in ("bare", job.bare), ("preloaded", job.preloaded):
            try:
                start(command, BUSY_EXIT_STATUS)
            except Failed as failure:
                lost[way].append(failure)
    tally = f"of {BUSY_EXIT_RUNS} runs, {len(lost['bare'])} bare and {len(lost['preloaded'])}"
    if lost["preloaded"] and lost["bare"]:
        raise Skipped(f"CUDA itself loses this race: {tally} preloaded died")
    if lost["preloaded"]:
        raise Failed(f"{tally} preloaded died; {lost['preloaded'][0]}")
    return f"exit status kept and report complete in {BUSY_EXIT_RUNS} runs"


def ordered_free(job: Job) -> str:
    """The kernels are held until the host lets them go, or for as long as the argument says."""
    brief, patient = (program("tests/gpu/ordered_free", ms) for ms in ("100", "10000"))
    waiting = job.both(brief)
    ordered = job.preloaded(patient, GPUSHIM_FREE="ordered")
    expect("host waited: yes" in waiting.stdout, "by default, cudaFree did not wait")
    expect("host waited: no" in ordered.stdout, "cudaFree waited under GPUSHIM_FREE=ordered")
    expect("one block: yes" in ordered.stderr, "the steps did not share a block")
    expect(ordered.last_line() == waiting.last_line(), "the results differ")
    return "three steps on one block, right result, the host never waited"


def driver_rules(job: Job) -> str:
    """The cases that `make check` runs on the simulator, here on the real driver."""
    command = program("tests/preload/run.sh", str(ROOT / "tests/preload"), str(LIBRARY))
    return f"cases: {job.bare(['sh', *command]).last_line()}"


def guest_rules(job: Job) -> str:
    """Lookups, forks, exits and other preloads, likewise."""
    command = program("tests/guest/run.py", str(ROOT / "tests/guest"), str(LIBRARY))
    return f"cases: {job.bare([sys.executable, '-B', *command]).last_line()}"


STRESS = [
    Check("default", stress),
    Check("ordered", partial(stress, GPUSHIM_FREE="ordered")),
    Check("small-limit", partial(stress, GPUSHIM_POOL_LIMIT="16M", GPUSHIM_POOL_DECAY="100ms")),
]
RUNTIME = [
    *(Check(case, partial(same_errors, case)) for case in ("reset", "fault", "destructors")),
    Check("busy-exit", busy_exit),
    Check("ordered-free", ordered_free),
    Check("retry", retry, alone=True),
]
DRIVER = [Check("rules", driver_rules, alone=True), Check("guest", guest_rules)]
