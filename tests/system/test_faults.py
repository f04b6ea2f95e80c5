"""Jobs that go wrong end, say why, and leave nothing behind."""

import os
import random
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from support import FARSIDE, MPIEXEC, PERMISSIVE, PROBE, JobTest


def temporary_files_of(process: int) -> set[str]:
    """The files in /dev/shm and /tmp that a process has mapped for sharing, or holds open."""
    names = re.findall(r"^\S+ rw-s .* (/\S+)$", Path(f"/proc/{process}/maps").read_text(), re.MULTILINE)
    names += [os.path.realpath(link) for link in Path(f"/proc/{process}/fd").iterdir()]
    return {name for name in names if name.startswith(("/dev/shm/", "/tmp/"))}


def is_running(process: int) -> bool:
    try:
        return ") Z " not in Path(f"/proc/{process}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


class Faults(JobTest):
    def kill_during_a_job(self, victim: int | None, delay: float, **variables: str) -> None:
        """Kills a rank or, given none, asks the launcher to stop."""
        command = [str(FARSIDE), "run", "-n", "2", str(PROBE), "churn"]
        environment = os.environ | {"TMPDIR": str(self.folder)} | variables
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as job:
            assert job.stdout is not None
            try:
                ranks = [int(job.stdout.readline()) for _ in range(2)]
                time.sleep(delay)
                files = temporary_files_of(ranks[0]) | temporary_files_of(ranks[1])
                os.kill(*((job.pid, signal.SIGTERM) if victim is None else (ranks[victim], signal.SIGKILL)))
                job.communicate(timeout=30)
            finally:
                job.terminate()
        if victim is not None:
            self.assertNotEqual(job.returncode, 0)
        for _ in range(1000):  # A launcher may end before the last of its ranks has.
            if any(map(is_running, ranks)):
                time.sleep(0.01)
        self.assertFalse(any(map(is_running, ranks)))
        self.assertEqual([name for name in files if os.path.exists(name)], [])
        self.assertEqual([file for file in self.folder.rglob("*") if file.is_file()], [])

    def test_a_killed_rank_ends_the_job_and_leaves_nothing(self) -> None:
        dice = random.Random(1)
        for split in "0", "0", "1":
            self.kill_during_a_job(dice.randrange(2), dice.uniform(0, 0.05), FARSIDE_SPLIT_HOSTS=split)

    def test_a_stopped_launcher_takes_its_ranks_along(self) -> None:
        self.kill_during_a_job(None, 0.01)

    def test_ranks_without_farside_end_the_job_with_a_message(self) -> None:
        for action in "say", "duplicate":
            with self.subTest(action):
                programs = ["-n", "1", str(FARSIDE), "exec", str(PROBE), action, ":", "-n", "1", str(PROBE), action]
                result = self.attempt(MPIEXEC, *programs, FARSIDE_START_TIMEOUT="1", **PERMISSIVE)
                self.assertNotEqual(result.returncode, 0)
                self.assertIn("farside: cannot start: some ranks have not joined after 1 s", result.stderr)

    def test_a_bad_setting_is_named(self) -> None:
        result = self.attempt(FARSIDE, "run", "-n", 1, PROBE, FARSIDE_SPLIT_HOSTS="yes")
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "farside: .*FARSIDE_SPLIT_HOSTS .*'yes'")


if __name__ == "__main__":
    unittest.main()
