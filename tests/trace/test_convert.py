#!/usr/bin/env -S python3 -B
"""gpushim trace: its formats, and what it says of files that are not sound traces."""

import csv
import gzip
import json
import re
import unittest
from collections import Counter

from traces import (
    ALLOCATIONS,
    FIELDS,
    FIXTURE,
    FREE,
    GROWTH,
    MALLOC,
    MIB,
    RELEASE,
    SOURCE,
    Case,
    chunk,
    chunks,
    decode,
    encode,
)

HERE = {"context": 9, "device": 1, "thread": 7}
STORY = [
    {"kind": GROWTH, "time": 900, "address": 0x1000, "size": 4096, **HERE},
    {"kind": MALLOC, "time": 1500, "latency": 700, "address": 0x1000, "size": 1024, **HERE},
    {"kind": MALLOC, "time": 2000, "address": 0x2000, "size": 1025, "served": 10, **HERE},
    {"kind": FREE, "time": 5000, "latency": 30, "address": 0x1000, "served": 2, **HERE},
    {"kind": MALLOC, "time": 6000, "size": 1 << 60, "result": 2, "served": 22, **HERE},
    {"kind": RELEASE, "time": 3_723_000_004_000, "address": 0x1000, "size": 4096},
]


class Converting(Case):
    def convert(self, data, form, *flags, status=0):
        self.trace.write_bytes(data)
        return self.gpushim("trace", self.trace, "--format", form, *flags, status=status)

    def page_data(self, data):
        page = self.convert(data, "html").stdout.decode()
        return json.loads(re.search('id="data">(.*?)</script>', page)[1])


class Formats(Converting):
    def test_rmm(self):
        late = {"kind": FREE, "time": 90_000 * 10**9, "address": 0x2000, "stream": 0xAB, **HERE}
        self.assertEqual(
            self.convert(encode([*STORY, late]), "rmm").stdout.decode().splitlines(),
            [
                "Thread,Time,Action,Pointer,Size,Stream",
                "7,00:00:00.000001,allocate,0x1000,1024,0x0",
                "7,00:00:00.000002,allocate,0x2000,1025,0x0",
                "7,00:00:00.000005,free,0x1000,1024,0x0",
                f"7,00:00:00.000006,allocate failure,0x0,{1 << 60},0x0",
                "7,25:00:00.000000,free,0x2000,1025,0xab",
            ],
        )

    def test_a_window_has_no_free_without_its_allocation(self):
        rows = self.convert(encode(STORY), "rmm", "--from", "2us", "--to", "5us").stdout
        self.assertEqual(rows.splitlines()[1:], [b"7,00:00:00.000002,allocate,0x2000,1025,0x0"])

    def test_perfetto(self):
        events = json.loads(self.convert(encode(STORY), "perfetto").stdout)["traceEvents"]
        counters = [(e["name"], e["ts"], e["args"]["bytes"]) for e in events if e["ph"] == "C"]
        live, reserved = "GPU 0 live", "GPU 0 reserved"
        wanted = [(reserved, 0.9, 4096), (live, 1.5, 1024), (live, 2, 2049), (live, 5, 1025)]
        self.assertEqual(counters, [*wanted, (reserved, 3_723_000_004, 0)])
        slices = [e for e in events if e["ph"] == "X"]
        self.assertEqual([(e["ts"], e["dur"]) for e in slices[::2]], [(0.8, 0.7), (5, 0.03)])
        wanted = {"address": "0x2000", "size": 1025, "device": 0, "served": "cached block"}
        self.assertEqual(slices[1]["args"], wanted)
        self.assertEqual(slices[3]["args"]["served"], "forwarded: pool could not grow")

    def test_page(self):
        data = self.page_data(encode(STORY))
        keys = ("peak_live_bytes", "peak_reserved_bytes", "peak_ns", "left_bytes", "hits")
        self.assertEqual([data[key] for key in keys], [2049, 4096, 2000, 1025, 1])
        blocks = [(block["address"], block["ended_ns"]) for block in data["largest"]]
        self.assertEqual(blocks, [("0x2000", None), ("0x1000", 5000)])
        self.assertEqual(data["sizes"][10:12], [[1, 1024], [1, 1025]])
        self.assertEqual(data["lifetimes"][2:5], [[0, 0], [1, 1024], [0, 0]])
        self.assertEqual(data["slots"][:2], [[0, 2049, 4096], [1025, 1025, 4096]])

    def test_text_follows_the_locale(self):
        self.trace.write_bytes(encode(STORY[:4], command="é".encode())[:-1])
        plain, fine = (
            self.gpushim("trace", self.trace, env={"LANG": name}) for name in ("C", "C.UTF-8")
        )
        self.assertIn(b"1.50 us    5.00 us\n", plain.stdout)
        wanted = plain.stdout.decode().replace(" us", " µs").replace(r"\xc3\xa9", "é")
        self.assertEqual(fine.stdout.decode(), wanted)
        self.assertIn("at 5.00 us and", plain.stderr)
        self.assertIn("at 5.00 µs and", fine.stderr)

    def test_a_command_stays_text(self):
        data = encode([], command=b'</script>"\x1b[31m\xff')
        text = '</script>"\x1b[31m\ufffd'
        self.assertEqual(self.page_data(data)["command"], text)
        events = json.loads(self.convert(data, "perfetto").stdout)["traceEvents"]
        self.assertEqual(events[0]["args"]["name"], text)
        self.assertNotIn(b"\x1b", self.convert(data, "text").stdout)

    def test_the_output_names_the_format_and_is_never_the_trace(self):
        self.gpushim("trace", FIXTURE, "-o", "log.csv")
        self.assertTrue((self.folder / "log.csv").read_text().startswith("Thread,"))
        done = self.convert(encode(STORY), "rmm", "-o", "run.trace", status=2)
        self.assertIn("is the trace itself", done.stderr)
        self.assertEqual(self.trace.read_bytes(), encode(STORY))


class VersionOne(Converting):
    """The fixture is `workload tour 1` on the simulated driver. It is never to be made again."""

    def test_it_opens_whole(self):
        data = FIXTURE.read_bytes()
        trace = decode(data)
        done = self.convert(data, "perfetto")
        shown = [e for e in json.loads(done.stdout)["traceEvents"] if e["ph"] in "Xi"]
        self.assertEqual(done.stderr, "")
        self.assertEqual([e["tid"] for e in shown], [event.thread for event in trace.events])
        self.assertEqual(len({e["name"] for e in shown}), 29)
        served = Counter(e["args"].get("served") for e in shown)
        ways = ("cached block", "after an event or sync", "forwarded: open capture")
        self.assertEqual([served[words] for words in ways], [2, 1, 1])

        rows = list(csv.DictReader(self.convert(data, "rmm").stdout.decode().splitlines()))
        sizes = [int(row["Size"]) for row in rows if row["Action"] != "free"]
        self.assertEqual(sizes, [call.size for call in trace.calls if call.kind in ALLOCATIONS])
        page = self.page_data(data)
        self.assertEqual((page["peak_live_bytes"], page["left_bytes"]), (40 * MIB, 12345))
        replay = json.loads(self.gpushim("replay", FIXTURE, "--format", "json").stdout)
        self.assertEqual(replay["limits"][0]["requests"], 16)

    def test_what_a_later_release_may_add_is_skipped(self):
        later = [{**event, "new": 1 << 40} for event in [{"kind": 200, "time": 1}, *STORY]]
        done = self.convert(encode(later, fields=(*FIELDS, "new")), "rmm")
        self.assertEqual(done.stdout, self.convert(encode(STORY), "rmm").stdout)

    def test_the_manual_lists_every_kind(self):
        header = (SOURCE / "src/trace/format.h").read_text()
        manual = (SOURCE / "docs/trace-format.md").read_text()
        kinds = re.findall(r'X\(TRACE_\w+, (\d+), "(.*?)"', header)
        self.assertEqual(len(kinds), 29)
        for number, name in kinds:
            self.assertRegex(manual, rf"\| {number} \| `?{name}`? \|")


class Unsound(Converting):
    def refusal(self, data):
        done = self.convert(data, "rmm", status=2)
        self.assertEqual((done.stdout, done.stderr.count("\n")), (b"", 1))
        return done.stderr

    def test_every_cut_reads_up_to_it(self):
        data = encode(STORY)
        whole = self.convert(data, "rmm").stdout
        first_event = list(chunks(data))[1][0]
        lengths = set()
        for length in range(1, len(data), 2):
            if length < first_event:
                self.assertIn("cut short before its first event", self.refusal(data[:length]))
                continue
            done = self.convert(data[:length], "rmm")
            self.assertIn("cut short", done.stderr)
            self.assertTrue(whole.startswith(done.stdout))
            lengths.add(len(done.stdout.splitlines()))
        self.assertEqual(lengths, {1, 2, 3, 4, 5})

    def test_every_changed_byte_is_noticed(self):
        data = encode(STORY[:2])
        for at in range(len(data)):
            cause = "not a gpushim trace" if at < 16 else "of version" if at < 20 else "checksum"
            self.assertIn(cause, self.refusal(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]))

    def test_causes_are_named(self):
        data = FIXTURE.read_bytes()
        head = data[: list(chunks(data))[1][0]]
        for cause, bad in {
            "is empty": b"",
            "gzip": gzip.compress(data),
            "is a report": (FIXTURE.parent / "report-v1.json").read_bytes(),
            "RMM log": self.convert(data, "rmm").stdout,
            "altered as text": data.replace(b"\r\n", b"\n"),
            "two files are joined": data + data,
            "malformed event": head + chunk(1, b"\x01\x80"),
            "impossible lane": head + chunk(1 << 20, b"\x01\x01\x00"),
            "impossible length": head + chunk(1, bytes(200_000)),
        }.items():
            self.assertIn(cause, self.refusal(bad))
        self.assertIn("No such file", self.gpushim("trace", "absent", status=2).stderr)
        self.assertIn("directory", self.gpushim("replay", ".", status=2).stderr)

    def test_the_part_before_damage_can_be_read(self):
        data = FIXTURE.read_bytes()
        length = int(re.search(r"head -c (\d+)", self.refusal(data[:-1] + b"?"))[1])
        self.assertEqual(
            self.convert(data[:length], "rmm").stdout, self.convert(data, "rmm").stdout
        )

    def test_what_is_missing_is_told(self):
        data = encode([STORY[2], STORY[2], STORY[3]], lost=3)
        notes = self.convert(data, "text").stderr
        self.assertRegex(notes, "no memory to record: 3.\n.*other half is not in the trace.*: 2.\n")
        self.assertEqual(len(self.page_data(data)["notes"]), 2)


if __name__ == "__main__":
    unittest.main()
