"""Several ranks on one GPU: a report from each, one summary, and the job's view from merge.

The launcher is preloaded too, as it is when a job script exports LD_PRELOAD.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from collections import Counter

from . import bundle
from .harness import Check, Job, Skipped, expect, program
from .suite_examples import DRIVER_API
from .suite_frameworks import NEIGHBOURLY, app

RANKS = 4

# Lets Open MPI start as root, on few cores, and with no ssh. Other launchers ignore these.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
}


def mpirun() -> list[str]:
    launcher = shutil.which(os.environ.get("MPIRUN", "mpirun"))
    if not launcher:
        raise Skipped("there is no mpirun on the PATH, and none in $MPIRUN")
    about = subprocess.run([launcher, "--version"], capture_output=True, text=True, check=False)
    crowd = ["--oversubscribe"] if "open-mpi.org" in about.stdout else []
    return [launcher, *crowd, "-n", str(RANKS)]


def torchrun() -> list[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    app("torch")
    flags = [f"--nproc_per_node={RANKS}", "--master_addr=127.0.0.1", f"--master_port={port}"]
    return [sys.executable, "-m", "torch.distributed.run", *flags]


def launch(
    job: Job, command: list[str], output: str, **variables: str
) -> tuple[list[bundle.Json], list[int]]:
    """Returns the reports in order of rank, and the pids of the processes that gave a summary."""
    folder = job.folder / "ranks"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shim = {"LD_PRELOAD": str(bundle.LIBRARY), "GPUSHIM_OUTPUT": f"{folder}/{output}"}
    run = job.bare(command, **shim, **NEIGHBOURLY, **OPEN_MPI, **variables)
    reports = [json.loads(path.read_text()) for path in folder.glob("*.json")]
    ranks = [report["process"]["rank"] for report in reports]
    expect(Counter(ranks) == Counter(range(RANKS)), f"the reports are from ranks {ranks}")
    expect(all(report["complete"] for report in reports), "a report is marked incomplete")
    reports.sort(key=lambda report: int(report["process"]["rank"]))
    return reports, [int(pid) for pid in re.findall(r"ran for .*?\bpid (\d+)", run.stderr)]


def check_merge(job: Job, reports: list[bundle.Json]) -> int:
    """Returns how many calls the whole job made."""
    told = job.bare(program("bin/gpushim", "merge", "ranks", "-o", "job.json")).stdout
    merged = json.loads((job.folder / "job.json").read_text())
    calls = sum((Counter(bundle.counts(report)) for report in reports), Counter())
    slowest = max(reports, key=lambda report: int(report["process"]["wall_ns"]))["process"]["rank"]
    expect(merged["merged"]["processes"] == RANKS, "merge lost a process")
    expect(bundle.counts(merged) == calls, "the merged counts are not the sum of the ranks'")
    expect(f"is rank {slowest} " in " ".join(told.split()), f"merge did not name rank {slowest}")
    return sum(calls.values())


def check_job(job: Job, command: list[str], output: str, calls: dict[str, int] | None) -> str:
    reports, summaries = launch(job, command, output)
    expect(summaries == [reports[0]["process"]["pid"]], f"summaries came from pids {summaries}")
    for rank, report in enumerate(reports):
        counts = bundle.counts(report)
        expect(counts == calls if calls else "cudaMalloc" in counts, f"rank {rank}: {counts}")
    return f"{RANKS} reports, one summary, {check_merge(job, reports)} calls merged"


def under_mpirun(job: Job) -> str:
    return check_job(job, mpirun() + program("examples/driver_api"), "rank-%r.json", DRIVER_API)


def one_name_for_all(job: Job) -> str:
    return check_job(job, mpirun() + program("examples/driver_api"), "run.json", DRIVER_API)


def every_summary(job: Job) -> str:
    command = mpirun() + program("examples/driver_api")
    reports, summaries = launch(job, command, "", GPUSHIM_SUMMARY="on")
    pids = sorted(report["process"]["pid"] for report in reports)
    expect(sorted(summaries) == pids, f"summaries came from pids {summaries}, not {pids}")
    return f"{RANKS} summaries when asked"


def under_torchrun(job: Job) -> str:
    command = [*torchrun(), "--no_python", *program("examples/driver_api")]
    return check_job(job, command, "rank-%r.json", DRIVER_API)


def training_under_torchrun(job: Job) -> str:
    return check_job(job, torchrun() + app("torch", "train")[1:], "", None)


CLUSTER = [
    Check("torchrun-training", training_under_torchrun),
    Check("torchrun", under_torchrun),
    Check("mpirun", under_mpirun),
    Check("mpirun-one-name", one_name_for_all),
    Check("mpirun-summaries", every_summary),
]
