"""A Triton kernel, which is loaded and launched through the driver API."""

import torch
import triton
import triton.language as tl

COUNT = 1 << 20


@triton.jit
def next_term(source, target, block: tl.constexpr):
    offsets = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + offsets, (tl.load(source + offsets) * 5 + 1) % 65521)


expected = torch.arange(COUNT, dtype=torch.int32)
actual = expected.cuda()
for _ in range(50):
    source, actual = actual, torch.empty_like(actual)
    next_term[(COUNT // 1024,)](source, actual, block=1024)
    expected = (expected * 5 + 1) % 65521
assert torch.equal(actual.cpu(), expected)
print(int(expected.sum()))
