"""`concise` on one table, for callers that weigh its rows, combine searches, or want the front."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.archive import Member
from engine.algorithms.concise.centres import with_whole_centres
from engine.algorithms.concise.cost import constants_in, cost_of
from engine.algorithms.concise.heuristics import Searching
from engine.algorithms.concise.judge import Judge
from engine.algorithms.concise.linear import linear_formula
from engine.algorithms.concise.probe_points import extreme_rows
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.search import Search, Watch
from engine.algorithms.concise.settings import Concise
from engine.algorithms.concise.tidying import tidied, with_all_coefficients_free
from engine.algorithms.concise.writing import Writer, keeps_to
from engine.compiler.arrays import Floats, Integers
from engine.evaluation.evaluator import Evaluator
from engine.guessing import as_sum_of_products
from engine.linearising import (
    Constant,
    Linearised,
    constants_of,
    fitted_places,
    linearised,
    marked,
    refitted,
    unlimited_tally,
    unsnapped,
)
from engine.running import BUDGET_LIMIT, fit
from engine.sums.parts import Formula, copy_of
from engine.trees.notation import to_tidy_text
from engine.trees.tree import Tree

__all__ = ["Constant", "Discovery", "Finished", "Marked"]

# The most steps of a fit, and the share of the error that a step must gain.
_ROUGH_FIT = 20, 1e-4
_FINAL_FIT = 200, 1e-12
_FLAT = 1e-11  # A target that varies by no larger share of its size is a constant.


@dataclass(frozen=True)
class Finished:
    """A formula with its constants fitted to all of some rows."""

    formula: Formula
    expression: str
    is_exact: bool  # Whether it fits up to rounding.
    chi_square: float  # Σ (weight·residual)², for each degree of freedom.


class Marked(NamedTuple):
    """A formula in which each constant to fit stands as a number that is its alone."""

    expression: str
    marks: list[float]  # Those numbers, without their signs.
    values: list[float]  # What they stand for.


class Discovery:
    """Searches on any rows of a table. Several may run at once, each in a thread of its own.

    A search scores all rows that it is given. The caller finds wrong rows, since it can name them.
    """

    JUDGED_ROWS = Searching.MOST_ROWS  # A search's scores rest on at most so many.

    def __init__(self, settings: Concise, x: Floats, y: Floats, weights: Floats) -> None:
        self._settings = settings
        self._rows = replace(WeightedRows.of_table(x, y, weights), may_be_wrong=False)

    def weighted(self, weights: Floats) -> "Discovery":
        """The same table under other weights. The members of either suit the other."""
        other = copy.copy(self)
        other._rows = replace(self._rows, weights=weights)
        return other

    def search(
        self,
        rows: Integers,
        seed: int,
        watch: Watch,
        known: Sequence[Member] = (),
        guesses: Sequence[Tree] = (),
    ) -> list[Member]:
        """The best formula, and then the others. It goes on from `known` ones, and from guesses."""
        guessed = (each for each in map(as_sum_of_products, guesses) if each is not None)
        starts = [member.formula for member in known]
        starts += [each for each in guessed if keeps_to(each, self._settings.functions)]
        some = _some_of(self._rows.take(rows), np.random.default_rng((seed, 0)))
        if np.ptp(some.y) <= _FLAT * np.abs(some.y).max():
            formula = linear_formula(some.mean)
            tree = Writer(some.inputs, self._settings.functions).tree(formula)
            return [Member(formula, tree, error=1.0, cost=1.0, score=0.0, is_safe=True)]
        searches: list[Search] = []

        class Watched(Concise):
            def search(self, rng: Generator, evaluator: Evaluator) -> str:
                searches.append(Search(rng, evaluator, some, self))
                return searches[0].run(starts, watch)

        fit(Watched(**vars(self._settings)), some.given_x, some.y, BUDGET_LIMIT, seed, 0.0)
        return searches.pop().archive.members_for_a_reader()  # The class above would keep it.

    def finisher(self, rows: Integers) -> Callable[[Member], Finished | None]:
        """A function that fits a formula to all these rows, or gives None if it fails on one."""
        some = self._rows.take(rows)
        judge = Judge(some, self._settings.parsimony, unlimited_tally(), is_final=True)
        unit = float(some.weights[0] / judge.rows.weights[0])  # The judge's weights are scaled.
        writer = Writer(some.inputs, {*self._settings.functions, "**"})

        def finish(member: Member) -> Finished | None:
            if judge.count > self.JUDGED_ROWS:  # More rows may refute a snap, or allow one.
                verdict = tidied(judge, member.formula, self._settings.functions)
            else:
                verdict = judge.verdict(copy_of(member.formula))
            # Beside a huge origin, a constant can lose digits that an exact formula needs.
            for formula in with_whole_centres(verdict.formula, some.inputs), verdict.formula:
                if (tree := judge.written(writer, formula, verdict.error)) is not None:
                    break
            else:
                return None
            freedom = max(judge.count - constants_in(verdict.formula), 1)
            chi_square = verdict.error * unit * unit / freedom
            is_exact = judge.is_exact(verdict.formula, verdict.error)
            return Finished(formula, to_tidy_text(tree), is_exact, chi_square)

        return finish

    def linearised(
        self, member: Member, rows: Integers, fitted_to: Integers | None = None
    ) -> Linearised:
        """A formula on `rows`: as it is, or with all its coefficients fitted to other rows."""
        formula = member.formula
        if fitted_to is not None:
            free = with_all_coefficients_free(formula)
            formula = refitted(free, self._rows.take(fitted_to), *_ROUGH_FIT)
        return linearised(formula, self._rows.x[rows])

    def free_fit(
        self, finished: Finished, rows: Integers, weights: Floats
    ) -> tuple[list[Constant], Linearised, Marked]:
        """Fit a formula with nothing snapped. The Jacobian has a column for each constant."""
        some = replace(self._rows.take(rows), weights=weights)
        sample = _some_of(some, np.random.default_rng(0))
        free = refitted(unsnapped(finished.formula, sample), some, *_FINAL_FIT)
        constants = constants_of(finished.formula, free, self._least_errors(free, some))
        sources = [*range(some.inputs.count), *(source for source, _ in some.inputs.shifted)]
        constants = [
            each._replace(inputs=tuple(sorted({sources[column] for column in each.inputs})))
            for each in constants
        ]
        values, jacobian = linearised(free, some.x)
        form, signs = self._marked(finished.formula, free)
        return constants, Linearised(values, jacobian * signs), form

    def form_of(self, member: Member, is_loose: bool = False) -> tuple[Marked, float]:
        """With a constant for each coefficient but a factor of ±1, and the cost of all else in it.

        A loose form has one for all that may have been snapped, such as an exponent or an offset.
        """
        shown = with_whole_centres(member.formula, self._rows.inputs)
        formula = with_all_coefficients_free(shown)
        parts = formula[: formula[0].length]
        is_offset = (parts["parent"] == 0) & (parts["children"] == 0)
        is_unit = (np.abs(parts["number"]) == 1) & ~is_offset
        formula["role"][: len(is_unit)][is_unit] = shown["role"][: len(is_unit)][is_unit]
        free = unsnapped(formula, self._rows) if is_loose else formula
        free = free if keeps_to(free, self._settings.functions) else formula
        return self._marked(formula, free)[0], cost_of(formula) - constants_in(formula)

    def _marked(self, shown: Formula, free: Formula) -> tuple[Marked, Floats]:
        """Also the sign with which each constant stands in the expression."""
        formula, marks = marked(shown, free)
        tree = Writer(self._rows.inputs, {*self._settings.functions, "**"}).tree(formula)
        signs = np.sign(marks)
        values = signs * free["number"][fitted_places(free)]
        return Marked(to_tidy_text(tree), np.abs(marks).tolist(), values.tolist()), signs

    def _least_errors(self, formula: Formula, rows: WeightedRows) -> list[float]:
        """By part. Differencing shifts the constants in a way that no residual shows."""
        if rows.truncation is None:
            return [0.0] * int(formula[0].length)
        judge = Judge(rows, self._settings.parsimony, unlimited_tally())
        return judge.verdict(copy_of(formula)).deviations


def _some_of(rows: WeightedRows, rng: Generator) -> WeightedRows:
    """As many as a search judges on, with the ends of each input's range among them."""
    if len(rows.y) <= Searching.MOST_ROWS:
        return rows
    luck = rng.random(len(rows.y))
    luck[extreme_rows(rows.given_x)] = 0
    return rows.take(np.sort(luck.argsort(kind="stable")[: Searching.MOST_ROWS]))
