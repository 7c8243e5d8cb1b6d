#!/usr/bin/env python3
"""The man pages and the completion say what the tables do. Runs in the build folder."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

PACKAGING = Path(__file__).resolve().parents[2] / "packaging"
STALE = "out of date: run `make update-docs`"


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def completions(line):
    """What Tab offers at the end of the line, in a folder that holds a file and a folder."""
    words = re.findall(r"[=:]|[^ =:]+", f"gpushim {line}") + [""] * line.endswith(" ")
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gpushim
                printf '%s\n' "${COMPREPLY[@]}" """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a run.json").touch()
        Path(folder, "reports").mkdir()
        offers = output("bash", "-c", script, PACKAGING / "gpushim", *words, cwd=folder)
    return sorted(set(offers.splitlines()) - {""})


def flags_in_help(command):
    return re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", output("./gpushim", command, "--help"), re.M)


class Manual(unittest.TestCase):
    def test_the_files_are_current(self):
        wanted = {
            "gpushim.1": output("packaging/print_manual", "1"),
            "libgpushim.7": output("packaging/print_manual", "7"),
            "gpushim": output("packaging/print_completion")
            + (PACKAGING / "completion.bash").read_text(),
        }
        for name, text in wanted.items():
            self.assertTrue((PACKAGING / name).read_text() == text, f"{name} is {STALE}")

    def test_every_flag_of_the_help_is_in_both(self):
        page = (PACKAGING / "gpushim.1").read_text().replace("\\-", "-")
        sections = {part.split()[0]: part for part in page.split('.SS "gpushim ')[1:]}
        commands = re.findall(r"^  (\w+) ", output("./gpushim", "--help"), re.M)
        self.assertEqual(commands, list(sections))
        for command in commands:
            flags = flags_in_help(command)
            self.assertEqual(re.findall(r"\\fB(--[\w-]+)", sections[command]), flags)
            self.assertEqual(completions(f"{command} --"), sorted(flags))

    def test_completion(self):
        files = ["a run.json", "reports"]
        for line, offers in {
            "mer": ["merge"],
            "help doc": ["doctor"],
            "doctor ": [],
            "report ": files,
            "report x --form": ["--format"],
            "report --format h": ["hgrm", "html"],
            "report --format=c": ["csv"],
            "report -f j": ["json"],
            "report --call ": [],
            "ab --keep ": ["reports"],
            "run --free=": ["ordered", "wait"],
            "run --pool ": ["off", "on"],
            "run -o ": files,
            "run --pool=off --ser": ["--serialize", "--serialize-timeout"],
            "run --pool off printen": ["printenv"],
            "run -- printen": ["printenv"],
            "run ./app --po": [],
            "run -- ./app ": files,
            "compare --fail-if a>=1 --outp": ["--output"],
        }.items():
            with self.subTest(line):
                self.assertEqual(completions(line), offers)


if __name__ == "__main__":
    unittest.main()
