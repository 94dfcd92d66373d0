"""`concise` on one table, for callers that weigh its rows, combine searches, or want the front."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.archive import Member
from engine.algorithms.concise.judge import Judge, constants_in
from engine.algorithms.concise.linear import linear_formula
from engine.algorithms.concise.rows import JUDGED_ROWS, Inputs, WeightedRows
from engine.algorithms.concise.search import Search
from engine.algorithms.concise.settings import Concise
from engine.algorithms.concise.tidying import tidied, with_all_coefficients_free
from engine.algorithms.concise.writing import Writer
from engine.compiler.arrays import Floats, Integers
from engine.evaluation.evaluator import Evaluator
from engine.linearising import (
    Constant,
    Linearised,
    constants_of,
    linearised,
    refitted,
    unlimited_tally,
    unsnapped,
)
from engine.running import BUDGET_LIMIT, fit
from engine.sums.parts import Formula, copy_of
from engine.trees.notation import to_tidy_text

__all__ = ["Constant", "Discovery", "Finished"]

# The most steps of a fit, and the share of the error that a step must gain.
_ROUGH_FIT = 20, 1e-4
_FINAL_FIT = 200, 1e-12

# Is told the evaluations so far and the best formula, and says whether to go on.
Watch = Callable[[int, Member], bool]


@dataclass(frozen=True)
class Finished:
    """A formula with its constants fitted to all of some rows."""

    formula: Formula
    expression: str
    is_exact: bool  # Whether it fits up to rounding.
    chi_square: float  # Σ (weight·residual)², for each degree of freedom.


class Discovery:
    """Searches on any rows of a table. Several may run at once, each in a thread of its own."""

    JUDGED_ROWS = JUDGED_ROWS  # A search's scores rest on at most so many.

    def __init__(self, settings: Concise, x: Floats, y: Floats, weights: Floats) -> None:
        self._settings = settings
        self._rows = WeightedRows.of_table(x, y, weights)
        self._inputs = Inputs.of(x)

    def search(
        self,
        rows: Integers,
        seed: int,
        watch: Watch,
        known: Sequence[Member] = (),
    ) -> list[Member]:
        """The best formula, and then the others of the front. `known` are from other searches."""
        some = _some_of(self._rows.take(rows), np.random.default_rng((seed, 0)))
        if np.ptp(some.y) <= 1e-11 * np.abs(some.y).max():
            return [self._constant(some)]
        searches: list[Search] = []

        def search(rng: Generator, evaluator: Evaluator) -> str:
            started = self._settings.new_search(rng, evaluator, some, self._inputs)
            searches.append(started)

            def goes_on() -> bool:
                return watch(int(evaluator.tally.evaluations), started.archive.members[0])

            return started.run([member.formula for member in known], goes_on)

        fit(_Hosted(self._settings, search), some.x, some.y, BUDGET_LIMIT, seed, 0.0)
        return searches[0].archive.members_for_a_reader() or [self._constant(some)]

    def _constant(self, rows: WeightedRows) -> Member:
        formula = linear_formula(rows.mean)
        tree = Writer(self._inputs, self._settings.functions).tree(formula)
        return Member(formula, tree, error=1.0, cost=1.0, score=0.0, is_safe=True)

    def finisher(self, rows: Integers) -> Callable[[Member], Finished | None]:
        """A function that fits a formula to all these rows, or gives None if it fails on one."""
        some = self._with_columns(rows)
        judge = Judge(some, self._settings.parsimony, unlimited_tally(), is_final=True)
        unit = float(some.weights[0] / judge.rows.weights[0])  # The judge's weights are scaled.
        writer = Writer(self._inputs, {*self._settings.functions, "**"})

        def finish(member: Member) -> Finished | None:
            if judge.count > JUDGED_ROWS:  # More rows may refute a snap, or allow one.
                verdict = tidied(judge, member.formula, self._settings.functions)
            else:
                verdict = judge.verdict(copy_of(member.formula))
            tree = judge.written(writer, verdict.formula, verdict.error)
            if tree is None:
                return None
            freedom = max(judge.count - constants_in(verdict.formula), 1)
            chi_square = verdict.error * unit * unit / freedom
            is_exact = judge.is_exact(verdict.formula, verdict.error)
            return Finished(verdict.formula, to_tidy_text(tree), is_exact, chi_square)

        return finish

    def linearised(
        self, member: Member, rows: Integers, fitted_to: Integers | None = None
    ) -> Linearised:
        """A formula on `rows`: as it is, or with all its coefficients fitted to other rows."""
        formula = member.formula
        if fitted_to is not None:
            free = with_all_coefficients_free(formula)
            formula = refitted(free, self._with_columns(fitted_to), *_ROUGH_FIT)
        return linearised(formula, self._with_columns(rows).x)

    def free_fit(
        self, finished: Finished, rows: Integers, weights: Floats
    ) -> tuple[list[Constant], Linearised]:
        """Fit a formula with nothing snapped. The Jacobian has a column for each constant."""
        some = replace(self._with_columns(rows), weights=weights)
        sample = replace(self._rows.take(rows), weights=weights)
        sample = _some_of(sample, np.random.default_rng(0))
        free = unsnapped(finished.formula, replace(sample, x=self._inputs.columns(sample.x)))
        free = refitted(free, some, *_FINAL_FIT)
        constants = constants_of(finished.formula, free, self._least_errors(free, some))
        sources = [*range(self._inputs.count), *(source for source, _ in self._inputs.shifted)]
        constants = [
            each._replace(inputs=tuple(sorted({sources[column] for column in each.inputs})))
            for each in constants
        ]
        return constants, linearised(free, some.x)

    def _least_errors(self, formula: Formula, rows: WeightedRows) -> list[float]:
        """By part. Differencing shifts the constants in a way that no residual shows."""
        if rows.truncation is None:
            return [0.0] * int(formula[0].length)
        judge = Judge(rows, self._settings.parsimony, unlimited_tally())
        return judge.verdict(copy_of(formula)).deviations

    def _with_columns(self, rows: Integers) -> WeightedRows:
        some = self._rows.take(rows)
        return replace(some, x=self._inputs.columns(some.x))


def _some_of(rows: WeightedRows, rng: Generator) -> WeightedRows:
    """As many as a search judges on, with the ends of each input's range among them."""
    if len(rows.y) <= JUDGED_ROWS:
        return rows
    luck = rng.random(len(rows.y))
    luck[[rows.x.argmin(axis=0), rows.x.argmax(axis=0)],] = 0
    return rows.take(np.sort(luck.argsort(kind="stable")[:JUDGED_ROWS]))


class _Hosted:
    """An algorithm with the settings of `concise`, whose search is the caller's."""

    def __init__(self, settings: Concise, search: Callable[[Generator, Evaluator], str]) -> None:
        self._settings = settings
        self.search = search

    def __getattr__(self, name: str) -> Any:
        return getattr(self._settings, name)
