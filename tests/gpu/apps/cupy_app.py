"""CuPy with its own pool off, so that each temporary is a cudaMalloc and a cudaFree."""

import cupy
import numpy

cupy.cuda.set_allocator(None)
total = 0
for step in range(100):
    values = numpy.arange(200_000 + 100 * step)
    result = cupy.asnumpy(cupy.asarray(values) * step + 1)
    assert (result == values * step + 1).all()
    total += int(result.sum())
print(total)
