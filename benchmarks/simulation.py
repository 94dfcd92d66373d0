"""An entry's real phases and sampler, on made-up scores."""

from collections.abc import Callable

import numpy as np

import engine
from sweep.methods.adapting import Budget
from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.ablation import reversions
from sweep.store.records import Compared, Decisions
from sweep.tuning.blocks import Block
from sweep.tuning.phases import tracks_of, tune
from sweep.tuning.study.sampler import Past
from sweep.tuning.study.translation import quiet


class Simulation:
    """Stands in for the driver.

    `scores` gives a block's as problems by repetitions, or one such table for each objective.
    """

    def __init__(
        self, sweep: Sweep, entry: Entry, scores: Callable[[Block], engine.Floats]
    ) -> None:
        self._scores = scores
        self.blocks: list[Block] = []
        self.decided: dict[Budget, Decisions] = {budget: {} for budget in entry.budgets}
        self.compared: list[Compared] = []
        with quiet():
            self.tracks = tracks_of(sweep, entry, [Past({})] * len(entry.budgets), self)
            list(tune(self.tracks))

    def of_phase(self, phase: str) -> list[Block]:
        return [block for block in self.blocks if block.phase == phase]

    @property
    def winner(self) -> Block:
        """Its first block in confirmation, at the smallest budget."""
        return self.of_phase("confirm")[0]

    @property
    def baseline(self) -> Block:
        return next(b for b in self.of_phase("confirm") if b.role in ("baseline", "both"))

    @property
    def reverted(self) -> dict[str, Configuration]:
        return reversions(self.tracks[0].entry, self.tracks[0].winner)

    def request(self, block: Block) -> Block:
        shape = -1, len(block.problems), len(block.repetitions)
        block.by_objective = np.reshape(self._scores(block), shape).astype(float)
        self.blocks.append(block)
        return block

    def trial_ended(self, block: Block) -> None:
        pass

    def phase_ended(self, entry: str, phase: str) -> None:
        pass

    def note(self, entry: str, budget: Budget, decided: Decisions) -> None:
        self.decided[budget] |= decided

    def note_comparisons(self, compared: list[Compared]) -> None:
        self.compared = compared
