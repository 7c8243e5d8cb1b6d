#!/usr/bin/env -S python3 -B
"""gpushim replay, against runs of the library on the simulated driver."""

import json
import unittest

from traces import FREE, MALLOC, MIB, Case, encode

FIGURES = ("requests", "hits", "frees", "driver_allocations", "driver_frees", "peak_reserved_bytes")


class Replay(Case):
    def replay(self, *flags):
        return json.loads(self.gpushim("replay", self.trace, "--format", "json", *flags).stdout)

    def assert_exact(self, name, count, limits, **recorded_with):
        self.workload(name, count, **recorded_with)
        rows = {
            row["limit"]: row for row in self.replay("--pool-limit", ",".join(limits))["limits"]
        }
        for limit in limits:
            real = self.figures(name, count, trace="", pool_limit=limit)
            predicted = rows[limit]
            self.assertEqual(
                [predicted[key] for key in FIGURES], [real[key] for key in FIGURES], limit
            )
        self.assertGreater(len({rows[limit]["hits"] for limit in limits}), 1)

    def test_predictions_are_exact_for_one_thread(self):
        for name in ("plain", "mix", "cross"):
            for pool in ("on", "off"):
                with self.subTest(name=name, pool=pool):
                    self.assert_exact(name, 4500, ["0", "16MiB", "128MiB", "10%"], pool=pool)

    def test_a_stream_that_lags(self):
        """Exact only at the recorded limit: elsewhere it rests on times, which vary."""
        for limit in ("32MiB", "10%"):
            real = self.figures("lagging", 1000, pool_limit=limit)
            predicted = self.replay("--pool-limit", limit)["limits"][0]
            self.assertEqual([predicted[key] for key in FIGURES], [real[key] for key in FIGURES])
            self.workload("lagging", 1000, pool="off")
            hopeful = self.replay("--pool-limit", limit)["limits"][0]
            self.assertGreater(hopeful["hits"], real["hits"])

    def test_resets_captures_failures_and_driver_pools(self):
        for pool in ("on", "off"):
            self.assert_exact("tour", 3, ["0", "10%"], pool=pool)

    def write_rounds(self, sizes, gap_ns, first_ns=0):
        events, here = [], {"context": 9, "device": 1}
        for start in range(first_ns, first_ns + 10 * gap_ns, gap_ns):
            for kind in (MALLOC, FREE):
                for address, size in enumerate(sizes, 1):
                    events.append(
                        {"kind": kind, "time": start, "address": address, "size": size, **here}
                    )
        self.trace.write_bytes(encode(events))

    def test_decay_goes_by_the_traces_clock(self):
        self.write_rounds([8 * MIB], 3600 * 10**9)
        for decay, hits in (("5s", 0), ("59min", 0), ("61min", 9), ("off", 9)):
            row = self.replay("--pool-limit", "1G", "--pool-decay", decay)["limits"][0]
            self.assertEqual(row["hits"], hits, decay)

    def test_the_length_of_the_start_up_changes_nothing(self):
        """The pauses are so near the decay that it matters where the pool's rounds fall."""
        hits = set()
        for start_up_ms in range(0, 250, 25):
            self.write_rounds([8 * MIB], 1130 * 10**6, start_up_ms * 10**6)
            hits.add(self.replay("--pool-limit", "1G", "--pool-decay", "1s")["limits"][0]["hits"])
        self.assertEqual(len(hits), 1)
        self.assertIn(hits.pop(), range(1, 9))

    def test_the_recorded_decay_is_the_default(self):
        self.workload("pauses", 3, pool_decay="10ms")
        result = self.replay()
        self.assertEqual((result["pool_decay"], result["smallest_limit"]), ("10ms", None))

    def test_the_smallest_limit_is_named(self):
        self.write_rounds([8 * MIB] * 5, 1000)
        self.assertEqual(self.replay()["smallest_limit"], "40MiB")
        self.assertEqual(self.replay("--keep", "80%")["smallest_limit"], "32MiB")
        text = self.gpushim("replay", self.trace).stdout
        self.assertIn(b"GPUSHIM_POOL_LIMIT=40MiB is", text)
        self.assertIn(b"The limit bounds only idle memory", text)

    def test_bad_flags(self):
        for flag, value in (
            ("--pool-limit", "1G,,2G"),
            ("--pool-limit", "lots"),
            ("--pool-limit", ",".join(["1G"] * 65)),
            ("--pool-decay", "soon"),
            ("--keep", "101%"),
        ):
            self.assertIn(
                f"{flag} takes", self.gpushim("replay", "x", flag, value, status=2).stderr
            )


if __name__ == "__main__":
    unittest.main()
