"""What the tests of whole jobs share. CTest says in the environment which build and family to test."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"])
FAMILY = os.environ["FAMILY"]
MPIEXEC = os.environ["MPIEXEC"]
HERE = Path(__file__).parent
FARSIDE = BUILD / "bin/farside"
PROBE = BUILD / f"tests/bin/probe-{FAMILY}"

Word = str | int | Path
Result = subprocess.CompletedProcess[str]

# For launches through the host's own mpiexec; `farside run` needs none of these.
PERMISSIVE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


class JobTest(unittest.TestCase):
    """Runs commands in an empty folder of its own."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def attempt(self, *words: Word, **variables: str) -> Result:
        environment = {name: value for name, value in os.environ.items() if name not in PERMISSIVE} | variables
        command = [str(word) for word in words]
        return subprocess.run(
            command, cwd=self.folder, env=environment, input="", capture_output=True, text=True, timeout=60
        )

    def succeed(self, *words: Word, **variables: str) -> str:
        """Returns the output."""
        result = self.attempt(*words, **variables)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def assert_refused(self, result: Result, reason: str) -> None:
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertRegex(result.stderr, rf"\Afarside: [^\n]*{reason}[^\n]*\n\Z")

    def assert_handled(self, function: str, calls: int) -> None:
        """Checks, and uses up, the file report.json."""
        file = self.folder / "report.json"
        report = json.loads(file.read_text())
        file.unlink()
        self.assertEqual(report["handled"].get(function), calls)
        self.assertNotIn(function, report["forwarded"])
        self.assertEqual(report["reasons"].keys(), report["forwarded"].keys())

    def script(self, name: str, text: str) -> Path:
        file = self.folder / name
        file.write_text(text)
        file.chmod(0o755)
        return file
