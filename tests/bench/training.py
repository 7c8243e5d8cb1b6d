"""Trains a small transformer on PyTorch's own allocator: each line of stdin asks for some steps.

The model is small on purpose. Its steps are mostly launches, which is where the shim costs most.
"""

import json
import sys
import time

import torch


def main() -> None:
    torch.set_num_threads(1)
    layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)
    inputs, targets = torch.randn(2, 32, 128, 256, device="cuda")

    def ms_per_step(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(inputs), targets).backward()
            optimizer.step()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) * 1000 / steps

    ms_per_step(10)
    print(json.dumps({"torch": torch.__version__}), flush=True)
    for line in sys.stdin:
        ms_per_step(2)
        print(json.dumps({"ms": ms_per_step(int(line))}), flush=True)


if __name__ == "__main__":
    main()
