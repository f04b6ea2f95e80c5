"""farside run, exec and info."""

import re
import signal
import unittest

from support import BUILD, FAMILY, FARSIDE, HERE, MPIEXEC, PERMISSIVE, PROBE, JobTest, Word

OTHER_FAMILY = {"mpich": "openmpi", "openmpi": "mpich"}[FAMILY]
LAUNCHER_OPTIONS = {
    "mpich": ["-bind-to", "none", "-genv", "PROBE", "passed", "-env", "UNUSED=1"],
    "openmpi": ["--bind-to", "none", "-x", "PROBE=passed", "--mca", "mpi_yield_when_idle", "1"],
}[FAMILY]


class Launching(JobTest):
    def run_probe(self, *words: Word, **variables: str) -> str:
        """Launches a command that ends up running the probe on two ranks, and checks that Farside served it."""
        output = self.succeed(FARSIDE, "run", "-n", 2, "--report", "report.json", *words, **variables)
        self.assert_handled("MPI_Put", 2)
        return output

    def test_arguments_and_launcher_options_pass_through(self) -> None:
        output = self.run_probe(*LAUNCHER_OPTIONS, PROBE, "say", "two words", "--report", "-n")
        expected = [f"{rank} of 2 [two words] [--report] [-n] passed" for rank in range(2)]
        self.assertEqual(sorted(output.splitlines()), expected)

    def test_wrappers_and_scripts_are_seen_through(self) -> None:
        self.assertIn("1 of 2 wrapped", self.run_probe("env", "PROBE=wrapped", PROBE, "say"))
        self.run_probe("sh", "-c", f"cd .; '{PROBE}'")
        self.run_probe(self.script("job", f'#!/bin/sh\n# Runs the probe.\nexec {PROBE} "$@"\n'))

    def test_a_script_that_hides_its_program_takes_the_family_from_the_option(self) -> None:
        self.run_probe("--mpi", FAMILY, self.script("job", '#!/bin/sh\nexec "$HIDDEN"\n'), HIDDEN=str(PROBE))

    def test_the_program_is_found_from_the_working_folder_of_the_ranks(self) -> None:
        self.run_probe("-wdir", PROBE.parent, f"./{PROBE.name}")

    def test_every_program_of_a_job_gets_farside_even_with_more_ranks_than_cores(self) -> None:
        self.succeed(FARSIDE, "run", "-np", 1, "--report=report.json", PROBE, ":", "-n", 2, PROBE)
        self.assert_handled("MPI_Put", 3)

    def test_exec_under_the_launcher_of_the_user(self) -> None:
        self.succeed(MPIEXEC, "-n", 2, FARSIDE, "exec", "--report", "report.json", "env", PROBE, **PERMISSIVE)
        self.assert_handled("MPI_Put", 2)

    def test_exec_says_at_the_start_that_a_file_cannot_be_written(self) -> None:
        options = ("--report", "no/report.json", "--save-layouts", "no/layouts.json")
        result = self.attempt(MPIEXEC, "-n", 2, FARSIDE, "exec", *options, PROBE, **PERMISSIVE)
        self.assertEqual(result.returncode, 0, result.stderr)
        warned = re.findall(r"cannot write \S*/no/(\w+)\.json: .* before MPI_Finalize", result.stderr)
        self.assertEqual(warned, ["report", "layouts"])

    def test_the_report_as_a_table(self) -> None:
        self.assertRegex(self.succeed(FARSIDE, "run", "-n", 2, "--report", "-", PROBE), r"\nMPI_Put +2 +0\n")

    def test_a_preloaded_profiler_sees_the_calls(self) -> None:
        profiler = BUILD / f"tests/mpi/process/libprofiler-library-{FAMILY}.so"
        self.assertEqual(self.run_probe(PROBE, LD_PRELOAD=str(profiler)).count("the profiler saw 1 fences"), 2)

    def test_exit_codes_and_signals_pass_through(self) -> None:
        self.assertEqual(self.attempt(FARSIDE, "run", "-n", 2, PROBE, "exit", 7).returncode, 7)
        killed = self.attempt(FARSIDE, "exec", "--mpi", FAMILY, "sh", "-c", "kill -TERM $$")
        self.assertEqual(killed.returncode, -signal.SIGTERM)

    def test_mpi4py(self) -> None:
        python = "/usr/bin/python3"
        query = "import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; print(MPI.get_vendor()[0])"
        if self.succeed(python, "-c", query).strip().lower().replace(" ", "") != FAMILY:
            self.skipTest("mpi4py was built for the other family")
        self.succeed(FARSIDE, "run", "-n", 2, "--report", "report.json", python, HERE / "tiles.py")
        self.assert_handled("MPI_Rput", 2)
        script = self.script("tiles", f"#!{python}\n" + (HERE / "tiles.py").read_text())
        self.succeed(MPIEXEC, "-n", 2, FARSIDE, "exec", "--report", "report.json", script, **PERMISSIVE)
        self.assert_handled("MPI_Rput", 2)

    def test_the_example_gives_the_answer_of_the_bare_host(self) -> None:
        halo = BUILD / f"examples/halo-{FAMILY}"
        bare = self.succeed(MPIEXEC, "-n", 2, halo, 20, **PERMISSIVE).split()[-1]
        self.assertGreater(float(bare), 0)
        self.assertEqual(self.succeed(FARSIDE, "run", "-n", 2, halo, 20).split()[-1], bare)


class BadInput(JobTest):
    def test_bad_programs(self) -> None:
        (self.folder / "data").write_text("")
        (self.folder / "cut").write_bytes(PROBE.read_bytes()[:100])
        (self.folder / "cut").chmod(0o755)
        cases: list[tuple[list[Word], str]] = [
            (["./missing"], "'./missing' not found"),
            (["./data"], "not an executable"),
            ([self.folder], "not an executable"),
            (["./cut"], "damaged"),
            ([BUILD / "tests/bin/static-program"], "linked statically"),
            (["true"], "not an MPI program"),
            (["--mpi", OTHER_FAMILY, PROBE], f"linked with {FAMILY}, but --mpi says {OTHER_FAMILY}"),
            (["--mpi", "lam", PROBE], "lam"),
            (["--frobnicate", PROBE], "unknown option '--frobnicate'"),
            ([], "no program"),
        ]
        for words, reason in cases:
            with self.subTest(reason):
                self.assert_refused(self.attempt(FARSIDE, "run", "-n", 2, *words), reason)
                self.assert_refused(self.attempt(FARSIDE, "exec", *words), reason)

    def test_bad_options(self) -> None:
        cases: list[tuple[list[Word], str]] = [
            ([], "no command"),
            (["walk"], "unknown command 'walk'"),
            (["info", "--all"], "--all"),
            (["run", PROBE], "-n is required"),
            (["run", "-n", 0, PROBE], "at least 1"),
            (["run", "-n", "two", PROBE], "two"),
            (["run", "-n", 2, "--report", "no/such/report.json", PROBE], "cannot write no/such/report.json"),
            (["run", "-n", 2, "--report", ".", PROBE], "it is a folder"),
            (["run", "-n", 2, "--wdir=no/such", PROBE], "cannot enter no/such"),
            (["run", "-n", 1, PROBE, ":", "-n", 1], "no program given after ':'"),
        ]
        for words, reason in cases:
            with self.subTest(reason):
                self.assert_refused(self.attempt(FARSIDE, *words), reason)


class Information(JobTest):
    def test_help(self) -> None:
        self.assertRegex(self.succeed(FARSIDE, "--help"), r"(?s)run .*exec .*info ")
        self.assertIn("--host-buffers", self.succeed(FARSIDE, "run", "--help"))

    def test_info(self) -> None:
        output = self.succeed(FARSIDE, "info", FARSIDE_SIMD="scalar")
        self.assertRegex(output, rf"\n{FAMILY} +\S.*libfarside-{FAMILY}.so\n +launcher +/")
        self.assertRegex(output, r"SIMD target +scalar")
        denied = self.succeed(BUILD / "tests/bin/deny_single_copy", FARSIDE, "info")
        self.assertRegex(denied, r"single-copy +denied")


if __name__ == "__main__":
    unittest.main()
