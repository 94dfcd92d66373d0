"""The outer loop of `concise`: short tabu walks on samples, whose finds an archive judges."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from engine.algorithms.concise.archive import Archive
from engine.algorithms.concise.judge import Judge, constants_in
from engine.algorithms.concise.linear import linear_formula, linear_inputs
from engine.algorithms.concise.rows import JUDGED_ROWS, Inputs, WeightedRows
from engine.algorithms.concise.safety import Probes
from engine.algorithms.concise.walker import Walker, WalkSettings
from engine.algorithms.concise.writing import Writer
from engine.evaluation.evaluator import Evaluator, submit
from engine.sums.parts import Formula

_FIRST_ROWS = 1000  # These judge the finds until the error stops falling.
_PROGRESS = 0.7  # The share to which it must fall,
_LEAST_WAIT = 60_000  # within this many evaluations, or as many as were made before.
_NOISELESS = 1e-7  # Below this error, more rows show nothing new.
_WALKS_TO_SHORTEN = 10


class Search:
    """One run. Its `archive` holds what it has found, however it ends."""

    def __init__(
        self,
        rng: Generator,
        evaluator: Evaluator,
        rows: WeightedRows,
        inputs: Inputs,
        settings: WalkSettings,
        parsimony: float,
    ) -> None:
        some = rows.without_copies().shuffled(rng, JUDGED_ROWS)
        self._rows = replace(some, x=inputs.columns(some.x))
        self._evaluator = evaluator
        self._writer = Writer(inputs, settings.functions)
        self._walker = Walker(rng, self._rows, settings, evaluator.tally)
        self._new_archive = partial(
            Archive,
            evaluator=evaluator,
            new_judge=partial(Judge, parsimony=parsimony, tally=evaluator.tally),
            probes=Probes(rng, inputs, self._rows, evaluator.tally),
            writer=self._writer,
            functions=settings.functions,
        )
        first = np.arange(min(len(some.y), _FIRST_ROWS))
        self.archive = self._new_archive(self._rows.take(first))
        self._last_progress = 0, math.inf  # The evaluations and the error.

    def run(self, known: Sequence[Formula] = (), goes_on: Callable[[], bool] = lambda: True) -> str:
        """Search until the budget raises, a formula is exact, or `goes_on` says no."""
        # Whatever else is found has to beat a constant, a linear model, and what is known.
        self._begin(known)

        idle_walks = 0
        while goes_on():
            archive = self.archive
            best = archive.best

            # Walk on a sample. Fit the finds to many rows, tidy them, and keep the good ones.
            for find, error in self._walker.walk(archive):
                if archive.is_news(find, error):
                    archive.consider(find)

            # Where noise holds the error up, it takes more rows to tell formulas apart.
            if archive.rows < len(self._rows.y) and self._has_reached_noise():
                self._judge_on_all_rows()

            # An exact formula can only be shortened. With many constants, it may be a near miss.
            idle_walks = idle_walks + 1 if archive.is_exact and archive.best is best else 0
            if best and idle_walks >= _WALKS_TO_SHORTEN * (1 + constants_in(best.formula) ** 2):
                return "exact"
        return "stopped"

    def _begin(self, known: Sequence[Formula]) -> None:
        constant = linear_formula(self._rows.mean)
        submit(self._evaluator, self._writer.tree(constant), True)
        self.archive.consider(constant)
        inputs = linear_inputs(self._rows, self._evaluator.grammar)
        self.archive.consider(linear_formula(self._rows.mean, inputs))
        if known and self.archive.rows < len(self._rows.y):
            self._judge_on_all_rows()
        for formula in known:
            self.archive.consider(formula)

    def _has_reached_noise(self) -> bool:
        assert self.archive.best is not None
        error = self.archive.best.error
        now = int(self._evaluator.tally.evaluations)
        if error < _PROGRESS * self._last_progress[1]:
            self._last_progress = now, error
        then = self._last_progress[0]
        return error > _NOISELESS and now - then > max(then, _LEAST_WAIT)

    def _judge_on_all_rows(self) -> None:
        archive = self._new_archive(self._rows)
        for member in self.archive.members:
            archive.consider(member.formula)
        self.archive = archive
