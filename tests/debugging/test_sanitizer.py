#!/usr/bin/env python3
"""Each sign of compute-sanitizer is enough to turn the pool off, and a profiler's is not."""

from __future__ import annotations

import shutil
import unittest

from programs import BUILD, LIBRARY, Case

EXAMPLE = BUILD / "examples/driver_api"
SIGNS = {
    "NV_SANITIZER_INJECTION_TRANSPORT_TYPE": "uds",
    "NV_SANITIZER_INJECTION_PORT_RANGE_BEGIN": "0",
    "NV_SANITIZER_INJECTION_PORT_BASE": "49152",
    "NVTX_INJECTION64_PATH": "libsanitizer-collection.so",
    "CUDA_INJECTION64_PATH": "/opt/cuda/libsanitizer-collection.so",
}


class Sanitizer(Case):
    def assert_stands_down(self, sign: str, **variables: str) -> None:
        said = self.preloaded(EXAMPLE, **variables).stderr
        self.assertEqual(said.count(f"compute-sanitizer is attached ({sign} is present)"), 1)
        report = self.report()
        pool = report["pool"]
        self.assertEqual(report["settings"]["GPUSHIM_POOL"], "off")
        self.assertGreater(pool["requests"], 0)
        self.assertEqual(pool["forwarded"]["pool_off"], pool["requests"] + pool["frees"])

    def test_each_variable(self) -> None:
        for name, value in SIGNS.items():
            with self.subTest(name):
                self.assert_stands_down(name, GPUSHIM_POOL="on", **{name: value})

    def test_its_library(self) -> None:
        name = "libsanitizer-collection.so"
        stand_in = shutil.copy(BUILD / "tests/gpu/.libs/witness.so", self.folder / name)
        self.assert_stands_down(name, LD_PRELOAD=f"{stand_in}:{LIBRARY}")

    def test_a_profiler_keeps_the_pool(self) -> None:
        profiler = dict.fromkeys(("NVTX_INJECTION64_PATH", "CUDA_INJECTION64_PATH"), "libTools.so")
        self.assertNotIn("sanitizer", self.preloaded(EXAMPLE, **profiler).stderr)
        self.assertGreater(self.report()["pool"]["hits"], 0)

    def test_nothing_to_say_if_the_pool_is_off(self) -> None:
        self.assertNotIn("sanitizer", self.preloaded(EXAMPLE, GPUSHIM_POOL="off", **SIGNS).stderr)


if __name__ == "__main__":
    unittest.main()
