"""The outer loop of `concise`: short tabu walks on samples, whose finds an archive judges."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from numpy.random import Generator

from engine.algorithms.concise.archive import Archive, Member
from engine.algorithms.concise.cost import constants_in
from engine.algorithms.concise.finds import Finds
from engine.algorithms.concise.heuristics import Searching
from engine.algorithms.concise.linear import linear_formula, linear_inputs
from engine.algorithms.concise.rows import WeightedRows, distinct_rows
from engine.algorithms.concise.varying import Variation
from engine.algorithms.concise.walker import Walker
from engine.evaluation.evaluator import Evaluator, submit
from engine.sums.parts import Formula

# Is told the evaluations so far and the best formula, and says whether to go on.
Watch = Callable[[int, Member], bool]


class Search:
    """One run. Its `archive` holds what it has found, however it ends."""

    def __init__(
        self, rng: Generator, evaluator: Evaluator, rows: WeightedRows, settings: Any
    ) -> None:
        """`settings` is a `Concise`. The rows are the evaluator's, with any weights."""
        self._evaluator = evaluator
        distinct = distinct_rows(rows.x, rows.y, rows.weights)
        shuffled = distinct[rng.random(len(distinct)).argsort(kind="stable")]
        self._rows = rows.take(shuffled[: Searching.MOST_ROWS])
        self.archive = Archive(rng, evaluator, self._rows, settings)
        self._walker = Walker(rng, self._rows, self.archive, settings, evaluator.tally)
        self._variation = Variation(rng, self._rows, settings.functions, evaluator.tally)
        self._last_progress = 0, math.inf  # The evaluations and the error.

    def run(self, known: Sequence[Formula] = (), watch: Watch = lambda *_: True) -> str:
        """Search until the budget raises, a formula is exact, or `watch` says no."""
        # Whatever else is found has to beat a constant, a linear model, and what is known.
        self._begin(known)

        archive = self.archive
        idle_walks = 0
        while watch(int(self._evaluator.tally.evaluations), best := archive.members[0]):
            # Walk on a sample. Fit the finds to many rows, tidy them, and keep the good ones.
            self._judge(self._walker.walk())

            # Now and then, try what a person would in the place of a good formula.
            if variants := self._variation.next_finds(archive):
                self._judge(variants)
            idle_walks = idle_walks + 1 if archive.is_exact and archive.best is best else 0

            # Where noise holds the error up, it takes more rows to tell formulas apart.
            if archive.judged_rows < len(self._rows.y) and self._has_reached_noise():
                archive.judge_on(self._rows)

            # An exact formula can only be shortened. With many constants, it may be a near miss.
            if idle_walks >= Searching.WALKS_TO_SHORTEN * (1 + constants_in(best.formula) ** 2):
                return "exact"
        return "stopped"

    def _begin(self, known: Sequence[Formula]) -> None:
        constant = linear_formula(self._rows.mean)
        submit(self._evaluator, self.archive.writer.tree(constant), True)
        self.archive.consider(constant)
        inputs = linear_inputs(self._rows, self._evaluator.grammar)
        self.archive.consider(linear_formula(self._rows.mean, inputs))
        if known and self.archive.judged_rows < len(self._rows.y):
            self.archive.judge_on(self._rows)
        for formula in known:
            self.archive.consider(formula)

    def _judge(self, finds: Finds) -> None:
        for formula, error in finds.promising(self.archive, len(self._rows.y)):
            self.archive.consider_if_new(formula, error)

    def _has_reached_noise(self) -> bool:
        error = self.archive.members[0].error
        now = int(self._evaluator.tally.evaluations)
        if error < Searching.PROGRESS * self._last_progress[1]:
            self._last_progress = now, error
        then = self._last_progress[0]
        return error > Searching.NOISELESS and now - then > max(then, Searching.LEAST_WAIT)
