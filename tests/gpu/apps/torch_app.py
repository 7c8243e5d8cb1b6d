"""Small deterministic PyTorch jobs. Each prints a digest of its result, or a kernel count."""

import hashlib
import json
import sys
import tempfile
import time
from pathlib import Path

import torch
from torch import nn

STEPS = 30


def show(*tensors):
    digest = hashlib.sha256()
    for tensor in tensors:
        assert tensor.isfinite().all()
        digest.update(tensor.detach().cpu().numpy().tobytes())
    print(digest.hexdigest())


def make_model():
    layers = nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 30 * 30, 10)
    return nn.Sequential(*layers).cuda()


def make_batch(size, device="cuda"):
    return torch.randn(size, 3, 32, 32).to(device), torch.randn(size, 10).to(device)


def step(model, images, targets, reduce=lambda gradient: None):
    loss = nn.functional.mse_loss(model(images), targets)
    gradients = torch.autograd.grad(loss, list(model.parameters()))
    with torch.no_grad():
        for parameter, gradient in zip(model.parameters(), gradients):
            reduce(gradient)
            parameter -= 1e-3 * gradient


def train(reduce=lambda gradient: None):
    model = make_model()
    for number in range(STEPS):
        step(model, *make_batch(32 + number % 3 * 16), reduce)
    show(*model.parameters())


def graphs():
    """Replays a captured step between eager ones, whose memory the graph must leave alone."""
    model, other = make_model(), make_model()
    images, targets = make_batch(32)
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        step(model, images, targets)
    with torch.cuda.graph(graph, stream=side):
        step(model, images, targets)
        # Autograd's thread needs the interpreter to drop its last tensors. If the capture ended
        # first, it would free a graph's memory outside the graph and abort, even with no shim.
        time.sleep(0.5)
    for _ in range(STEPS):
        images.copy_(make_batch(32)[0])
        graph.replay()
        step(other, *make_batch(48))
    show(*model.parameters(), *other.parameters())


def loader():
    """The workers are forked after CUDA has started, once for each epoch."""
    model = make_model()
    data = torch.utils.data.TensorDataset(*make_batch(256, "cpu"))
    batches = torch.utils.data.DataLoader(
        data, batch_size=32, num_workers=2, pin_memory=True, multiprocessing_context="fork"
    )
    for _ in range(2):
        for batch in batches:
            step(model, *(part.cuda(non_blocking=True) for part in batch))
    show(*model.parameters())


def nccl():
    with tempfile.TemporaryDirectory() as folder:
        torch.distributed.init_process_group("nccl", f"file://{folder}/store", rank=0, world_size=1)
        train(torch.distributed.all_reduce)
        torch.distributed.destroy_process_group()


def profile(library):
    """Prints how many kernels the profiler saw. All of the process's GPU work is inside it."""
    work = {
        "cublas": lambda x: x[0, 0] @ x[0, 1],
        "cufft": torch.fft.rfft2,
        "cudnn": lambda x: nn.functional.conv2d(x, x[:, :, :3, :3].contiguous()),
    }[library]
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        values = torch.randn(8, 8, 256, 256, device="cuda")
        for _ in range(100):
            work(values)
        torch.cuda.synchronize()
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.json")
        profiler.export_chrome_trace(str(trace))
        events = json.loads(trace.read_text())["traceEvents"]
    print(sum(event.get("cat") == "kernel" for event in events))


if __name__ == "__main__":
    torch.manual_seed(1)
    torch.backends.cudnn.deterministic = True
    jobs = {job.__name__: job for job in (train, graphs, loader, nccl, profile)}
    jobs[sys.argv[1]](*sys.argv[2:])
