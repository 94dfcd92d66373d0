"""A sweep that stands still at a known point: one run is held, and every other worker is idle."""

import psutil

import sweep

from harness import saved, write

RUNS = 12

_PLUG_IN = """
import contextlib, os, time
from dataclasses import dataclass
from pathlib import Path
import engine

@dataclass(frozen=True)
class Gated:
    place: str = ""
    workers: int = 1

    def search(self, rng, evaluator):
        place, me = Path(self.place), str(rng.random())
        with contextlib.suppress(FileExistsError):
            (place / "first").symlink_to(me)
        held = os.readlink(place / "first") == me
        (place / f"runner-{os.getpid()}").touch()
        while len(list(place.glob("runner-*"))) < self.workers:
            time.sleep(0.05)
        while held and not (place / "open").exists():
            time.sleep(0.05)
        tree = evaluator.grammar.blank()
        engine.grow(rng, evaluator.grammar, tree, 3)
        evaluator.evaluate(tree)
"""


class Gate:
    def __init__(self, folder, workers):
        self.out, self._place = folder / "out", folder / "gate"
        self._place.mkdir()
        write(folder, _PLUG_IN, "held.py")
        head = f'budget = 5\nproblems = ["nguyen-1"]\nrepetitions = {RUNS}\nconfirm = 0\n'
        entry = f'use = "held.py:Gated"\nplace = "{self._place}"\nworkers = {workers}\n'
        self.arguments = "run", write(folder, f"{head}[algorithms.own]\n{entry}"), "--out", self.out

    def reached(self):
        return saved(self.out) == RUNS - 1

    def runners(self):
        """The processes that have made a run."""
        pids = [int(path.name.partition("-")[2]) for path in self._place.glob("runner-*")]
        return [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]

    def open(self):
        (self._place / "open").touch()

    def statuses(self):
        return sweep.load(self.out).runs["status"].to_pylist()
