"""An entry at one of its budgets, and the runs that the phases have made for it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np

from sweep.analysis.scores import Scores
from sweep.methods.adapting import Budget
from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.looks import share_of
from sweep.store.records import Compared, Decisions
from sweep.surface.failures import within_reach
from sweep.tuning.blocks import Block
from sweep.tuning.study.sampler import Sampler

Waiting = Iterator[Block]  # Yields each block whose runs it must wait for.


class Scheduler(Protocol):
    """Whatever has the phases' runs made."""

    def request(self, block: Block) -> Block:
        """Have the block's runs made."""

    def trial_ended(self, block: Block) -> None: ...

    def phase_ended(self, entry: str, phase: str) -> None: ...

    def note(self, entry: str, budget: Budget, decided: Decisions) -> None: ...

    def note_comparisons(self, compared: list[Compared]) -> None: ...


class Track:
    def __init__(self, sweep: Sweep, entry: Entry, sampler: Sampler, scheduler: Scheduler) -> None:
        self.sweep = sweep
        self.entry = entry
        self.budget = sampler.budget
        self.sampler = sampler
        self.scheduler = scheduler
        self.trials = sampler.ended
        self.winner: Configuration  # Once the race has ended.
        self.contender: Configuration  # Once confirmation has, like its runs per problem.
        self.confirmed: int
        self._numbers: dict[str, int | None] = {}  # Of each configuration's first trial.
        self._worst: list[float] = []  # By objective, of the search.
        self._fresh: dict[tuple[str, str], list[Block]] = defaultdict(list)  # By phase and id.

    @property
    def questions(self) -> int:
        return len(self.entry.budgets) * len(self.sweep.scoring.objectives)

    def end_search(self) -> None:
        """From now on, a failed run without a score is at least as bad as the search's worst."""
        self._numbers = {trial.configuration.id: trial.trial for trial in reversed(self.trials)}
        for index, objective in enumerate(self.sweep.scoring.objectives):
            scores = np.concatenate([trial.by_objective[index].ravel() for trial in self.trials])
            self._worst.append(objective.sign * within_reach(objective.sign * scores).max())
        self._fill_in_failures(self.trials)

    def note(self, decided: Decisions) -> None:
        self.scheduler.note(self.entry.name, self.budget, decided)

    def request(
        self,
        configuration: Configuration,
        phase: str,
        repetitions: range,
        round: int | None = None,
        role: str | None = None,
    ) -> Block:
        """On all problems of the phase."""
        problems, trial = self.sweep.problems_of(phase), self._numbers.get(configuration.id)
        block = Block(configuration, self.budget, phase, problems, repetitions, trial, round, role)
        return self.scheduler.request(block)

    def wait_for(self, blocks: list[Block]) -> Waiting:
        yield from blocks
        self._fill_in_failures(blocks)

    def run_up_to(
        self, repetitions: int, phase: str, chosen: Iterable[tuple[Configuration, str | None]]
    ) -> Waiting:
        """Give each configuration so many fresh seeds in all. Its new runs have its role."""
        blocks = []
        for configuration, role in chosen:
            own = self._fresh[phase, configuration.id]
            if wanted := range(own[-1].repetitions.stop if own else 0, repetitions):
                own.append(self.request(configuration, phase, wanted, role=role))
                blocks.append(own[-1])
        yield from blocks

    def scores(
        self, configuration: Configuration, phase: str, repetitions: int, objective: int = 0
    ) -> Scores:
        """On the first so many fresh seeds."""
        blocks, own = self._fresh[phase, configuration.id], self.sweep.scoring.objectives[objective]
        runs = np.hstack([block.by_objective[objective] for block in blocks])[:, :repetitions]
        worst = own.worst(self.budget)
        return Scores(
            np.where(np.isinf(runs), self._worst[objective], runs),
            self.sweep.problems_of(phase),
            worst=worst,
            share=share_of(self.sweep.looks[phase], repetitions) / self.questions,
            unscored=np.where(np.isinf(runs), own.sign, 0.0) if worst is None else None,
        )

    def _fill_in_failures(self, blocks: list[Block]) -> None:
        for block in blocks:
            for scores, worst in zip(block.by_objective, self._worst, strict=True):
                scores[np.isinf(scores)] = worst


def together(plans: Iterable[Waiting]) -> Waiting:
    """Take turns, so that each plan has its runs under way while another's are waited for."""
    going = list(plans)
    while going:
        awaited = [(plan, next(plan, None)) for plan in going]
        going = [plan for plan, block in awaited if block]
        yield from (block for _, block in awaited if block)
