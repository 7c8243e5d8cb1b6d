"""The gpushim command, on the real examples."""

from __future__ import annotations

import json
import shlex

from .harness import Check, Job, expect, program


def gpushim(*arguments: str) -> list[str]:
    return program("bin/gpushim", *arguments)


def doctor(job: Job) -> str:
    lines = job.bare(gpushim("doctor")).stdout.splitlines()
    proofs = [line for line in lines if line.split()[:2] == ["ok", "interception"]]
    expect(proofs, "doctor did not prove interception")
    return proofs[0].split(None, 2)[2]


def run_and_report(job: Job) -> str:
    example = program("examples/vector_add")
    run = job.bare(gpushim("run", "--require-active", "-o", "run.json", "--", *example))
    expect("0 wrong" in run.stdout, "the example's result was lost")
    table = job.bare(gpushim("report", "run.json", "--format", "csv", "--call", "cudaLaunchKernel"))
    launches = table.last_line().split(",")[2]
    expect(launches == "1000", f"{launches} launches were reported, not 1000")
    return "1000 launches in the CSV"


def top(job: Job) -> str:
    example = program("examples/thrust_sort")
    run = gpushim("run", "--pool=off", "--interval=20ms", "-o", "live.json", "--", *example)
    watch = gpushim("top", "--delay=20ms", "live.json")
    script = f"rm -f live.json; {shlex.join(run)} >&2 & {shlex.join(watch)} && wait $!"
    frames = job.bare(["sh", "-c", script]).stdout
    live = frames.count(": 1 running")
    expect(live, "top never saw the program running")
    expect("\ncudaMalloc " in frames, "top showed no recent cudaMalloc")
    expect(" finished " in frames, "top did not see the program finish")
    return f"{live} frames while it ran"


def ab(job: Job, example: str, repeats: int) -> str:
    """Returns the answer, as one line."""
    folder = job.folder / "reports"
    for old in folder.glob("*/run-*.json"):
        old.unlink()
    flags = ["--same-output", f"--repeats={repeats}", f"--keep={folder}"]
    output = job.bare(gpushim("ab", *flags, "--", *program(example))).stdout
    answers = [part for part in output.split("\n\n") if part.startswith(("Gain:", "There is no"))]
    expect(answers, "ab gave no answer")
    return " ".join(answers[0].split()).replace(" To use it:", "")


def ab_thrust_sort(job: Job) -> str:
    answer = ab(job, "examples/thrust_sort", 7)
    expect(answer.startswith("Gain:"), answer)
    sides = ["reports/measured", "reports/pooled"]
    rule = "--fail-if=cudaMalloc.p50>+100%"
    job.bare(gpushim("compare", *sides, rule, "-o", "comparison.html"))
    backwards = job.bare(gpushim("compare", *reversed(sides), rule, "--format=json"), 1)
    expect(json.loads(backwards.stdout)["gates"][0]["failed"], "the gate is not marked as failed")
    return answer


def ab_vector_add(job: Job) -> str:
    answer = ab(job, "examples/vector_add", 4)
    expect("no gain" in answer, answer)
    return answer


COMMAND = [
    Check("doctor", doctor),
    Check("run", run_and_report),
    Check("top", top, alone=True),
    Check("ab-thrust-sort", ab_thrust_sort, alone=True),
    Check("ab-vector-add", ab_vector_add, alone=True),
]
