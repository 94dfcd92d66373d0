"""The runners-up: formulas that score nearly as well as the best, and the rivals among them.

A **rival** is another form that the rows cannot tell from the best formula. It fits about as well,
and has no pole among the rows. It is no other spelling of a better formula, nor such a one with a
dead term added.
"""

import math
from typing import Any, NamedTuple

from engine.algorithms.concise.cost import constants_in
from engine.algorithms.concise.heuristics import Rivalry
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.tidying import with_all_coefficients_free
from engine.evaluation.least_squares import fit, new_fitter
from engine.evaluation.passes import TARGET, VALUE
from engine.sums.parts import Formula, copy_of


class Contender(NamedTuple):
    """A tidy formula that has been judged. It gets a tree only if somebody is to see it."""

    formula: Formula
    error: float  # Under the run's loss.
    cost: float  # With all its coefficients free, as a walk would count it.
    score: float
    readers_score: float  # For one who is warned of a pole beyond the rows, so that it costs less.
    misfit: float  # Minus its log-likelihood, under the model of the noise that suits it better.
    is_safe: bool

    @property
    def structure(self) -> int:
        return int(self.formula["structure"][0])


class RunnersUp:
    """Those of lowest score for a reader, one of each structure, within a margin of the best."""

    def __init__(self) -> None:
        self.ranked: list[Contender] = []

    def score_to_beat(self, best_score: float) -> float:
        is_full = len(self.ranked) == Rivalry.RUNNERS_UP
        of_the_last = self.ranked[-1].readers_score if is_full else math.inf
        return min(best_score + Rivalry.MARGIN, of_the_last)

    def add(self, new: Contender, best_score: float) -> None:
        by_structure: dict[int, Contender] = {}
        for each in sorted([*self.ranked, new], key=lambda each: each.readers_score):
            if each.readers_score < best_score + Rivalry.MARGIN:
                by_structure.setdefault(each.structure, each)
        self.ranked = list(by_structure.values())[: Rivalry.RUNNERS_UP]


def rivals_of(
    best: Contender, runners_up: list[Contender], rows: WeightedRows, tally: Any
) -> list[Contender]:
    """The most plausible first. `rows` are the judged ones, with the error 1 for a constant."""
    mimicry = _Mimicry(rows, tally)
    chosen = [best]
    for other in runners_up:
        fits_as_well = _expected_misfit(other) < _expected_misfit(best) + Rivalry.TOLD_APART
        if fits_as_well and not any(mimicry.adds_nothing(other, to=each) for each in chosen):
            chosen.append(other)
        if len(chosen) > Rivalry.MOST_RIVALS:
            break
    return chosen[1:]


def _expected_misfit(contender: Contender) -> float:
    """Each fitted constant lowers the misfit by half a nat, on average, if it only fits noise."""
    return contender.misfit + constants_in(contender.formula) / 2


class _Mimicry:
    """Tells whether one form can take on another's values exactly, and so contains it."""

    def __init__(self, rows: WeightedRows, tally: Any) -> None:
        some = rows.first(Rivalry.ROWS)
        self._fitter = new_fitter(some.x, some.y, some.weights, tally, block=len(some.y))
        self._share = len(some.y) / len(rows.y) / len(rows.y)  # Of the error, for one variance.

    def adds_nothing(self, other: Contender, to: Contender) -> bool:
        """Whether it contains that form, and either is that form or fits hardly better."""
        if not self._contains(other, to):
            return False
        return other.misfit > to.misfit - Rivalry.LIVE_TERM or self._contains(to, other)

    def _contains(self, outer: Contender, inner: Contender) -> bool:
        fitter = self._fitter
        fit(fitter, copy_of(inner.formula), 0, 0.0, 0.0)
        fitter.blocks[0, TARGET] = fitter.tape[0, VALUE]
        allowed = Rivalry.SAME_VALUES * self._share * inner.error
        steps, tolerance = Rivalry.MIMICKING_FIT
        free = with_all_coefficients_free(outer.formula)
        return fit(fitter, free, steps, tolerance, allowed) < allowed
