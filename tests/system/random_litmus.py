"""Seeded random litmus programs. Each keeps the rules of epochs and cannot deadlock, but may race."""

import random
from collections.abc import Callable

VARIABLES = "xyz"
ATOMICS = ["replace {x} {v}", "add {x} {v}", "{r} = fetch {x}", "{r} = swap {x} {v}", "{r} = fetch_add {x} {v}"]
ATOMICS += ["{r} = cas {x} 0 {v}"]
PLAIN = ["put {x} {v}", "{r} = get {x}"]


class Generator:
    def __init__(self, seed: int, ranks: int, api: str) -> None:
        self.random = random.Random(f"{seed} {ranks} {api}")
        self.ranks = range(ranks)
        self.api = api
        self.owners = {name: self.random.choice(self.ranks) for name in VARIABLES}
        self.lines: list[list[str]] = [[] for _ in self.ranks]
        self.registers: list[list[str]] = [[] for _ in self.ranks]
        self.calls = self.random.choice([ATOMICS, PLAIN, ATOMICS + 3 * PLAIN])
        self.flags = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def add(self, rank: int, form: str, variable: str = "") -> None:
        known = self.registers[rank]
        value = self.random.choice(known) + self.random.choice(["", "+1"]) if known and self.chance(0.2) else ""
        register = self.random.choice(known) if known and self.chance(0.1) else f"r{rank}_{len(known)}"
        if "{r}" in form and register not in known:
            known.append(register)
        self.lines[rank].append(form.format(x=variable, r=register, v=value or self.random.randint(1, 3)))

    def maybe_load_or_store(self, rank: int) -> None:
        own = [name for name in VARIABLES if self.owners[name] == rank] + self.registers[rank][-1:]
        if own and self.chance(0.25):
            self.add(rank, self.random.choice(["{r} = load {x}", "store {x} {v}"]), self.random.choice(own))

    def accesses(self, rank: int, targets: list[int], more: list[str], completions: list[str]) -> None:
        reachable = [name for name in VARIABLES if self.owners[name] in targets]
        for _ in range(self.random.randint(0, 2) if reachable else 0):
            self.add(rank, self.random.choice(self.calls + more), self.random.choice(reachable))
            if completions and self.chance(0.6):
                self.add(rank, self.random.choice(completions))
            self.maybe_load_or_store(rank)

    def everyone(self, line: str) -> None:
        for rank in self.ranks:
            self.add(rank, line)

    def pass_flag(self, wait: str) -> None:
        """From a lower rank to a higher one, so that nobody waits in a circle."""
        sender, receiver = sorted(self.random.sample(self.ranks, 2))
        self.flags += 1
        self.owners[f"f{self.flags}"] = receiver
        self.add(sender, "replace {x} 1", f"f{self.flags}")
        self.add(receiver, wait + " {x} 1", f"f{self.flags}")

    def fences(self) -> None:
        self.everyone("fence")
        for rank in self.ranks:
            self.accesses(rank, list(self.ranks), [], [])
        self.everyone("fence")

    def exposure(self) -> None:
        target = self.owners[self.random.choice(VARIABLES)]
        others = [rank for rank in self.ranks if rank != target]
        origins = self.random.sample(others, self.random.randint(1, len(others)))
        self.add(target, "post " + " ".join(map(str, origins)))
        self.maybe_load_or_store(target)
        self.add(target, "wait")
        for rank in origins:
            self.add(rank, f"start {target}")
            self.accesses(rank, [target], [], [])
            self.add(rank, "complete")

    def locks(self) -> None:
        for rank in self.ranks:
            target = self.owners[self.random.choice(VARIABLES)]
            lock = self.random.choice(["lock", "lock", "lock_shared", "lock_all"])
            self.add(rank, lock if lock == "lock_all" else f"{lock} {target}")
            self.maybe_load_or_store(rank)
            self.accesses(rank, [target], ["{r} = rget {x}"], [f"flush {target}", "flush", "flush_local", "waitall"])
            self.add(rank, "unlock_all" if lock == "lock_all" else f"unlock {target}")

    def polling(self) -> None:
        self.everyone("lock_all")
        for half in range(2):
            for rank in self.ranks:
                self.accesses(rank, list(self.ranks), [], ["flush", "flush", "flush_local"])
            if half == 0 and self.chance(0.7):
                self.pass_flag("await")
            elif half == 0:
                self.everyone("barrier")
        self.everyone("unlock_all")

    def openshmem(self) -> None:
        locked = self.chance(0.3)
        for rank in self.ranks:
            self.lines[rank] += ["set_lock"] * locked
            self.accesses(rank, list(self.ranks), ["{r} = get_nbi {x}"], ["quiet", "fence"])
            self.lines[rank] += ["clear_lock"] * locked
        if self.chance(0.5):
            self.pass_flag("wait_until")
        else:
            self.everyone(self.random.choice(["barrier_all", "sync_all"]))

    def text(self) -> str:
        kinds: list[Callable[[], None]] = [self.fences, self.exposure, self.locks, self.locks, self.polling]
        phase = self.openshmem if self.api == "openshmem" else self.random.choice(kinds)
        for _ in range(1 if phase == self.polling else 2):
            phase()
            if self.api == "mpi" and self.chance(0.5):
                sender, receiver = self.random.sample(self.ranks, 2)
                self.add(sender, f"send {receiver}")
                self.add(receiver, f"recv {sender}")
            for rank in self.ranks:
                self.maybe_load_or_store(rank)
        lines = ["litmus 1", f"api {self.api}"] + ["ordering none"] * (self.api == "mpi" and self.chance(0.15))
        lines += [f"var {name} on {owner}" for name, owner in self.owners.items()]
        lines += [f"rank {rank}: " + "\n  ".join(self.lines[rank]) for rank in self.ranks]
        return "\n".join(lines) + "\n"
