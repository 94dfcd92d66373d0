"""An entry's real phases and sampler, on made-up scores."""

from collections.abc import Callable

import engine
from sweep.spec import Configuration, Entry, Sweep
from sweep.tuning.blocks import Block
from sweep.tuning.phases import tune
from sweep.tuning.study.samplers import sampler_for
from sweep.tuning.study.translation import quiet


class Simulation:
    """Stands in for the driver. `scores` gives a block's, as problems by repetitions."""

    def __init__(
        self, sweep: Sweep, entry: Entry, scores: Callable[[Block], engine.Floats]
    ) -> None:
        self._scores = scores
        self.blocks: list[Block] = []
        self.reverted: dict[str, Configuration] = {}
        with quiet():
            list(tune(sweep, entry, sampler_for(sweep, entry, {}), self))

    def of_phase(self, phase: str) -> list[Block]:
        return [block for block in self.blocks if block.phase == phase]

    @property
    def winner(self) -> Block:
        """In confirmation."""
        return self.of_phase("confirm")[0]

    @property
    def baseline(self) -> Block:
        return self.of_phase("confirm")[-1]

    def request(self, block: Block) -> Block:
        block.scores = self._scores(block)
        self.blocks.append(block)
        return block

    def trial_ended(self, block: Block) -> None:
        pass

    def race_ended(self, entry: str, rounds: list[list[int]]) -> None:
        pass

    def ablation_begins(self, winner: Configuration, reverted: dict[str, Configuration]) -> None:
        self.reverted = reverted

    def phase_ended(self, entry: str, phase: str) -> None:
        pass
