#!/usr/bin/env python3
"""Calls gpushim through ctypes to leave a warm-up out of the report. It also runs without it.

The steps call the driver so that nothing need be installed; they could as well be CuPy's.
"""

import ctypes
import os

# The process itself has the functions if the library is preloaded. Do not load it by name.
process = ctypes.CDLL(None)
active = hasattr(process, "gpushim_v1_active") and process.gpushim_v1_active()
cuda = ctypes.CDLL("libcuda.so.1")


def shim(name: str, *arguments: object) -> None:
    error = getattr(process, f"gpushim_v1_{name}")(*arguments)
    if error:
        raise OSError(error, os.strerror(error))


def figure(name: str) -> int:
    value = ctypes.c_uint64()
    shim("figure", name.encode(), ctypes.byref(value))
    return value.value


def check(result: int) -> None:
    if result:
        raise SystemExit(f"CUDA error {result}")


def run_steps(steps: int) -> None:
    block = ctypes.c_uint64()
    for _ in range(steps):
        check(cuda.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(4 << 20)))
        check(cuda.cuMemFree_v2(block))


def main() -> None:
    context = ctypes.c_void_p()
    check(cuda.cuInit(0))
    check(cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0))
    check(cuda.cuCtxSetCurrent(context))

    run_steps(10)
    if active:
        shim("reset_histograms")
    run_steps(100)

    if not active:
        print("done, without gpushim")
        return
    released = ctypes.c_uint64()
    shim("trim", ctypes.byref(released))
    hits, requests = figure("hits"), figure("requests")
    print(f"{hits} hits in {requests} requests; {released.value} bytes released")
    shim("write_report", b"steady.json")


if __name__ == "__main__":
    main()
