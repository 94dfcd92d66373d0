"""What is found on a sample, and which of it is worth judging on all rows."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from engine.algorithms.concise.archive import Archive, Member
from engine.algorithms.concise.cost import constants_in, cost_of
from engine.algorithms.concise.heuristics import Samples
from engine.evaluation.least_squares import Fitter, fit
from engine.sums.parts import Formula

_SAME_ERROR = 1e-20  # Exact formulas differ by less.


class Find(NamedTuple):
    """A formula that was fitted to a sample, with its error there."""

    formula: Formula
    error: float


class Finds(NamedTuple):
    """Those of one sample."""

    cheapest_first: list[Find]
    fitter: Fitter
    rows: int

    def promising(self, archive: Archive, all_rows: int) -> Iterator[Find]:
        """Those that may join the front or the runners-up.

        For the front, a find must do about as well on the sample as all cheaper formulas.
        """
        front = [(member.cost, self._error_of(member)) for member in archive.front]
        of_best = self._error_of(archive.members[0]) + _SAME_ERROR
        unseen_share = 1 - self.rows / all_rows
        lowest = math.inf
        for find in self.cheapest_first:
            # A find was fitted to this very sample, which flatters it. The front was not.
            flattery = Samples.FLATTERY * constants_in(find.formula) / self.rows * unseen_share
            error_on_all_rows = find.error * (1 + flattery)
            next_level = int(cost_of(find.formula)) + 1
            to_beat = min((each for cost, each in front if cost < next_level), default=math.inf)
            to_beat_at_worst = to_beat * (1 + Samples.LUCK / self.rows) + _SAME_ERROR
            may_join_front = find.error < lowest and error_on_all_rows < to_beat_at_worst
            lowest = min(lowest, find.error)
            if may_join_front or archive.may_contend(find.formula, error_on_all_rows / of_best):
                yield find

    def _error_of(self, member: Member) -> float:
        return fit(self.fitter, member.formula, 0, 0.0, 0.0)
