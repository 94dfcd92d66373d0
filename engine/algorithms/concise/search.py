"""The outer loop of `concise`: short tabu walks on samples, whose finds an archive judges."""

from collections.abc import Callable, Sequence
from functools import partial

from numpy.random import Generator

from engine.algorithms.concise.archive import Archive
from engine.algorithms.concise.judge import Judge
from engine.algorithms.concise.rows import JUDGED_ROWS, Inputs, Rows
from engine.algorithms.concise.safety import Probes
from engine.algorithms.concise.walker import Walker, WalkSettings, linear_formula
from engine.algorithms.concise.writing import Writer
from engine.evaluation.evaluator import Evaluator, submit
from engine.sums.parts import MOST_PARTS, Formula

_WALKS_TO_SHORTEN = 10  # After an exact formula is found, in a row without a better one.


class Search:
    """One run. Its `archive` holds what it has found, however it ends."""

    def __init__(
        self,
        rng: Generator,
        evaluator: Evaluator,
        rows: Rows,
        inputs: Inputs,
        settings: WalkSettings,
        parsimony: float,
    ) -> None:
        judged = rows.shuffled(rng, JUDGED_ROWS)
        judged = Rows(inputs.columns(judged.x), judged.y, judged.weights)
        tally = evaluator.tally
        self._evaluator = evaluator
        self._writer = Writer(inputs, settings.functions)
        self._constant = linear_formula(judged.mean, 0)
        has_room = 2 + 2 * inputs.count <= MOST_PARTS
        self._line = linear_formula(judged.mean, inputs.count if has_room else 0)
        self._walker = Walker(rng, judged, settings, tally)
        new_judge = partial(Judge, parsimony=parsimony, tally=tally)
        probes = Probes(rng, inputs, judged, tally)
        self.archive = Archive(evaluator, judged, new_judge, probes, self._writer)

    def run(self, known: Sequence[Formula] = (), goes_on: Callable[[], bool] = lambda: True) -> str:
        """Search until the budget raises, a formula is exact, or `goes_on` says no."""
        archive = self.archive

        # Whatever else is found has to beat a constant and a linear model.
        submit(self._evaluator, self._writer.tree(self._constant), True)
        for formula in (self._constant, self._line, *known):
            archive.consider(formula)

        idle_walks = 0
        while goes_on():
            best = archive.best

            # Walk on a sample. Fit the finds to many rows, tidy them, and keep the good ones.
            for find, error in self._walker.walk(archive):
                archive.consider(find, error)

            # An exact formula can only be shortened.
            idle_walks = idle_walks + 1 if archive.is_exact and archive.best is best else 0
            if idle_walks == _WALKS_TO_SHORTEN:
                return "exact"
        return "stopped"
