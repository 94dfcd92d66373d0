"""What the walks have found: the front of error against cost, and the formula of best score."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

from engine.algorithms.concise.cost import cost_of
from engine.algorithms.concise.judge import UNSAFE_ERROR, Judge, constants_in
from engine.algorithms.concise.noise import NoiseModels, Trial
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.safety import Probes
from engine.algorithms.concise.tidying import tidied, with_all_coefficients_free
from engine.algorithms.concise.writing import Writer
from engine.evaluation.evaluator import Evaluator, submit
from engine.sums.parts import Formula
from engine.trees.tree import Tree

_FRONT_STEP = 0.99  # A costlier formula must lower the error to this share.
_SAME_SCORE = 1e-6
_MUCH_SHORTER = 0.7  # As a share of the cost. One term with a pole saves less.


@dataclass(frozen=True, eq=False)
class Member:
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
        rows: WeightedRows,
        evaluator: Evaluator,
        new_judge: Callable[[WeightedRows], Judge],
        probes: Probes,
        writer: Writer,
        functions: Collection[str],
    ) -> None:
        self._evaluator = evaluator
        self._probes = probes
        self._writer = writer
        self._functions = functions
        self._noise = NoiseModels(rows, new_judge)
        self._judge = self._noise.loss
        self._seen: dict[int, float] = {}  # The lowest error on a sample, by structure.
        self.rows = len(rows.y)
        self.front: list[Member] = []
        self.best: Member | None = None

    @property
    def members(self) -> list[Member]:
        """The best formula, and then the others of the front."""
        others = [member for member in self.front if member is not self.best]
        return [self.best, *others] if self.best else others

    def members_for_a_reader(self) -> list[Member]:
        """The same, for a caller who warns of poles. A law with one then goes before its mimic.

        With enough terms, a safe formula can follow x/(1 - x) up to the last row and bend away
        there. It is no safer to use beyond the rows, and hides the law.
        """
        best = self.best
        if best is None or not best.is_safe:
            return self.members
        laws = [
            member
            for member in self.front
            if not member.is_safe
            and member.cost <= _MUCH_SHORTER * best.cost
            and member.score - self._judge.unsafe_nats < best.score
            and self._probes.is_tame_among_rows(member.formula)
        ]
        first = min(laws, key=lambda member: member.score, default=best)
        return [first, *(member for member in self.members if member is not first)]

    @property
    def is_exact(self) -> bool:
        """Whether the best formula fits up to rounding, with rows to spare."""
        if self.best is None or not self._judge.is_rounding(self.best.error):
            return False
        return 2 * constants_in(self.best.formula) < self.rows

    def is_news(self, find: Formula, sample_error: float) -> bool:
        """Whether no walk has found this structure before, except with over twice the error."""
        structure = int(find[0].structure)
        is_news = sample_error < self._seen.get(structure, math.inf) / 2
        if is_news:
            self._seen[structure] = sample_error
        return is_news

    def consider(self, formula: Formula) -> None:
        """Fit a formula to the judged rows, and keep it if it is the best or joins the front."""
        formula = with_all_coefficients_free(formula)
        cost = cost_of(formula)
        error = self._judge.fitted_error(formula, self._error_to_beat(cost))
        if error == math.inf:
            return
        trial = self._noise.better_trial(formula, error)

        # Probing and tidying take long, so each is done only for what still has a chance.
        if not (self._is_best(trial.best_case) or self._joins_front(error, cost)):
            return
        behaviour = self._probes.behaviour(trial.formula, trial.judge is not self._judge)
        best_case = trial.best_case + self._judge.penalty(behaviour, error)
        standing_error = error if behaviour.is_safe else UNSAFE_ERROR * error
        has_a_chance = self._is_best(best_case) or self._joins_front(standing_error, cost)
        if has_a_chance and (member := self._tidy_member(trial)):
            self._keep(member)

    def _tidy_member(self, trial: Trial) -> Member | None:
        formula, error, score, _ = tidied(trial.judge, trial.formula, self._functions)
        if trial.judge is not self._judge:
            error = self._judge.fitted_error(formula)
        tree = self._judge.written(self._writer, formula, error)
        if tree is None or math.isnan(score):
            return None
        behaviour = self._probes.behaviour(formula, trial.judge is not self._judge)
        return Member(
            formula=formula,
            tree=tree,
            error=error,
            cost=cost_of(with_all_coefficients_free(formula)),
            score=score + trial.offset + self._judge.penalty(behaviour, error),
            is_safe=behaviour.is_safe,
        )

    def _keep(self, member: Member) -> None:
        grammar = self._evaluator.grammar
        if len(member.tree) > grammar.max_length or member.tree[0].depth > grammar.max_depth:
            return
        is_best = self._is_best(member.score)
        joins_front = self._joins_front(member.standing_error, member.cost)
        is_offered = is_best or (joins_front and member.is_safe)
        if is_offered and submit(self._evaluator, member.tree, is_best) == math.inf:
            return  # It fails on a row that is not judged.
        if joins_front:
            self.front = [each for each in self.front if not _dominates(member, each)]
            self.front = sorted([*self.front, member], key=lambda each: each.cost)
        if is_best:
            self.best = member
            self._noise.learn_from_best(member.formula, member.error)

    def _is_best(self, score: float) -> bool:
        return self.best is None or score < self.best.score - _SAME_SCORE

    def _joins_front(self, error: float, cost: float) -> bool:
        return error + self._judge.floor < _FRONT_STEP * self._error_to_beat(cost)

    def _error_to_beat(self, cost: float) -> float:
        rivals = (member.standing_error for member in self.front if member.cost <= cost)
        return min(rivals, default=math.inf)


def _dominates(member: Member, other: Member) -> bool:
    return member.cost <= other.cost and member.standing_error <= other.standing_error
