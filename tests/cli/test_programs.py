#!/usr/bin/env python3
"""The subcommands that run or follow programs, over the simulated driver."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
import unittest
from collections import Counter

from support import BUILD, EXAMPLE, GPUSHIM, LIBRARY, Case, environment, report

# Leaves a made-up report, so that what ab decides does not depend on this machine's clock. Bare,
# it is the slowest by far.
PRETEND = """
if [ -z "$GPUSHIM_OUTPUT" ]; then exec sleep 0.25; fi
name=$GPUSHIM_POOL-${GPUSHIM_FREE:-wait}
[ "$name" != on-ordered ] || [ -e "$name.json" ] || exit 9
cp "$name.json" "$GPUSHIM_OUTPUT"
"""

# The same, with a report of its own for each mode and repeat. It counts them in `order`.
PRETEND_EACH = """
name=${GPUSHIM_SERIALIZE:-${GPUSHIM_FREE:-${GPUSHIM_POOL:-bare}}}
echo "$name" >>order
if [ "$name" = bare ]; then exec sleep 0.25; fi
cp "$name-$(grep -cx "$name" order).json" "$GPUSHIM_OUTPUT"
"""
POOLED_MODES = ("on", "ordered", "submit", "device", "sync")


class Run(Case):
    def test_flags_become_settings(self):
        flags = ["--pool-limit", "1G", "--free=ordered", "-o", "r.json", "--require-active"]
        done = self.gpushim("run", *flags, "--", EXAMPLE, TMPDIR=str(self.folder))
        self.assertIn("0 wrong", done.stdout)
        self.assertNotRegex(done.stderr, "no CUDA call|not a setting")
        settings = self.json("report", "r.json")["settings"]
        self.assertEqual(settings["GPUSHIM_POOL_LIMIT"], "1GiB")
        self.assertEqual(settings["GPUSHIM_FREE"], "ordered")
        self.assertEqual(os.listdir(self.folder), ["r.json"])
        help_text = self.words("run", "--help")
        for name in settings:
            self.assertIn(f"--{name[8:].lower().replace('_', '-')} VALUE", help_text)
        self.assertIn("expected wait or ordered", self.words("run", "--free=x", "true", status=2))

    def test_another_preload_is_kept(self):
        for before in ("libm.so.6", f"{LIBRARY} libm.so.6"):
            done = self.gpushim("run", "printenv", "LD_PRELOAD", LD_PRELOAD=before)
            self.assertEqual(done.stdout, f"libm.so.6:{LIBRARY}\n")

    def test_status_and_inactivity(self):
        self.assertIn("no CUDA call was seen", self.words("run", "true"))
        self.gpushim("run", "--require-active", "true", status=1)
        self.gpushim("run", "--require-active", "sh", "-c", "exit 7", status=7)
        self.gpushim("run", "--require-active", "sh", "-c", '"$0"; true', EXAMPLE)
        self.gpushim("run", "sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)
        self.assertIn("cannot run ./gone", self.words("run", "./gone", status=127))
        self.gpushim("run", "./" + self.save("text", b""), status=126)

    def test_signals_are_passed_on(self):
        script = "trap 'exit 42' TERM; echo ready; while :; do sleep 0.05; done"
        command = [GPUSHIM, "run", "sh", "-c", script]
        with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            process.terminate()
            self.assertEqual(process.wait(60), 42)

    def test_the_library_is_found_in_a_moved_prefix(self):
        for name in ("plain", "with blank"):
            for folder, file in (("bin", GPUSHIM), ("lib", LIBRARY)):
                (self.folder / name / folder).mkdir(parents=True)
                shutil.copy(file, self.folder / name / folder)
            link = self.folder / f"{name}-link"
            link.symlink_to(self.folder / name / "bin/gpushim")
            maps = self.gpushim("run", "cat", "/proc/self/maps", program=link).stdout
            self.assertIn(f"{self.folder}/{name}/lib/libgpushim.so", maps)


class Ab(Case):
    def pretend(self, *flags, hits=5, serialize="off", **wall_ms):
        for name, ms in wall_ms.items():
            content = report({"cudaMalloc": [1]}, ms * 10**6, pool={"requests": 9, "hits": hits})
            content["settings"] = {"GPUSHIM_SERIALIZE": serialize}
            self.save(name.replace("_", "-") + ".json", content)
        return self.words("ab", *flags, "sh", self.save("pretend", PRETEND.encode()), "it's")

    def test_a_gain_ends_with_the_line_to_paste(self):
        words = self.pretend("-n4", "--pool-limit=1G", off_wait=100, on_wait=40)
        self.assertNotIn("simulated", words)
        self.assertIn("the pool saves 60.0 ms a run, and is 2.50x as fast", words)
        line = f"GPUSHIM_POOL_LIMIT=1G LD_PRELOAD={LIBRARY} sh pretend 'it'\\''s'"
        self.assertTrue(words.endswith(line), words)

    def test_no_gain(self):
        cases = [
            (100, 5, "noise"),
            (99, 5, "less than 2%"),
            (150, 5, "slower"),
            (40, 0, "no freed"),
        ]
        for pooled, hits, reason in cases:
            words = self.pretend("-n4", off_wait=100, on_wait=pooled, hits=hits)
            self.assertRegex(words, f"no gain: [^.]*{reason}[^.]*.$")

    def test_a_gain_without_hits_needs_serialization(self):
        for mode, answer in ("off", "no gain: the pool had no freed"), ("submit", "Gain:"):
            flags = ["-n4", f"--serialize={mode}"]
            words = self.pretend(*flags, hits=0, serialize=mode, off_wait=100, on_wait=40)
            self.assertIn(answer, words)

    def test_extra_modes(self):
        words = self.pretend("-n6", "--all", off_wait=100, on_wait=40)
        self.assertIn("Do not use it: this program exited with status 9", words)
        self.assertIn("GPUSHIM_SERIALIZE=submit: Threads", words)
        self.assertIn("To use it: LD_PRELOAD", words)
        self.assertIn(
            "To use it: GPUSHIM_FREE=ordered", self.pretend("-n6", "--all", on_ordered=20)
        )

    def try_all(self, repeats, **times_us):
        """Each mode takes these times in turn, or else those of the plain pool."""
        for mode in ("off", *POOLED_MODES):
            for number, us in enumerate(times_us.get(mode, times_us["on"]), 1):
                content = report({"x": [1]}, us * 1000, pool={"requests": 9, "hits": 5})
                self.save(f"{mode}-{number}.json", content)
        self.save("order", b"")
        return self.words("ab", "--all", f"-n{repeats}", "sh", "-c", PRETEND_EACH)

    def test_each_mode_follows_each_about_equally(self):
        for flags, modes in ([], 7), (["--free=wait"], 6):
            script = 'echo "$GPUSHIM_POOL$GPUSHIM_FREE$GPUSHIM_SERIALIZE" >>order; exec "$0"'
            self.save("order", b"")
            self.gpushim("ab", "--all", f"-n{modes}", *flags, "sh", "-c", script, EXAMPLE)
            order = (self.folder / "order").read_text().splitlines()
            for start in range(1, 1 + modes * modes, modes):
                self.assertEqual(len(set(order[start : start + modes])), modes)
            pairs = Counter(zip(order, order[1:]))
            self.assertLessEqual(max(pairs.values()), 2)
            self.assertGreater(len(pairs), 0.85 * modes * modes)

    def test_an_extra_mode_must_clearly_beat_the_plain_pool(self):
        chance = random.Random(1)

        def near(us):
            return [us + chance.randrange(5) for _ in range(7)]

        plain, ordered = "To use it: LD_PRELOAD", "To use it: GPUSHIM_FREE=ordered"
        overlapping = [*near(800)[:6], 2000]  # p = 0.026, which would do for one mode alone
        for times, answer in (near(970), plain), (overlapping, plain), (near(900), ordered):
            self.assertIn(answer, self.try_all(7, off=near(3000), on=near(1000), ordered=times))
        unsteady = [*near(1000)[:5], 4000, 4000]
        words = self.try_all(7, off=near(3000), on=unsteady, ordered=near(1000))
        self.assertIn("no gain: the difference is within the noise", words)

    def test_all_says_how_many_repeats_it_needs(self):
        times = {"off": range(900, 905), "on": range(100, 105)}
        words = self.try_all(4, **times)
        self.assertRegex(words, "There is no verdict: .* Use --repeats 5 or more.")
        self.assertIn("Gain: the pool", self.try_all(5, **times))
        for flags, warns in (
            (["-n4", "--all"], True),
            (["-n4", "--all", "--serialize=off"], True),
            (["-n4", "--all", "--serialize=off", "--free=wait"], False),
            (["-n5", "--all"], False),
        ):
            words = self.words("ab", *flags, "false", status=2)
            self.assertEqual("use --repeats 5 or more" in words, warns, flags)

    def test_real_runs_are_interleaved_and_kept(self):
        script = 'echo "${GPUSHIM_POOL:-bare}" >>order; exec "$0"'
        flags = ["ab", "-n4", "--same-output", "--keep=kept%"]
        words = self.words(*flags, "sh", "-c", script, EXAMPLE)
        self.assertRegex(words, "(Gain|no gain) on the simulated driver, which says nothing of a")
        self.assertEqual(words.count("simulated driver"), 1)
        self.assertIn("times are not a GPU's", self.words("report", "kept%/pooled"))
        warm_up, *order = (self.folder / "order").read_text().split()
        self.assertEqual(warm_up, "bare")
        rounds = [sorted(order[start : start + 3]) for start in range(0, len(order), 3)]
        self.assertEqual(rounds, [["bare", "off", "on"]] * 4)
        sides = ["kept%/measured", "kept%/pooled"]
        self.assertIn("A, B ran on the simulated driver", self.words("compare", *sides))
        figures = self.json("compare", *sides)["figures"]
        hits = next(figure for figure in figures if figure["name"] == "pool.hits")
        self.assertEqual([side["value"] for side in hits["sides"]], [0, 999])
        self.assertRegex(self.words(*flags, EXAMPLE, status=2), "kept%/measured is there.* remove")

    def test_faults(self):
        faults = [
            (
                "echo why >&2; exit 3",
                2,
                "even without gpushim, sh exited with status 3 gpushim: | why",
            ),
            ("echo $$", 2, "something else on each run"),
            ("true", 2, "no CUDA call was seen"),
            ('"$0"; test "$GPUSHIM_POOL" != on', 1, "the pooled run exited with status 1"),
            ('"$0"; echo "$GPUSHIM_POOL"', 1, "the measured run printed something else"),
        ]
        for script, status, cause in faults:
            words = self.words("ab", "--same-output", "sh", "-c", script, EXAMPLE, status=status)
            self.assertIn(cause, words)
        self.assertIn("--repeats takes", self.words("ab", "-n3", "true", status=2))


class Doctor(Case):
    def test_healthy(self):
        for driver in ("", "11.8/"):
            words = self.words(
                "doctor", LD_LIBRARY_PATH=f"{BUILD}/tests/sim/{driver}.libs", GPUSHIM_POOL="off"
            )
            self.assertIn("ok interception all 500 calls were seen", words)
            self.assertIn("99 of 100 allocations", words)
            self.assertIn("note This is the simulated driver", words)

    def test_faults(self):
        self.save("libcuda.so.1", b"")
        self.assertIn(
            "FAILED driver", self.words("doctor", status=1, LD_LIBRARY_PATH=str(self.folder))
        )
        self.assertIn("FAILED library", self.words("doctor", "--library=gone", status=1))
        self.assertIn(
            "FAILED interception", self.words("doctor", "--library=libcuda.so.1", status=1)
        )


class Top(Case):
    def test_rates_are_those_between_snapshots(self):
        def publish(samples, seconds, complete):
            self.save("draft", report({"cudaMalloc": samples}, seconds * 10**9, complete=complete))
            os.replace(self.folder / "draft", self.folder / "r.json")

        def wait_for(words):
            self.assertTrue(any(words in " ".join(line.split()) for line in process.stdout), words)

        command = [GPUSHIM, "top", "-d10ms", self.folder]
        with subprocess.Popen(
            ["timeout", "60", *command], env=environment(), stdout=subprocess.PIPE, text=True
        ) as process:
            wait_for("waiting for a report")
            publish([100] * 10, 1, False)
            wait_for("cudaMalloc 10 1.00 us 100 ns")
            publish([100] * 10 + [50] * 8, 3, False)
            wait_for("cudaMalloc 4 200 ns 50 ns 50 ns 50 ns")
            publish([100], 4, True)
            wait_for("finished")
            self.assertEqual(process.wait(), 0)

    def test_waiting_is_said_once(self):
        command = ["timeout", "60", GPUSHIM, "top", "-d10ms", "later"]
        with subprocess.Popen(
            command, cwd=self.folder, env=environment(), stdout=subprocess.PIPE, text=True
        ) as process:
            self.assertIn("later does not exist yet: waiting", process.stdout.readline())
            time.sleep(0.2)  # room for more frames, were there to be any
            self.save("draft/r.json", report({}))
            os.replace(self.folder / "draft", self.folder / "later")
            rest = process.stdout.read()
        self.assertNotIn("waiting", rest)
        self.assertIn("later: 0 running, 1 not", rest)

    def test_states(self):
        self.gpushim("run", "-o", "done.json", EXAMPLE)
        done = json.loads((self.folder / "done.json").read_text())
        self.save("killed.json", {**done, "complete": False})
        os.utime(self.folder / self.save("far.json", report({}, complete=False)), (0, 0))
        self.save("bad.json", b"")
        words = self.words("top", "--once", ".")
        self.assertRegex(words, "silent .* killed .* finished .* bad.json: the file is empty")
        self.assertIn("is empty", self.words("top", "bad.json", status=2))


if __name__ == "__main__":
    unittest.main()
