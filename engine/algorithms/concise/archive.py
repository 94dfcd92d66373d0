"""What the walks have found: the front of error against cost, and the formula with the best score."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.algorithms.concise.cost import cost_of
from engine.algorithms.concise.judge import UNSAFE_ERROR, Judge, Verdict, constants_in
from engine.algorithms.concise.rows import Rows
from engine.algorithms.concise.safety import Probes
from engine.algorithms.concise.tidying import tidied, with_all_coefficients_free
from engine.algorithms.concise.writing import Writer
from engine.evaluation.evaluator import Evaluator, submit
from engine.evaluation.transcendental import log_of
from engine.sums.parts import Formula, copy_of
from engine.trees.tree import Tree

_FRONT_STEP = 0.99  # A costlier formula must lower the error to this share.
_WIDE_TARGET = 4  # Noise may be relative if the target's largest size is this many times its least,
_MOST_RELATIVE_NOISE = 0.25  # and the errors are no larger shares of it than this.
_RELATIVE_NATS = 3.0  # What taking the noise for relative must gain.


@dataclass(frozen=True, eq=False)
class Entry:
    """A tidy formula, with its constants fitted under the run's loss."""

    formula: Formula
    tree: Tree
    error: float
    cost: float  # With all its coefficients free, as a walk would count it.
    score: float
    is_safe: bool

    @property
    def standing_error(self) -> float:
        """The error that others must beat to join the front."""
        return self.error if self.is_safe else UNSAFE_ERROR * self.error


class Archive:
    """Judges the walks' finds on many rows, and hands the evaluator those that it keeps."""

    def __init__(
        self,
        rows: Rows,
        evaluator: Evaluator,
        new_judge: Callable[[Rows], Judge],
        probes: Probes,
        writer: Writer,
    ) -> None:
        self._evaluator = evaluator
        self._probes = probes
        self._writer = writer
        self._judge = new_judge(rows)
        self._relative = new_judge(rows.relative()) if _noise_may_be_relative(rows) else None
        self._tries_relative = True
        self._seen: dict[int, float] = {}  # The lowest error on a sample, by structure.
        self.front: list[Entry] = []
        self.best: Entry | None = None

    @property
    def rows(self) -> int:
        return self._judge.count

    @property
    def entries(self) -> list[Entry]:
        """The best formula, and then the others of the front."""
        others = [entry for entry in self.front if entry is not self.best]
        return [self.best, *others] if self.best else others

    @property
    def is_exact(self) -> bool:
        """Whether the best formula fits up to rounding, with rows to spare."""
        if self.best is None or self.best.error > 100 * self._judge.floor:
            return False
        return 2 * constants_in(self.best.formula) < self._judge.count

    def consider(self, formula: Formula, sample_error: float = 0.0) -> None:
        """Fit a formula to the judged rows, and keep it if it is the best or joins the front."""
        structure = int(formula[0].structure)
        if sample_error >= self._seen.get(structure, math.inf) / 2:
            return
        self._seen[structure] = sample_error

        formula = with_all_coefficients_free(formula)
        cost = cost_of(formula)
        error = self._judge.fitted_error(formula, self._error_to_beat(cost))
        if error == math.inf:
            return
        fits = [(self._judge, formula, error), *self._under_relative_noise(formula)]
        judge, fitted, its_error = min(fits, key=lambda each: self._best_case(*each))
        may_be_best = not self.best or self._best_case(judge, fitted, its_error) < self.best.score
        if not may_be_best and not self._joins_front(error, cost):
            return

        behaviour = self._probes.behaviour(fitted)
        penalty = self._judge.penalty(behaviour, error)
        if self.best and self._best_case(judge, fitted, its_error) + penalty >= self.best.score:
            if not self._joins_front(error if behaviour.is_safe else UNSAFE_ERROR * error, cost):
                return
        self._keep(judge, tidied(judge, fitted))

    def _under_relative_noise(self, formula: Formula) -> list[tuple[Judge, Formula, float]]:
        if self._relative is None or not self._tries_relative:
            return []
        copy = copy_of(formula)
        error = self._relative.fitted_error(copy)
        rows = self._relative.rows
        share = math.sqrt(error / len(rows.y)) / abs(rows.weights[0] * rows.y[0])
        return [(self._relative, copy, error)] if share <= _MOST_RELATIVE_NOISE else []

    def _offset(self, judge: Judge) -> float:
        return 0.0 if judge is self._judge else judge.offset - self._judge.offset + _RELATIVE_NATS

    def _best_case(self, judge: Judge, formula: Formula, error: float) -> float:
        """The score that tidying could give at best, by snapping every constant."""
        each = judge.nats_per_cost - log_of(min(error + judge.floor, 1)) / 2
        return judge.score(formula, error) + self._offset(judge) - constants_in(formula) * each

    def _joins_front(self, error: float, cost: float) -> bool:
        return error + self._judge.floor < _FRONT_STEP * self._error_to_beat(cost)

    def _error_to_beat(self, cost: float) -> float:
        rivals = (entry.standing_error for entry in self.front if entry.cost <= cost)
        return min(rivals, default=math.inf)

    def _keep(self, judge: Judge, verdict: Verdict) -> None:
        formula = verdict.formula
        error = verdict.error if judge is self._judge else self._judge.fitted_error(formula)
        tree = self._writer.tree(formula)
        grammar = self._evaluator.grammar
        if len(tree) > grammar.max_length or tree[0].depth > grammar.max_depth:
            return
        behaviour = self._probes.behaviour(formula)
        score = verdict.score + self._offset(judge) + judge.penalty(behaviour, error)
        cost = cost_of(with_all_coefficients_free(formula))
        entry = Entry(formula, tree, error, cost, score, behaviour.is_safe)

        is_best = self.best is None or score < self.best.score - 1e-6
        joins_front = self._joins_front(entry.standing_error, cost)
        if is_best or (joins_front and entry.is_safe):
            if submit(self._evaluator, tree, is_best) == math.inf:  # On a row that is not judged.
                return
        if is_best:
            self.best = entry
            self._tries_relative = judge is not self._judge or self._is_near_relative(entry)
        if joins_front:
            kept = (e for e in self.front if e.cost < cost or e.standing_error < entry.standing_error)
            self.front = sorted([*kept, entry], key=lambda each: each.cost)

    def _is_near_relative(self, entry: Entry) -> bool:
        """Whether relative noise still has a chance, given the best formula's residuals."""
        if self._relative is None or entry.error > 0.1:
            return True
        formula = copy_of(entry.formula)
        score = self._relative.score(formula, self._relative.fitted_error(formula))
        return score + self._offset(self._relative) < entry.score + 20


def _noise_may_be_relative(rows: Rows) -> bool:
    """Whether the rows have equal weights, and a target of one sign and of many sizes."""
    sizes = np.abs(rows.y)
    has_one_sign = rows.y.min() > 0 or rows.y.max() < 0
    return bool(has_one_sign and np.ptp(rows.weights) == 0 and sizes.max() > _WIDE_TARGET * sizes.min())
