"""`farside check` on programs whose races are marked in their source."""

import json
import re
import unittest
from collections import defaultdict
from pathlib import Path
from typing import Any

from support import BUILD, FAMILY, FARSIDE, HERE, MPIEXEC, JobTest, Result, Word

SOURCES = HERE / "checked"
FOUND = 66


def marks(source: Path) -> dict[str, list[int]]:
    """The lines that end in a comment of one word, by that word."""
    lines = defaultdict(list)
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if mark := re.search(r"\S.*/\* ([a-z_-]+) \*/$", line):
            lines[mark[1]].append(number)
    return lines


class CheckTest(JobTest):
    def build(self, source: str, *options: str, compiler: str = "gcc") -> None:
        words: list[Word] = [FARSIDE, "cc", "--mpi", FAMILY, "-g", *options, SOURCES / source, "-o", "program"]
        self.succeed(*words, MPICH_CC=compiler, OMPI_CC=compiler)

    def check(self, *arguments: Word, **variables: str) -> tuple[Result, Any]:
        words: list[Word] = [FARSIDE, "check", "-n", 2, "--json", "findings.json", "./program", *arguments]
        result = self.attempt(*words, OMP_WAIT_POLICY="passive", **variables)
        self.assertEqual([file.name for file in self.folder.glob(".*")], [], "the trace is left behind")
        return result, json.loads((self.folder / "findings.json").read_text())

    def assert_finds(self, source: str, names: set[str] | None = None, **variables: str) -> dict[str, Any]:
        """Nothing in the right form, and just the marked races in the wrong one. Returns those by name."""
        result, report = self.check(**variables)
        self.assertEqual((result.returncode, report["findings"], report["unmatched_calls"]), (0, [], 0), result.stderr)

        result, report = self.check("wrong", **variables)
        self.assertEqual(result.returncode, FOUND, result.stderr)
        by_lines = {tuple(lines): name for name, lines in marks(SOURCES / source).items()}
        found = {}
        for finding in report["findings"]:
            lines = tuple(sorted(access["line"] for access in finding["accesses"]))
            found[by_lines.get(lines, str(lines))] = finding
        self.assertEqual(set(found), names or set(by_lines.values()), result.stderr)
        return found

    def test_mpi(self) -> None:
        self.build("mpi.c", "--check", "-O1", "-fopenmp")
        self.assert_finds("mpi.c", FARSIDE_SPLIT_HOSTS="1")
        found = self.assert_finds("mpi.c")

        finding = found["unflushed"]
        self.assertEqual([(a["rank"], a["call"]) for a in finding["accesses"]], [(0, "MPI_Put"), (1, "load")])
        self.assertTrue(all(Path(a["file"]).name == "mpi.c" for a in finding["accesses"]))
        self.assertEqual([finding["memory"][key] for key in ("rank", "offset", "size")], [1, 12, 4])
        self.assertEqual(finding["memory"]["window"]["call"], "MPI_Win_allocate")
        self.assertIn("MPI_Win_flush", finding["fix"])
        self.assertEqual(found["columns"]["memory"]["offset"], (5 * 8 + 2) * 4)
        self.assertEqual(found["clearing"]["memory"]["size"], 1)
        self.assertEqual(found["persistent"]["count"], 2)
        self.assertEqual(found["mixed_types"]["kind"], "atomicity")
        self.assertIsNone(found["request"]["memory"]["window"])

    def test_clang(self) -> None:
        self.build("mpi.c", "--check", "-fopenmp", compiler="clang")
        self.assert_finds("mpi.c")

    def test_threads(self) -> None:
        for compiler in "gcc", "clang":
            with self.subTest(compiler):
                self.build("threads.c", "--check", "-fopenmp", compiler=compiler)
                self.assert_finds("threads.c")

    def test_unmodified_binary(self) -> None:
        self.build("mpi.c", "-fopenmp")
        self.assert_finds("mpi.c", {"two_calls", "mixed_types", "message_buffer"})

    def test_openshmem(self) -> None:
        self.build("shmem.c", "--check")
        self.assert_finds("shmem.c")
        self.assert_finds("shmem.c", FARSIDE_SPLIT_HOSTS="1")
        self.succeed(FARSIDE, "run", "-n", 2, "./program")

    def test_fortran(self) -> None:
        library = BUILD / "lib/farside"
        compiler = MPIEXEC.replace("mpiexec", "mpifort")
        files = [SOURCES / "fortran.f90", library / "libfarside-instruments.a"]
        self.succeed(compiler, "-g", f"-specs={library}/check.specs", *files, "-o", "program")
        self.assert_finds("fortran.f90")

    def test_jobs_that_end_badly(self) -> None:
        self.build("faults.c")
        lines = marks(SOURCES / "faults.c")
        for fault, kind in ("no-epoch", "epoch"), ("crash", "race"):
            result, report = self.check(fault)
            self.assertEqual((result.returncode, report["finalised"]), (FOUND, False), result.stderr)
            [finding] = report["findings"]
            self.assertEqual((finding["kind"], [finding["accesses"][0]["line"]]), (kind, lines[fault]))
        result, report = self.check("none")
        self.assertEqual((result.returncode, report["findings"]), (3, []))

    def test_a_lost_trace_is_no_clean_result_but_an_early_end_is(self) -> None:
        self.build("faults.c")
        for fault, code in ("quit", 0), ("lose-trace", 2):
            result, _ = self.check(fault)
            self.assertEqual((result.returncode, "trace is missing" in result.stderr), (code, code != 0), result.stderr)

    def test_earlier_findings_stay_when_nothing_is_checked(self) -> None:
        (self.folder / "old.json").write_text("{}")
        self.assert_refused(self.attempt(FARSIDE, "check", "-n", 2, "--json", "old.json", "./missing"), "not found")
        self.assertEqual((self.folder / "old.json").read_text(), "{}")
        result = self.attempt(FARSIDE, "check", "-n", 1, "--mpi", FAMILY, "--json", "new.json", "sh", "-c", "true")
        self.assert_refused(result, "nothing was checked")
        self.assertFalse((self.folder / "new.json").exists())

    def test_refusals(self) -> None:
        self.assert_refused(self.attempt(FARSIDE, "check", "-n", 2, "./missing"), "not found")
        self.assert_refused(self.attempt(FARSIDE, "check", "-n", 2, "--trace-in", "no/such", "true"), "no/such")
        self.assert_refused(self.attempt(FARSIDE, "check", "-n", 2, "--json", "no/such", "true"), "cannot write no/such")
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
