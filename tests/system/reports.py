"""What `farside bench` and `farside simulate` do without a launch: their pages, in a browser, and their refusals."""

import json
import os
import re
import shutil
import unittest

from support import FAMILY, FARSIDE, HERE, JobTest, Word

BROWSER = (
    "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --user-data-dir=profile --enable-logging=stderr --dump-dom"
).split() + (["--no-sandbox"] if os.geteuid() == 0 else [])


class Refusals(JobTest):
    def test_bad_input_gets_one_line_that_names_it(self) -> None:
        for words, named in {
            "bench --groups latensy": "'latensy'",
            "bench --sizes 12": "--sizes",
            "bench --runs 0": "--runs",
            "bench -n 1": "-n",
            "bench --mpi /nowhere": "/nowhere",
            f"bench --mpi {FAMILY},{FAMILY}": "a name of its own",
            "bench --farside-on x": "'x'",
            "bench --hosts a:b": "'a:b'",
            "bench --jsn a": "'--jsn'",
            "bench --html no/page": "no/page",
            "bench --compare a": "two files",
            "bench --compare a.json a.json": "a.json",
            "simulate --cores 0": "--cores",
            "simulate --card-memory 1K": "--card-memory",
            "simulate --shapes cube": "cube",
        }.items():
            with self.subTest(words):
                self.assert_refused(self.attempt(FARSIDE, *words.split()), re.escape(named))


@unittest.skipUnless(shutil.which("chromium"), "chromium is not in PATH, so no page was drawn")
class Pages(JobTest):
    def drawn(self, *words: Word) -> str:
        """The page's body once its scripts have run, without those scripts."""
        self.succeed(FARSIDE, *words, "--html", "page.html")
        result = self.attempt(*BROWSER, (self.folder / "page.html").as_uri())
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn(":CONSOLE", result.stderr)  # The page's policy reports any use of the network there.
        body = result.stdout[result.stdout.index("<body") : result.stdout.index("<script")]
        self.assertIn(f'data-plots="{body.count("<canvas")}"', body)
        return body

    def test_a_simulation_says_that_it_is_one(self) -> None:
        body = self.drawn("simulate", "--message", "16K")
        self.assertEqual(body.count("<canvas"), 3 + 4 * 2)
        self.assertEqual(body.count(">simulated<"), 1 + body.count("<section"))

    def test_labels_stay_text_and_losses_are_marked(self) -> None:
        sample = (HERE.parent / "samples/results-v1.json").read_text()
        results = json.loads(sample.replace("openmpi", "</script><img src=x>"))
        (self.folder / "a.json").write_text(json.dumps(results))
        for one in results["measurements"]:
            one.update({key: one[key] * 4 for key in ("low", "median", "high") if key in one})
        (self.folder / "b.json").write_text(json.dumps(results))
        body = self.drawn("bench", "--compare", "a.json", "b.json")
        self.assertNotIn("<img", body)
        self.assertIn("B: &lt;/script&gt;&lt;img src=x&gt;", body)
        self.assertIn('class="loss">0.25×', body)


unittest.main()
