"""OpenSHMEM from a user's shell: compiling, starting and ending, settings, and mistakes."""

import json
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import BUILD, FAMILY, FARSIDE, HERE, MPIEXEC, PERMISSIVE, JobTest, Result, Word

ALIASES = BUILD / "libexec/farside/bin"
LIBRARY = BUILD / f"lib/farside/libfarside-{FAMILY}.so"
HISTOGRAM = HERE.parent.parent / "examples/histogram.c"

MISTAKES = {
    "early": "shmem_long_p on PE 0: OpenSHMEM is not initialised",
    "stack": r"shmem_long_put on PE 0: dest \(0x\w+\) is not symmetric",
    "constant": "shmem_long_p on PE 0: dest .* is constant",
    "overrun": "shmem_getmem on PE 0: .* run past the end of symmetric memory",
    "overflow": "shmem_long_put on PE 0: .* more than any memory holds",
    "null": "shmem_long_get on PE 0: dest is null",
    "pe": "shmem_long_atomic_inc on PE 0: there is no PE 1 in a team of 1",
    "stride": "shmem_long_ibput on PE 0: the stride dst is 1, but must be at least 2",
    "misaligned": "shmem_int_atomic_add on PE 0: dest .* is not aligned to 4 bytes",
    "signal": "shmem_long_put_signal on PE 0: sig_addr .* is not symmetric",
    "comparison": "shmem_long_wait_until on PE 0: cmp is 17",
    "unlocked": "shmem_clear_lock on PE 0: the lock is not set",
    "free": "shmem_free on PE 0: .* was not allocated",
    "root": "shmem_long_broadcast on PE 0: PE_root is -1",
    "set": "shmem_barrier on PE 0: .* make no active set",
    "context": "shmem_ctx_long_p on PE 0: the context has been destroyed",
}


class OpenShmem(JobTest):
    scenes: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.scenes = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "scenes"
        source = HERE / "scenes.c"
        subprocess.run([FARSIDE, "cc", "--mpi", FAMILY, source, "-pthread", "-o", cls.scenes], check=True)

    def play(self, *scene: Word, pes: int = 2, **variables: str) -> Result:
        return self.attempt(FARSIDE, "run", "-n", pes, self.scenes, *scene, **variables)

    def assert_plays(self, *scene: Word, **variables: str) -> str:
        return self.succeed(FARSIDE, "run", "-n", 2, self.scenes, *scene, **variables)

    def assert_ends(self, result: Result, message: str) -> None:
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "farside: " + message)

    def test_the_example_through_the_aliases_and_the_hosts_own_launcher(self) -> None:
        self.succeed(ALIASES / "oshcc", "--mpi", FAMILY, "-Wall", "-Werror", "-c", HISTOGRAM)
        self.succeed(ALIASES / "oshc++", "--mpi", FAMILY, "histogram.o", "-o", "histogram")
        self.assertIn("300000 of 300000 throws", self.succeed(ALIASES / "oshrun", "-np", 3, "./histogram"))
        plain = self.succeed(MPIEXEC, "-n", 2, "./histogram", **PERMISSIVE, FARSIDE_SPLIT_HOSTS="1")
        self.assertIn("200000 of 200000 throws", plain)

    def test_every_declared_routine_is_exported_and_tested(self) -> None:
        header = self.succeed(FARSIDE, "cc", "--mpi", FAMILY, "-E", "-P", "-include", "shmem.h", "-xc", "/dev/null")
        declared = set(re.findall(r'"default"[^;]*?(\w+) ?\([^()]*\);', header))
        self.assertGreater(len(declared), 1700)
        symbols = self.succeed("nm", "--dynamic", "--defined-only", LIBRARY).splitlines()
        addresses = {name: address for address, _, name in map(str.split, symbols)}
        for name in declared:
            self.assertEqual(addresses[name], addresses["p" + name])

        self.succeed(FARSIDE, "run", "-n", 1, "--report", "report.json", BUILD / f"tests/bin/shmem-{FAMILY}")
        called = json.loads((self.folder / "report.json").read_text())["handled"].keys()
        self.assertEqual(declared - called, {"shmem_global_exit"})  # which leaves no report, and is tested below

    def test_global_exit_flushes_every_pe_and_gives_its_status(self) -> None:
        for status, split in (0, "0"), (7, "1"):
            result = self.play("global-exit", status, FARSIDE_SPLIT_HOSTS=split)
            self.assertEqual((result.returncode, result.stdout.count("cleaned up")), (status, 1))
            self.assertEqual([(self.folder / f"{pe}.txt").read_text() for pe in (0, 1)], ["buffered"] * 2)

    def test_exit_runs_the_destructors_of_the_program_and_its_libraries(self) -> None:
        stream = HERE / "global_stream.cpp"
        self.succeed("c++", "-shared", "-fPIC", '-DFILE_NAME="library.txt"', stream, "-o", "libstream.so")
        sources = '-DFILE_NAME="program.txt"', stream, HERE / "scenes.c", "-Wl,--no-as-needed", "./libstream.so"
        self.succeed(FARSIDE, "cc", "--mpi", FAMILY, *sources, "-lstdc++", "-pthread", "-o", "streams")
        self.assertEqual(self.attempt(FARSIDE, "run", "-n", 2, "./streams", "global-exit", 7).returncode, 7)
        for name in "program.txt", "library.txt":
            self.assertEqual((self.folder / name).read_text(), "buffered", name)
        # The launcher of MPICH 4.2 and later kills the other PEs if one leaves without having signed off.
        self.succeed(FARSIDE, "run", "-n", 2, "./streams", "old")
        self.assertEqual((self.folder / "library.txt").read_text(), "buffered" * 3)

    def test_a_handler_from_before_the_start_may_finalise(self) -> None:
        self.assertEqual(self.assert_plays("handler").count("cleaned up"), 2)

    def test_the_handlers_of_a_failed_pe_wait_for_no_other(self) -> None:
        for others in "exit", "pause":
            result = self.play("fail-in-handlers", others)
            self.assertEqual((result.returncode, result.stdout.count("cleaned up")), (3, 1), result.stderr)

    def test_a_plug_in_that_is_closed_before_the_exit(self) -> None:
        self.succeed(FARSIDE, "cc", "--mpi", FAMILY, "-shared", "-fPIC", HERE / "plug_in.c", "-o", "plug_in.so")
        # The program links MPI but not Farside, so Farside's destructor runs after the host's.
        command = self.succeed(FARSIDE, "cc", "--mpi", FAMILY, "-show", HERE / "plug_in_user.c", "-o", "user")
        self.succeed(*(word for word in shlex.split(command) if not word.startswith("-lfarside")))
        job = MPIEXEC, "-n", 2, "./user", "./plug_in.so"
        self.assertEqual(self.succeed(*job, "finalize", **PERMISSIVE).count("lingered"), 2)
        self.succeed(*job, "leave", **PERMISSIVE)
        self.assertEqual((self.folder / "stream.txt").read_text(), "buffered" * 4)
        self.assertEqual(self.attempt(*job, "global-exit", **PERMISSIVE).returncode, 7)

    def test_mpi_and_openshmem_start_and_end_in_any_order(self) -> None:
        for steps in "smSM", "smMS", "msMS", "msSsSM", "ssSSsS":
            with self.subTest(steps):
                self.assert_plays("live", steps)
        self.assert_ends(self.play("live", "mMs"), r"shmem_init on PE \d: MPI_Finalize has ended")

    def test_other_ways_to_start_and_end(self) -> None:
        for scene in "old", "thread", "child":
            with self.subTest(scene):
                self.assert_plays(scene)
        self.assertNotEqual(self.play("fail").returncode, 0)

    def test_settings(self) -> None:
        self.assertRegex(self.assert_plays(SMA_VERSION=""), r"\AFarside [\d.]+, OpenSHMEM 1\.6\n\Z")
        result = self.play(SHMEM_INFO="1", SHMEM_DEBUG="1", SHMEM_SYMMETRIC_SIZE="3.1Mk", SMA_SYMMETRIC_SIZE="x")
        self.assertIn("now 3250586 bytes", result.stdout)
        self.assertRegex(result.stderr, "PE 1: variables .* 2 of 2 PEs are reached by load and store")
        self.assert_ends(self.play(SHMEM_SYMMETRIC_SIZE="-1"), r"shmem_init on PE \d: SHMEM_SYMMETRIC_SIZE must be")

    def test_mistakes_name_the_call_the_pe_and_the_cause(self) -> None:
        # The checks are compiled once for all families, so each needs to try only its share.
        share = len(list((BUILD / "lib/farside").glob("libfarside-*mpi*.so")))
        for scene, message in list(MISTAKES.items())[(FAMILY == "mpich") % share :: share]:
            with self.subTest(scene):
                self.assert_ends(self.play(scene, pes=1), message)
        self.assert_ends(self.play("stack", FARSIDE_SPLIT_HOSTS="1"), "shmem_long_put on PE 1: dest")
        self.assert_ends(self.play("sizes"), r"shmem_malloc on PE \d: the PEs ask for different sizes, from 8 to 9")

    def test_hosts_without_a_network(self) -> None:
        result = self.play(FARSIDE_SPLIT_HOSTS="1", FARSIDE_NETWORK="./missing.so")
        self.assert_ends(result, r"shmem_init on PE \d: the job spans hosts, which needs UCX")


if __name__ == "__main__":
    unittest.main()
