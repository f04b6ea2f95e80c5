"""`farside litmus`, and the agreement of the enumerator, the checker and real runs.

LITMUS_SEEDS=FIRST:END in the environment gives a longer round.
"""

import os
import re
import unittest
from pathlib import Path

from random_litmus import Generator
from support import BUILD, FAMILY, FARSIDE, HERE, JobTest, Word

SHIPPED = HERE.parent.parent / "litmus"
SEEDS = range(*map(int, os.environ.get("LITMUS_SEEDS", "0:24").split(":")))
RUNS = 20


def runner(api: str) -> Path:
    return BUILD / f"libexec/farside/farside-litmus-{FAMILY}{'-shmem' * (api == 'openshmem')}"


class LitmusTest(JobTest):
    def test_runs_on_farside_and_on_the_host(self) -> None:
        cases: list[tuple[str, list[str]]] = [("mutex", []), ("post-start", ["--bare"]), ("shmem-lock", [])]
        for name, options in cases:
            file = SHIPPED / f"{name}.litmus"
            output = self.succeed(FARSIDE, "litmus", "--mpi", FAMILY, "--run", "--runs", 20, *options, file)
            seen = re.findall(r"[xy]=2  seen (\d+) times$", output, re.MULTILINE)
            self.assertEqual(sum(map(int, seen)), 20)

    def test_a_wait_that_never_ends_comes_after_the_verdict(self) -> None:
        file = self.folder / "a.litmus"
        file.write_text(
            "litmus 1\nvar x on 0\nrank 0: lock_all; replace x 1; flush; replace x 2; unlock_all\n"
            "rank 1: lock_all; await x 1; unlock_all\n"
        )
        result = self.attempt(FARSIDE, "litmus", "--mpi", FAMILY, "--run", "--patience", 4, file)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertRegex(result.stdout, r"(?s)1 outcome is allowed\n  x=2\n.*a wait never ended")

    def test_a_long_run_outlasts_the_patience(self) -> None:
        words: list[Word] = [FARSIDE, "litmus", "--mpi", FAMILY, "--run", "--runs", 10**12, "--patience", 3]
        result = self.attempt("timeout", 5, *words, SHIPPED / "counter.litmus")
        self.assertEqual(result.returncode, 124, result.stdout + result.stderr)
        self.assertNotIn("never ended", result.stdout)

    def test_exit_codes(self) -> None:
        file = self.folder / "a.litmus"
        file.write_text("litmus 1\nvar x on 0\nrank 0: store x 1\nalways x=2\n")
        result = self.attempt(FARSIDE, "litmus", "--dot", "a.dot", file)
        self.assertEqual(result.returncode, 1)
        self.assertEqual(result.stdout.splitlines()[1:], ["  x=1", "line 4: always x=2: FAILS"])
        self.assertIn('label="store x 1"', (self.folder / "a.dot").read_text())
        file.write_text("litmus 1\nvar x on\n")
        self.assert_refused(self.attempt(FARSIDE, "litmus", file), "a.litmus:2:9: expected a rank")

    def assert_only_allowed_outcomes(self, output: str, allowed: dict[Path, list[str]]) -> None:
        for (file, outcomes), part in zip(allowed.items(), output.split("end\n")[:-1], strict=True):
            # The runner lists variables first, and the command last.
            variables = file.read_text().count("\nvar ")
            rows = [re.findall(r"=(\S+)", outcome) for outcome in outcomes if outcome.startswith("  ")]
            permitted = [row[-variables:] + row[:-variables] for row in rows]
            for seen in re.findall(r"^outcome \d+ (.*)", part, re.MULTILINE):
                self.assertIn(seen.split(), permitted, file.read_text())

    def agree(self, ranks: int, api: str) -> None:
        texts = [Generator(seed, ranks, api).text() for seed in SEEDS]
        for file in SHIPPED.glob("*.litmus"):
            text = file.read_text()
            fits = text.count("\nrank ") == ranks and ("api openshmem" in text) == (api == "openshmem")
            texts += [text] * (fits and "model separate" not in text and "expect race" not in text)
        race_free, racy = {}, []
        for number, text in enumerate(texts):
            file = self.folder / f"{number}.litmus"
            file.write_text(text)
            result = self.attempt(FARSIDE, "litmus", file)
            if "too large" in result.stderr:
                continue
            self.assertEqual(result.returncode, 0, text + result.stdout + result.stderr)
            if ": no race" in result.stdout:
                race_free[file] = result.stdout.splitlines()
            elif "every execution" in result.stdout:  # The checker judges only the executions that it sees.
                racy.append(file)
        self.assertTrue(race_free and racy)
        print(f"{api}, {ranks} ranks: {len(race_free)} without a race, {len(racy)} with one in every execution")

        for split in "0", "1":
            for command, runs in ("run", 5 * RUNS), ("check", RUNS):
                words: list[Word] = [FARSIDE, command, "-n", ranks, runner(api), runs, *race_free]
                self.assert_only_allowed_outcomes(self.succeed(*words, FARSIDE_SPLIT_HOSTS=split), race_free)
        for number, file in enumerate(racy[: len(SEEDS) // 6]):  # Each needs a launch of its own.
            words = [FARSIDE, "check", "-n", ranks, runner(api), RUNS, file]
            result = self.attempt(*words, FARSIDE_SPLIT_HOSTS=str(int(number % 4 == 0)))
            self.assertEqual(result.returncode, 66, file.read_text() + result.stderr)

    def test_two_ranks(self) -> None:
        self.agree(2, "mpi")

    def test_three_ranks(self) -> None:
        self.agree(3, "mpi")

    def test_openshmem(self) -> None:
        self.agree(2, "openshmem")


if __name__ == "__main__":
    unittest.main()
