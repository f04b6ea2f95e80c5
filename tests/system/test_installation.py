"""An installation works from any place, and other projects can build on it."""

import os
import unittest
from pathlib import Path

from support import BUILD, FAMILY, HERE, PROBE, JobTest

CONSUMER = HERE / "consumer"


class Installation(JobTest):
    def install_and_move(self, name: str = "moved") -> Path:
        self.succeed("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / name)

    def assert_runs_openshmem(self, prefix: Path, program: Path) -> None:
        self.assertEqual(self.succeed(prefix / "bin/farside", "run", "-n", 2, program), "PE 0 was greeted by PE 1\n")

    def test_it_runs_from_a_path_with_a_space_and_through_a_link(self) -> None:
        prefix = self.install_and_move("moved here")
        (self.folder / "link").symlink_to(prefix / "bin/farside")
        self.assertIn(f"{prefix}/lib/farside", self.succeed("./link", "info"))
        self.succeed("./link", "run", "-n", 2, "--report", "report.json", PROBE, FARSIDE_SPLIT_HOSTS="1")
        self.assert_handled("MPI_Put", 2)

    def test_no_program_or_library_names_the_build_folder(self) -> None:
        prefix = self.install_and_move()
        binaries = [file for file in prefix.rglob("*") if file.is_file() and file.read_bytes().startswith(b"\x7fELF")]
        self.assertNotIn(str(BUILD), self.succeed("readelf", "--dynamic", *binaries))

    def test_the_manual_page_and_the_module_file(self) -> None:
        prefix = self.install_and_move()
        manual = (prefix / "share/man/man1/farside.1").read_text()
        self.assertRegex(manual, r"(?s)\.SS run\n.*host\\-buffers.*\.SS info\n")
        modules = str(prefix / "share/farside/modulefiles")
        found = self.succeed("sh", "-c", 'eval "$(modulecmd sh load farside)"; command -v farside', MODULEPATH=modules)
        self.assertEqual(found, f"{prefix}/bin/farside\n")

    def test_the_only_family_that_was_built_is_the_default(self) -> None:
        prefix = self.install_and_move()
        for other in {"mpich", "openmpi"} - {FAMILY}:
            (prefix / f"lib/farside/libfarside-{other}.so").unlink(missing_ok=True)
        self.succeed(prefix / "bin/farside", "cc", CONSUMER / "greet.c", "-o", "greet")
        self.assert_runs_openshmem(prefix, self.folder / "greet")

    def test_pkg_config(self) -> None:
        prefix = self.install_and_move()
        path = f"{prefix}/lib/pkgconfig:{os.environ.get('PKG_CONFIG_PATH', '')}"
        flags = self.succeed("pkg-config", "--cflags", "--libs", f"farside-shmem-{FAMILY}", PKG_CONFIG_PATH=path)
        self.succeed("cc", CONSUMER / "greet.c", "-o", "greet", *flags.split())
        self.assert_runs_openshmem(prefix, self.folder / "greet")

    def test_find_package(self) -> None:
        prefix = self.install_and_move()
        self.succeed("cmake", "-GNinja", "-S", CONSUMER, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DFAMILY={FAMILY}")
        self.succeed("ninja")
        self.assert_runs_openshmem(prefix, self.folder / "greet")

    def test_fetch_content_builds_the_library_and_no_tests(self) -> None:
        # Only the plan is checked: to carry it out would be to build Farside once more.
        source = f"-DFETCHCONTENT_SOURCE_DIR_FARSIDE={HERE.parent.parent}"
        self.succeed("cmake", "-GNinja", "-S", CONSUMER, source, "-DURL=unused", f"-DFAMILY={FAMILY}")
        plan = self.succeed("ninja", "-t", "commands", "all")
        self.assertRegex(plan, rf"-o greet .*libfarside-{FAMILY}\.so")
        self.assertRegex(plan, r" -O2 .*src/rma/window\.cpp")
        self.assertNotIn("/tests/mpi/", plan)

    def test_the_debian_package(self) -> None:
        self.succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        [package] = self.folder.glob("farside_*.deb")
        self.assertIn("libelf1", self.succeed("dpkg-deb", "--field", package, "Depends"))
        self.succeed("dpkg-deb", "--extract", package, "root")
        self.succeed("root/usr/bin/farside", "run", "-n", 2, "--report", "report.json", PROBE)
        self.assert_handled("MPI_Put", 2)


if __name__ == "__main__":
    unittest.main()
