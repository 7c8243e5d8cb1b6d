#!/usr/bin/env python3
"""The HTML pages, as headless Chromium builds them."""

import re
import shutil
import subprocess
import sys
import unittest
from html import unescape

from support import FIXTURES, HOSTILE, Case, activity, report

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)

# Added to a page, so that what only a browser knows is in the DOM that it prints.
INSPECT = """<script>
document.body.dataset.seen = [getComputedStyle(document.body).backgroundColor,
  document.documentElement.scrollWidth <= innerWidth ? "fits" : "overflows",
  [...document.querySelectorAll("path")].filter((p) => p.getBBox().width > 0).length + " drawn",
  performance.getEntriesByType("resource").length + " fetched"].join("; ");
</script>"""


class Page(Case):
    def render(self, *flags):
        page = self.folder / "page.html"
        page.write_text(page.read_text() + INSPECT)
        usual = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        profile = f"--user-data-dir={self.folder}/profile"
        command = [CHROMIUM, *usual, profile, "--enable-logging=stderr", "--dump-dom", *flags]
        done = subprocess.run(
            [*command, page.as_uri()], capture_output=True, text=True, timeout=180
        )
        self.assertNotIn("CONSOLE", done.stderr)
        body = re.search(r'<body data-seen="(.*?)">\s*<main>(.*)</main>', done.stdout, re.DOTALL)
        self.assertTrue(body, done.stderr)
        self.assertNotRegex(body[2], "NaN|undefined|Infinity")
        return body[1], body[2]

    def test_a_comparison_in_the_light(self):
        for i in range(4):
            self.save(f"a/{i}.json", report({"cudaMalloc": [90000 + i, 120000, 10**7]}))
            self.save(f"b/{i}.json", report({"cudaMalloc": [0, 60 + i], "cudaFree": [5, 5]}))
        self.gpushim(
            "compare", "a", "b", "-o", "page.html", "--fail-if=cudaFree.count>+0", status=1
        )
        seen, page = self.render("--window-size=1200,900")
        self.assertEqual(seen, "rgb(246, 247, 249); fits; 6 drawn; 0 fetched")
        self.assertIn('class="change good" title="p = 0.029">-99.9%', page)
        for words in ("Failed ", "</code> is true: B has 2", "no such call", "<h2>Pool</h2>"):
            self.assertIn(words, page)

    def test_a_hostile_report_in_the_dark_on_a_phone(self):
        name = HOSTILE + "x" * 500
        self.save("a", report({name: [5, 5000]}, process={"command": name}, settings={name: name}))
        self.gpushim("report", "a", "-o", "page.html")
        seen, page = self.render("--window-size=500,800", "--blink-settings=preferredColorScheme=0")
        self.assertEqual(seen, "rgb(16, 20, 25); fits; 2 drawn; 0 fetched")
        self.assertNotIn("<img", re.sub('aria-label="[^"]*"', "", page))
        self.assertIn(f"<h3>{name}</h3>", unescape(page))

    def test_kernels_copies_and_ranges(self):
        name = f"void ns::{HOSTILE}" + "x" * 500
        self.save("a", activity(name=name))
        self.save("b", report({}))
        self.gpushim("compare", "a", "b", "-o", "page.html")
        seen, page = self.render("--window-size=1200,900")
        self.assertRegex(seen, "fits; [1-9][0-9]* drawn")
        self.assertNotIn("<img", re.sub('aria-label="[^"]*"', "", page))
        for words in (
            f"<code>{name}</code>",
            "<h2>Launches, by kernel</h2>",
            "<td>1.00 MiB</td>",
            "loop > cudaLaunchKernel",
            "A is bound by its kernels",
        ):
            self.assertIn(words, unescape(page))

    def test_a_trace(self):
        self.gpushim("trace", str(FIXTURES / "trace-v1.trace"), "-o", "page.html")
        seen, page = self.render("--window-size=1200,900")
        self.assertRegex(seen, "; fits; .*; 0 fetched")
        for words in ('<p class="big">40 MiB</p>', "<polygon", "<h2>Alive at the peak</h2>"):
            self.assertIn(words, page)


if __name__ == "__main__":
    if not CHROMIUM:
        print("skipped: Chromium is not installed")
        sys.exit(77)
    unittest.main()
