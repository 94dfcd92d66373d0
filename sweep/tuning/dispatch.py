"""Which runs exist, which are still to be made, and the row that each one gets."""

import json
import math
import random
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sweep.spec.columns import SUCCESS
from sweep.spec.ids import derive_seed, digest
from sweep.spec import Configuration, Sweep
from sweep.store.parts import Snapshot
from sweep.workers.jobs import Job, Outcome

OPENING_RUNS = 8


@dataclass(eq=False)
class Block:
    """One configuration on every problem, for a range of repetitions."""

    configuration: Configuration
    phase: str
    repetitions: range
    trial: int | None
    round: int | None = None
    role: str | None = None
    scores: Any = None  # Problems by repetitions; NaN where the run is still missing.
    missing: int = 0
    failed: int = 0
    iterations: int = 0
    columns: dict[str, Any] = field(default_factory=dict)

    @property
    def total(self) -> float:
        """Exact, so that it does not depend on the order of the problems."""
        return math.fsum(self.scores.ravel())


def mean_score(blocks: list[Block]) -> float:
    return math.fsum(block.total for block in blocks) / sum(block.scores.size for block in blocks)


class WinnerChanged(Exception):
    """The folder holds confirmation runs of another winner than the one found now.

    That takes a deleted part, and a run in it that had failed by timeout or crash and now works.
    """


class Task(NamedTuple):
    block: Block
    problem: int
    repetition: int  # Counted from the start of the block.
    job: Job


class Schedule:
    """Hands out the runs that the phases ask for, except those that the folder already holds."""

    def __init__(self, sweep: Sweep, attempt: int, stored: Snapshot) -> None:
        self._sweep, self._attempt = sweep, attempt
        self._problems = list(sweep.problems)
        self._without_success = set(() if sweep.has_success_on_data else sweep.datasets)
        self._fresh: deque[Iterator[Task]] = deque()
        self._urgent: deque[Task] = deque()
        self._stored: dict[Any, list[Any]] = defaultdict(list)
        self._confirming: dict[str, dict[str, str]] = defaultdict(dict)
        self._seconds: dict[str, float] = {}
        self.waiting = 0  # Runs that no worker has.
        self.rows = 0
        self.done = dict.fromkeys(sweep.entries, 0)  # Runs that count towards this attempt.
        self.known_trials: dict[str, dict[int, Any]] = {name: {} for name in sweep.entries}
        self._read(stored)

    def _read(self, stored: Snapshot) -> None:
        keys = ["algorithm", "config_id", "phase", "round", "attempt", "trial", "varied", "role"]
        values = ["problem", "repetition", "score", "iterations"]
        numbers = {name: number for number, name in enumerate(self._problems)}
        for key, (problems, *figures) in stored.grouped(keys, values):
            self.rows += len(problems)
            if key["phase"] == "search":
                self.known_trials[key["algorithm"]][key["trial"]] = json.loads(key["varied"])
            elif key["attempt"] != self._attempt:
                continue
            elif key["phase"] == "confirm":
                self._confirming[key["algorithm"]][key["config_id"]] = key["role"]
            self.done[key["algorithm"]] += len(problems)
            indices = np.array([numbers[name] for name in problems], np.int32)
            self._stored[key["config_id"], key["phase"], key["round"]].append((indices, *figures))

    def request(self, block: Block) -> Block:
        configuration = block.configuration
        for other, role in self._confirming[configuration.entry].items() if block.role else ():
            one_role = role == block.role or {role, block.role} == {"winner", "both"}
            if (other, role) != (configuration.id, block.role) and (
                one_role or other == configuration.id
            ):
                raise WinnerChanged
        block.scores = np.full((len(self._problems), len(block.repetitions)), np.nan)
        for problems, repetitions, scores, iterations in self._stored.pop(
            (configuration.id, block.phase, block.round), []
        ):
            block.scores[problems, repetitions - block.repetitions.start] = scores
            block.failed += int(np.isnan(iterations).sum())
            block.iterations += int(np.nansum(iterations))
        block.missing = int(np.isnan(block.scores).sum())
        block.columns = configuration.settings | {
            "config_id": configuration.id,
            "algorithm": configuration.entry,
            "phase": block.phase,
            "trial": block.trial,
            "round": block.round,
            "role": block.role,
            "attempt": self._attempt,
            "varied": json.dumps(configuration.varied),
            "budget": self._sweep.keys.budget,
        }
        self.waiting += block.missing
        self._fresh.append(self._missing_tasks(block))
        return block

    def opening(self, blocks: list[Block]) -> list[Task]:
        """Put first a few runs from across these trials and their problems, and return them."""
        blocks, tasks = random.Random(0).sample(blocks, min(len(blocks), OPENING_RUNS)), []
        each = -(-OPENING_RUNS // len(blocks))
        for turn, block in enumerate(blocks):
            for i in range(min(each, block.scores.size)):
                spot = (turn * each + i) % block.scores.size
                repetition, problem = divmod(spot, len(self._problems))
                if np.isnan(block.scores[problem, repetition]):
                    block.scores[problem, repetition] = np.inf  # Queued already.
                    tasks.append(self._task(block, problem, repetition))
        self._urgent.extend(tasks)
        return tasks

    def _missing_tasks(self, block: Block) -> Iterator[Task]:
        for problem, scores in enumerate(block.scores):
            for repetition in np.flatnonzero(np.isnan(scores)):
                yield self._task(block, problem, int(repetition))

    def _task(self, block: Block, problem: int, repetition: int) -> Task:
        name, configuration = self._problems[problem], block.configuration
        # The search's seeds outlast an attempt, so that trials added later meet the same data.
        attempt = 0 if block.phase == "search" else self._attempt
        seed = derive_seed(
            self._sweep.keys.seed, block.phase, attempt, name, block.repetitions[repetition]
        )
        job = Job(configuration.entry, configuration.given, name, block.phase == "confirm", seed)
        return Task(block, problem, repetition, job)

    def take(self, seconds: float, most: int) -> list[Task]:
        """Runs for about this long, and at least one if any is waiting."""
        tasks: list[Task] = []
        while self.waiting and seconds > 0 and len(tasks) < most:
            task = self._urgent.popleft() if self._urgent else next(self._fresh[0], None)
            if task is None:
                self._fresh.popleft()
                continue
            tasks.append(task)
            self.waiting, seconds = self.waiting - 1, seconds - self.cost(task.job.entry)
        return tasks

    def give_back(self, tasks: Iterable[Task]) -> None:
        returned = list(tasks)
        self._urgent.extendleft(reversed(returned))
        self.waiting += len(returned)

    def cost(self, entry: str) -> float:
        """CPU seconds of an entry's recent runs."""
        return self._seconds.get(entry, 0.05)

    @property
    def backlog_seconds(self) -> float:
        return self.waiting * max(map(self.cost, self.done))

    def finish(self, task: Task, outcome: Outcome) -> dict[str, Any]:
        """Note a run's outcome, and return its row."""
        block, job = task.block, task.job
        block.scores[task.problem, task.repetition] = outcome["score"]
        block.missing -= 1
        block.failed += outcome["status"] == "failed"
        block.iterations += outcome.get("iterations", 0)
        self.done[job.entry] += 1
        self.rows += 1
        if seconds := float(outcome.get("cpu_seconds", 0)):
            self._seconds[job.entry] = 0.9 * self._seconds.get(job.entry, seconds) + 0.1 * seconds
        if job.problem in self._without_success:
            outcome = outcome | dict.fromkeys(SUCCESS)
        return (
            block.columns
            | outcome
            | {
                "run_id": "r" + digest(block.configuration.id, job.seed, self._sweep.keys.budget),
                "problem": job.problem,
                "repetition": block.repetitions[task.repetition],
                "seed": job.seed,
            }
        )
