#!/usr/bin/env python3
"""GPUSHIM_STACKS: the figures of known call sites, and how the command names them."""

from __future__ import annotations

import re
import shutil
import subprocess
import unittest

from programs import BUILD, PROGRAMS, SOURCE, Case, Json
from support import HOSTILE

SITES = PROGRAMS / "sites"
LINES = {
    found[1]: number
    for number, line in enumerate((SOURCE / "tests/debugging/sites.c").read_text().split("\n"), 1)
    if (found := re.search(r"site: (\w+)", line))
}
FIGURES = ("name", "count", "bytes", "bytes_at_peak", "unfreed_blocks", "unfreed_bytes")
KNOWN = [
    ("cudaMalloc", 1, 0, 0, 0, 0),
    ("cudaMalloc", 1, 3000, 3000, 1, 3000),
    ("cudaMalloc", 1, 64 << 20, 64 << 20, 0, 0),
    ("cudaMallocAsync", 100, 100000, 0, 0, 0),
    ("cudaMallocManaged", 1, 5000, 0, 1, 5000),
]
needs_libdw = unittest.skipUnless(
    "define HAVE_ELFUTILS_LIBDWFL_H" in (BUILD / "config.h").read_text(), "built without libdw"
)


def figures(report: Json) -> list[tuple[object, ...]]:
    return sorted(tuple(site[key] for key in FIGURES) for site in report["stacks"]["sites"])


class Stacks(Case):
    def record(self, scenario: str, program: object = SITES, **variables: str) -> Json:
        self.preloaded(program, scenario, GPUSHIM_STACKS="on", **variables)
        return self.report()

    def test_figures_with_the_pool_on_and_off(self) -> None:
        for pool in ("on", "off"):
            report = self.record("known", GPUSHIM_POOL=pool)
            self.assertEqual(figures(report), KNOWN)
            often = max(report["stacks"]["sites"], key=lambda site: site["count"])
            totals = {call["name"]: call["total_ns"] for call in report["calls"]}
            self.assertEqual(often["allocate_ns"], totals["cudaMallocAsync"])
            self.assertTrue(0 < often["free_ns"] < totals["cudaFreeAsync"])

    def test_off_by_default(self) -> None:
        self.preloaded(SITES, "known")
        self.assertNotIn("stacks", self.report())

    def test_threads_share_a_site(self) -> None:
        (site,) = self.record("threads")["stacks"]["sites"]
        self.assertEqual((site["count"], site["unfreed_blocks"]), (400, 0))

    def test_a_reset_ends_blocks_but_does_not_free_them(self) -> None:
        wanted = [(1024, 0, 0, 0), (8 << 20, 0, 1, 8 << 20), (16 << 20, 16 << 20, 1, 16 << 20)]
        self.assertEqual([site[2:] for site in figures(self.record("reset"))], wanted)

    def test_a_child_starts_afresh(self) -> None:
        self.assertEqual(len(figures(self.record("fork"))), 1)
        (child,) = self.folder.glob("run.*.json")
        self.assertEqual(figures(self.report(child.name)), [("cudaMalloc", 1, 0, 0, 0, 0)])

    def test_memory_is_bounded(self) -> None:
        (site,) = self.record("deep")["stacks"]["sites"]
        self.assertEqual(len(site["frames"]), 32)
        sites = self.record("many")["stacks"]["sites"]
        self.assertEqual((len(sites), sum(site["count"] for site in sites)), (4097, 5000))
        self.assertEqual(sites[-1]["name"], "(other sites)")

    def test_merge_adds_equal_sites(self) -> None:
        self.record("known")
        shutil.move(self.folder / "run.json", self.folder / "first.json")
        self.record("known")
        self.gpushim("merge", "first.json", "run.json", "-o", "sum.json")
        doubled = [(name, *(2 * number for number in numbers)) for name, *numbers in KNOWN]
        self.assertEqual(figures(self.report("sum.json")), doubled)

    def test_the_summary_has_offsets(self) -> None:
        said = self.preloaded(SITES, "known", GPUSHIM_STACKS="on", GPUSHIM_SUMMARY="on").stderr
        self.assertRegex(said, r"by count\n-+\n +100 .* #1 +sites\+0x")
        self.assertNotIn("libgpushim", said)

    @needs_libdw
    def test_sites_are_named_without_the_runtimes_frames(self) -> None:
        self.record("known")
        named = self.json("report", "run.json")
        places = {
            site["bytes"]: [(frame.get("function"), frame.get("line")) for frame in site["frames"]]
            for site in named["stacks"]["sites"]
        }
        self.assertEqual(places[100000][0], ("often", LINES["often"]))
        self.assertEqual(places[3000][0], ("known", LINES["leaked"]))
        wanted = [("inlined", LINES["inlined"]), ("known", LINES["large"])]
        self.assertEqual(places[64 << 20][:2], wanted)

        text = self.gpushim("report", "run.json").stdout
        for title, name in ("by count", "often"), ("at the peak", "inlined"), ("freed", "late"):
            self.assertRegex(text, rf"{title}\n-+\n.* sites\.c:{LINES[name]} in ")
        page = self.gpushim("report", "run.json", "--format=html").stdout
        self.assertIn(f"sites.c:{LINES['often']} in often", page)

        both = self.json("report", self.save("named.json", named), "run.json")
        self.assertEqual([site[1] for site in figures(both)], [2, 2, 2, 200, 2])

    @needs_libdw
    def test_a_stripped_changed_or_missing_program_gets_offsets(self) -> None:
        program = self.folder / "app"
        shutil.copy(SITES, program)
        self.record("known", program)
        changed, missing = "has changed since the run", "is missing"
        for change, notes in (
            (lambda: subprocess.run(["strip", program], check=True), []),
            (lambda: shutil.copy(BUILD / "examples/warm_up", program), [changed]),
            (program.unlink, [missing]),
        ):
            change()
            words = self.words("report", "run.json")
            self.assertRegex(words, r"#1 app\+0x[0-9a-f]+ \d")
            self.assertEqual([note for note in (changed, missing) if note in words], notes)
            self.assertNotIn("sites.c", words)

    @needs_libdw
    def test_a_program_with_no_build_id_is_known_by_its_date(self) -> None:
        program = self.folder / "app"
        subprocess.run(["objcopy", "-R", ".note.gnu.build-id", SITES, program], check=True)
        self.record("known", program)
        self.assertIn("sites.c:", self.words("report", "run.json"))
        program.write_bytes(program.read_bytes() + b"\0")
        self.assertIn("has changed since the run", self.words("report", "run.json"))

    @needs_libdw
    def test_the_command_runs_with_no_usable_libdw(self) -> None:
        self.record("known")
        self.save("libdw.so.1", b"")
        words = self.words("report", "run.json", LD_LIBRARY_PATH=str(self.folder))
        self.assertIn("sites+0x", words)
        self.assertIn("libdw.so.1 is not installed", words)

    def test_names_stay_text_and_damage_is_named(self) -> None:
        report = self.record("known")
        frame = report["stacks"]["sites"][0]["frames"][0]
        frame.update(function=HOSTILE, file=HOSTILE)
        self.save("odd.json", report)
        self.assertNotIn("\x1b", self.words("report", "odd.json"))
        self.assertNotIn("<img", self.words("report", "odd.json", "--format=html"))
        frame["module"] = 99
        self.assertIn('"module"', self.words("report", self.save("bad.json", report), status=2))


if __name__ == "__main__":
    unittest.main()
