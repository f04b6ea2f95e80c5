"""`farside bench` and `--save-layouts`, through real launches."""

import json
import unittest
from typing import Any

from support import BUILD, FAMILY, FARSIDE, HERE, JobTest

BENCH = (FARSIDE, "bench", "--mpi", FAMILY, "--runs", 1, "--json", "results.json")


class Bench(JobTest):
    def load(self, name: str) -> Any:
        return json.loads((self.folder / name).read_text())

    def test_every_group_runs_and_is_right(self) -> None:
        self.succeed(*BENCH, "--sizes", "40K", "--memory", "create,threaded,global")
        results = self.load("results.json")
        ours = [one for one in results["measurements"] if one["contender"] == f"Farside/{FAMILY}"]
        groups = {group["name"] for group in results["groups"]}
        self.assertEqual({one["group"] for one in ours}, groups - {"mixed-epoch"})
        for one in ours:
            self.assertTrue(0 < one["low"] <= one["median"] <= one["high"], one)
        self.assertEqual([one for one in results["measurements"] if one["status"] == "wrong"], [])

    def test_two_hosts_give_two_placements_and_a_mixed_epoch(self) -> None:
        hosts = HERE.parent / "mpi/network/hosts.sh"
        places = ("--hosts", "farside-1:2,farside-2:1", "--ssh", hosts, "--dpu", "farside-2")
        cases = ("--groups", "busy-target,mixed-epoch", "--memory", "dynamic")
        result = self.attempt(hosts, 2, 1, "command", *BENCH, *places, *cases, OMPI_MCA_btl="self,vader,tcp")
        if result.returncode == 77:
            self.skipTest(result.stdout)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        results = self.load("results.json")
        self.assertEqual(results["matrix"][1]["links"][2]["placement"], "host to DPU")
        ours = {(one["group"], one["placement"]) for one in results["measurements"] if one["contender"] != FAMILY}
        self.assertEqual(len(ours), 3)
        self.assertLess({("busy-target", "host to DPU"), ("mixed-epoch", "host to DPU")}, ours)

    def test_a_named_mpi_gets_the_options_and_is_ended_if_it_hangs(self) -> None:
        launcher, library = {"mpich": ("mpiexec.hydra", "libmpi.so.12"), "openmpi": ("mpirun", "libmpi.so.40")}[FAMILY]
        for folder in "mpi/bin", "mpi/lib":
            (self.folder / folder).mkdir(parents=True)
        (self.folder / "mpi/lib" / library).touch()
        (self.folder / "mpi/bin/mpiexec").symlink_to(launcher)
        self.script(f"mpi/bin/{launcher}", '#!/bin/sh\necho "$1 $2 $3 $4 $5 $6 $7"\nexec sleep 100\n')
        words = ("-wdir", "/", "-n", 3, "--", "-odd", "--runs", "x")
        result = self.attempt(FARSIDE, "bench", "--mpi", "my=mpi", "--patience", 1, *words)
        self.assert_refused(result, "cannot run a job on my: no progress in 1 s: -n 3 -wdir / -odd --runs x")

    def test_saved_layouts_are_simulated(self) -> None:
        program = BUILD / f"tests/bin/saved_layouts-{FAMILY}"
        self.succeed(FARSIDE, "run", "-n", 2, "--save-layouts", "layouts.json", program)
        saved = sorted((one["bytes"], one["uses"]) for one in self.load("layouts.json")["layouts"])
        self.assertEqual(saved, [(24, 2), (264, 2), (290, 2), (8000, 2)])
        table = self.succeed(FARSIDE, "simulate", "--layouts", "layouts.json", "--top", 1)
        self.assertRegex(table, r"(?s)\[simulated\].*1 of its 4 layouts.*7\.81 KiB, 2 uses")


unittest.main()
