"""`concise` on one table, for callers that weigh its rows, combine searches, or want the front."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.archive import Member
from engine.algorithms.concise.judge import Judge, Verdict, constants_in
from engine.algorithms.concise.linear import linear_formula
from engine.algorithms.concise.rows import JUDGED_ROWS, Inputs, Rows
from engine.algorithms.concise.search import Search
from engine.algorithms.concise.settings import Concise
from engine.algorithms.concise.tidying import tidied
from engine.algorithms.concise.writing import Writer
from engine.compiler.arrays import Floats, Integers, new_record
from engine.evaluation.budget import untimed
from engine.evaluation.evaluator import TALLY, Evaluator
from engine.running import BUDGET_LIMIT, fit
from engine.sums.objects import as_objects
from engine.sums.parts import Kind, Role, copy_of
from engine.trees.notation import to_tidy_text

# Is told the evaluations so far and the best formula, and says whether to go on.
Watch = Callable[[int, Member], bool]


class Constant(NamedTuple):
    """A number of a formula, which shows it with either sign."""

    value: float
    standard_error: float
    unsnapped: float | None  # Where a snapped number lies when it is fitted too.


@dataclass(frozen=True)
class Finished:
    """A formula with its constants fitted to all rows."""

    expression: str
    constants: list[Constant]
    is_exact: bool  # Whether it fits up to rounding.
    chi_square: float  # Σ (weight·residual)², for each degree of freedom.


class Discovery:
    """Searches on any rows of a table. Several may run at once, each in a thread of its own."""

    def __init__(self, settings: Concise, x: Floats, y: Floats, weights: Floats) -> None:
        self._settings = settings
        self._rows = Rows.of_table(x, y, weights)
        self._inputs = Inputs.of(x)

    def search(
        self,
        rows: Integers,
        seed: int,
        watch: Watch,
        known: Sequence[Member] = (),
    ) -> list[Member]:
        """The best formula, and then the others of the front. `known` are from other searches."""
        some = self._some_of(rows, np.random.default_rng((seed, 0)))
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

    def _some_of(self, rows: Integers, rng: Generator) -> Rows:
        """As many as a search judges on, with the ends of each input's range among them."""
        if len(rows) > JUDGED_ROWS:
            x = self._rows.x[rows]
            luck = rng.random(len(rows))
            luck[[x.argmin(axis=0), x.argmax(axis=0)],] = 0
            rows = rows[np.sort(luck.argsort(kind="stable")[:JUDGED_ROWS])]
        return self._rows.take(rows)

    def _constant(self, rows: Rows) -> Member:
        formula = linear_formula(rows.mean)
        tree = Writer(self._inputs, self._settings.functions).tree(formula)
        return Member(formula, tree, error=1.0, cost=1.0, score=0.0, is_safe=True)

    def finisher(self, has_error_bars: bool) -> Callable[[Member], Finished | None]:
        """A function that fits a formula to all rows, or gives None if it fails on one of them.

        With error bars, whose inverses the weights then are, no standard error is smaller than
        the bars imply.
        """
        rows = replace(self._rows, x=self._inputs.columns(self._rows.x))
        tally = new_record(TALLY, **untimed(BUDGET_LIMIT))  # Another type would compile anew.
        judge = Judge(rows, self._settings.parsimony, tally, is_final=True)
        unit = float(rows.weights[0] / judge.rows.weights[0])  # The judge's weights are scaled.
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
            least = (verdict.error + judge.floor) * unit * unit / freedom
            widening = math.sqrt(max(1 / least, 1)) if has_error_bars else 1.0
            constants = _constants(judge, verdict, widening)
            return Finished(to_tidy_text(tree), constants, is_exact, chi_square)

        return finish


def _constants(judge: Judge, verdict: Verdict, widening: float) -> list[Constant]:
    """Those that were fitted, and the snapped coefficients that a reader sees."""
    parts = as_objects(verdict.formula)
    terms = (part for part in parts if part.kind == Kind.TERM)
    snapped = [term.at for term in terms if term.role == Role.FIXED and abs(term.number) != 1]
    free = verdict
    if snapped:
        freed = copy_of(verdict.formula)
        freed["role"][snapped] = Role.FITTED
        free = judge.verdict(freed)
    constants = []
    for part in parts:
        if part.at in snapped:
            unsnapped = abs(float(free.formula["number"][part.at]))
            constants.append(
                Constant(abs(part.number), widening * free.deviations[part.at], unsnapped)
            )
        elif part.role != Role.FIXED:
            constants.append(
                Constant(abs(part.number), widening * verdict.deviations[part.at], None)
            )
    return constants


class _Hosted:
    """An algorithm with the settings of `concise`, whose search is the caller's."""

    def __init__(self, settings: Concise, search: Callable[[Generator, Evaluator], str]) -> None:
        self._settings = settings
        self.search = search

    def __getattr__(self, name: str) -> Any:
        return getattr(self._settings, name)
