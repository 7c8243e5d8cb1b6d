"""A compiled JAX function on small whole numbers, so that any algorithm gives the exact answer."""

import jax
import numpy


def step(matrix):
    return (matrix @ matrix.T + matrix) % 7


expected = numpy.random.default_rng(1).integers(7, size=(256, 256)).astype("float32")
actual = jax.device_put(expected, jax.devices("gpu")[0])
compiled = jax.jit(step)
for _ in range(100):
    expected, actual = step(expected), compiled(actual)
    assert (numpy.asarray(actual) == expected).all()
print(float(expected.sum()))
