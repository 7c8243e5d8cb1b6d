"""PyTorch inside NVTX ranges. With an argument, its own profiler starts "first" or "later"."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

import torch


def work(name, times):
    with torch.cuda.nvtx.range(name):
        values = torch.ones(1 << 16, device="cuda")
        for _ in range(times):
            values.sin_()
        torch.cuda.synchronize()


@contextlib.contextmanager
def profiled():
    """Prints how many kernels the profiler saw, and whether their times are plausible."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        yield
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.json")
        profiler.export_chrome_trace(str(trace))
        events = json.loads(trace.read_text())["traceEvents"]
    times = sorted(event["dur"] for event in events if event.get("cat") == "kernel")
    print(len(times), bool(times) and 0.5 < times[len(times) // 2] < 20)
    print("median kernel, in us:", times[len(times) // 2 :][:1], file=sys.stderr)


if __name__ == "__main__":
    when = sys.argv[1:]
    with profiled() if when == ["first"] else contextlib.nullcontext():
        work("warm-up", 10)
    with profiled() if when else contextlib.nullcontext():
        work("measured", 1000)
