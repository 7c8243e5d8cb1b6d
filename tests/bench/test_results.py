#!/usr/bin/env python3
"""The benchmark's rounds, verdicts, tables and chart, on made-up results."""

from __future__ import annotations

import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock
from xml.dom import minidom

sys.dont_write_bytecode = True
sys.path[0] = str(Path(__file__).resolve().parents[1])

from bench import catalog, chart, measure, tables, targets  # noqa: E402
from bench.server import Server, ServerError  # noqa: E402
from gpu.bundle import Json  # noqa: E402


def pair_results(times: dict[catalog.Row, float]) -> Json:
    rows = [
        {"name": row.name, "gpushim": row.pooled, "ns": measure.summarize([ns])}
        for row, ns in times.items()
    ]
    machine = {"gpu": "<b>&", "driver": "1"}
    return {"scenarios": {"pair": {"title": "t", "rows": rows}}, "machine": machine, "repeats": 1}


def judge(results: Json, work: str) -> Json:
    return next(target for target in targets.evaluate(results) if target["work"] == work)


class Results(unittest.TestCase):
    def test_the_fastest_peer_sets_the_bar(self) -> None:
        peers = {catalog.CUB: 400.0, catalog.RMM: 200.0, catalog.SHIM_UNTIMED: 1.0}
        for own, verdict in (100, "met"), (101, "MISSED"):
            target = judge(pair_results({**peers, catalog.SHIM_ASYNC: own}), "async pair")
            self.assertEqual((target["against"], target["verdict"]), ("RMM pool", verdict))

    def test_nothing_is_met_without_figures(self) -> None:
        for times in {}, {catalog.SHIM_ASYNC: 1.0}, {catalog.RMM: 1.0}:
            verdicts = {target["verdict"] for target in targets.evaluate(pair_results(times))}
            self.assertEqual(verdicts, {"not measured"})

    def test_noise_is_named_and_not_called_met(self) -> None:
        for ms, verdict in (100.5, "met"), (103, "within noise"), (105, "MISSED"):
            training = {"bare": measure.summarize([98, 100, 102]), "gpushim": {"median": ms}}
            self.assertEqual(judge({"training": training}, "PyTorch training")["verdict"], verdict)

    def test_every_row_runs_once_in_each_round(self) -> None:
        orders = [measure.take_turns(5, number) for number in range(4)]
        self.assertEqual([sorted(order) for order in orders], [list(range(5))] * 4)
        self.assertEqual(len({tuple(order) for order in orders}), 4)

    def test_units(self) -> None:
        shown = [tables.duration(ns) for ns in (None, 43.4, 999.6, 27908, 1.5e8)]
        self.assertEqual(shown, ["-", "43 ns", "1.00 us", "27.9 us", "150 ms"])

    def test_names_stay_text_in_the_chart(self) -> None:
        results = pair_results({catalog.RMM: 200, catalog.SHIM_ASYNC: 50})
        svg = minidom.parseString(chart.chart(results, ["pair"]))
        self.assertEqual(len(svg.getElementsByTagName("rect")), 3)
        self.assertEqual(len(svg.getElementsByTagName("b")), 0)

    def test_a_server_that_dies_is_reported_and_started_again(self) -> None:
        script = 'echo {}; read -r line; [ "$line" = live ] || exit 3; echo \'{"ns": 1}\''
        with Server(["/bin/sh", "-c", script], {}) as server:
            self.assertRaisesRegex(ServerError, "status 3", server.ask, "die")
            self.assertEqual(server.ask("live"), {"ns": 1})

    def test_a_row_that_fails_keeps_its_error_and_the_warm_up_does_not_count(self) -> None:
        script = """echo {}; n=0
            while read -r _ _ allocator _; do
                [ "$allocator" != cub ] || { echo '{"error": "broken"}'; continue; }
                echo '{"ns": '$((n += 10))', "threads": 1, "failures": 0}'
            done"""
        with measure.Bench(2, 1) as bench:
            bench.servers[None] = bench.enter_context(Server(["/bin/sh", "-c", script], {}))
            broken, timed = bench.time_rows(catalog.SCENARIOS[0], [catalog.CUB, catalog.RMM])
        self.assertEqual((broken["error"], "ns" in broken), ("broken", False))
        self.assertEqual(timed["ns"]["samples"], [20, 30])

    def test_a_report_that_never_comes_is_the_servers_error(self) -> None:
        with tempfile.TemporaryDirectory() as folder, mock.patch.object(Server, "_start"):
            server = measure.Observed((), Path(folder, "report.json"))
            self.assertRaisesRegex(ServerError, "kernels' times", server.kernels, 0)


if __name__ == "__main__":
    unittest.main()
