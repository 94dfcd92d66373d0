"""What the walks have found. The archive keeps three kinds of formula.

The **best** formula has the lowest score, which `judge` makes up of error, cost and penalties. It
is the run's result. Its cost is its length, as `cost.py` prices the parts.

The **front** shows what each size can buy. A formula joins it if it is clearly more accurate than
all there that cost no more, and leaves once another is as cheap and as accurate. Later walks start
from the front and borrow its pieces, and a user may prefer one of its formulas. The best formula
need not be among them, since the front knows no penalties and no reward for simple numbers.

The **runners-up** score nearly as well as the best formula, though others often beat them in both
cost and error. The search tries their variants, and `rivals` picks a few for the reader.

A formula that is not safe, since `safety` finds a pole or a spike near the rows, is not barred: a
law may have one. But its error counts several times, and its score has the highest penalty. The
front that a run reports is the evaluator's, which gets only the safe members and the best formula.
If its pole lies beyond the rows, it can still be a runner-up, which only a reader gets to see.

Of any other formula it notes only an error, so that it need not judge the same one again.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from numpy.random import Generator

from engine.algorithms.concise.cost import constants_in, cost_of
from engine.algorithms.concise.heuristics import Keeping, Scores, Searching
from engine.algorithms.concise.judge import pole_penalty
from engine.algorithms.concise.noise import NoiseFit, NoiseModel, NoiseModels
from engine.algorithms.concise.rivals import Contender, RunnersUp, rivals_of
from engine.algorithms.concise.rows import WeightedRows
from engine.algorithms.concise.safety import Probes
from engine.algorithms.concise.tidying import tidied, with_all_coefficients_free
from engine.algorithms.concise.writing import Writer
from engine.evaluation.evaluator import Evaluator, submit
from engine.sums.parts import Formula
from engine.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class Member:
    """A tidy formula, with its constants fitted under the run's loss."""

    formula: Formula
    tree: Tree
    error: float  # The share of the target's variation that it leaves.
    cost: float  # With all its coefficients free, as a walk would count it.
    score: float
    is_safe: bool
    is_rival: bool = False  # Whether it is listed as a form that fits as well as the best.
    noise_gain: float = 0.0  # What its score owes to noise that differs from row to row.

    @property
    def counted_error(self) -> float:
        return _counted_error(self.error, self.is_safe)


class _Risk(NamedTuple):
    """What a formula pays for its behaviour off the rows, in its score and in a reader's."""

    penalty: float
    readers_penalty: float
    is_safe: bool


class Archive:
    """Judges the walks' finds on many rows, and hands the evaluator those that it keeps."""

    def __init__(
        self, rng: Generator, evaluator: Evaluator, rows: WeightedRows, settings: Any
    ) -> None:
        self._evaluator = evaluator
        self._probes = Probes(rng, rows, evaluator.tally)
        self.writer = Writer(rows.inputs, settings.functions)
        self._parsimony = settings.parsimony
        self._empty(rows.first(Searching.FIRST_ROWS))

    def _empty(self, rows: WeightedRows) -> None:
        self._noise = NoiseModels(rows, self._parsimony, self._evaluator.tally)
        self._judge = self._noise.plain.judge
        self._seen: dict[int, float] = {}  # By structure, the sample's error when last considered.
        self.judged_rows = len(rows.y)
        self.front: list[Member] = []  # The cheapest first.
        self.best: Member | None = None
        self.runners_up = RunnersUp()
        self._best_contender: Contender | None = None

    def judge_on(self, rows: WeightedRows) -> None:
        """Begin anew on more rows, with the present members as the first finds."""
        formulas = [member.formula for member in self.members]
        formulas += [contender.formula for contender in self.runners_up.ranked]
        self._empty(rows)
        for formula in {int(each["structure"][0]): each for each in formulas}.values():
            self.consider(formula)

    @property
    def members(self) -> list[Member]:
        """The best formula, and then the others of the front."""
        others = [member for member in self.front if member is not self.best]
        return [self.best, *others] if self.best else others

    def members_for_a_reader(self) -> list[Member]:
        """The same, for a caller who warns of poles, and then the rivals of the first.

        A rival that is also on the front is listed twice, so the others are always the whole front.
        """
        best = self._best_contender
        if best is None:
            return []
        choices = [*self._laws_with_a_pole(best), best]
        first, written = next((each, it) for each in choices if (it := self._for_a_reader(each)))
        others = (each for each in self.members if each.formula is not first.formula)
        return [written, *others, *self._rivals(first)]

    def _laws_with_a_pole(self, best: Contender) -> list[Contender]:
        """The runners-up that end or have a pole just beyond the rows, and that the best mimics.

        A safe formula can follow x/(1 - x) up to the last row and bend away there. It is no safer
        to use beyond the rows, and hides the law. But if the one with a pole is long, and
        the longer of the two, then that is the mimic. In much noise, a pole is seldom real.
        """
        to_beat = min(best.score, best.readers_score)

        def is_better(each: Contender) -> bool:
            beats_in_both = each.cost < best.cost and each.error < min(best.error, Scores.NOISY)
            is_candidate = not each.is_safe and each.readers_score < math.inf
            return each.readers_score < to_beat or (is_candidate and beats_in_both)

        better = filter(is_better, self.runners_up.ranked)
        return [each for each in better if each.cost <= max(best.cost, Keeping.LAW)]

    def _rivals(self, first: Contender) -> list[Member]:
        judge = self._judge
        if judge.is_exact(first.formula, first.error):
            return []
        rivals = rivals_of(first, self.runners_up.ranked, judge.rows, self._evaluator.tally)
        members = map(self._for_a_reader, rivals)
        return [replace(member, is_rival=True) for member in members if member]

    def _for_a_reader(self, contender: Contender) -> Member | None:
        """With the score by which it was chosen, since the reader goes on to compare scores."""
        score = min(contender.score, contender.readers_score)
        return self._written(contender._replace(score=score))

    @property
    def is_exact(self) -> bool:
        """Whether the best formula fits up to rounding, with rows to spare."""
        if self.best is None or not self._judge.is_rounding(self.best.error):
            return False
        return Searching.ROWS_FOR_A_CONSTANT * constants_in(self.best.formula) < self.judged_rows

    def consider_if_new(self, find: Formula, sample_error: float) -> None:
        """Pass over a structure that a walk has found before, unless it now fits far better."""
        structure = int(find[0].structure)
        if sample_error < Keeping.REJUDGE_BELOW * self._seen.get(structure, math.inf):
            self._seen[structure] = sample_error
            self.consider(find)

    def may_contend(self, formula: Formula, error_ratio: float) -> bool:
        """Whether it would be a runner-up with this multiple of the best formula's error."""
        best = self.members[0]
        if self.is_exact:
            return False
        its_score = self._judge.rough_score(formula, error_ratio * best.error)
        lag = its_score - self._judge.rough_score(best.formula, best.error)
        return self._contends(best.score + lag)

    def consider(self, formula: Formula) -> None:
        """Fit, probe and tidy a formula, and keep it if it is a runner-up or joins the front.

        Probing, tidying and writing take long, so each is done only if it could still be kept.
        """
        formula = with_all_coefficients_free(formula)
        cost = cost_of(formula)
        error = self._judge.fitted_error(formula, Keeping.HOPELESS * self._error_to_beat(cost))
        if error == math.inf:
            return
        fitted = self._noise.better_fit(formula, error, self._joins_front(error, cost))
        best_case = fitted.best_case

        def may_be_kept(risk: _Risk) -> bool:
            may_lead = self._is_best(best_case + risk.penalty)
            may_follow = self._contends(fitted.score + risk.readers_penalty)
            return may_lead or may_follow or self._joins_front(error, cost, risk.is_safe)

        if not may_be_kept(_Risk(0.0, 0.0, True)):
            return
        risk = self._risk(fitted, error)
        if may_be_kept(risk):
            contender = self._tidied(fitted, risk)
            if not math.isnan(contender.score):
                self._keep(contender, fitted.model)

    def _risk(self, fitted: NoiseFit, error: float) -> _Risk:
        """`error` is under the run's loss."""
        behaviour = self._probes.behaviour(fitted.formula, fitted.model.is_relative)
        penalty = self._judge.penalty(behaviour, error)
        if behaviour.is_safe:
            return _Risk(penalty, penalty, True)
        if self._contends(fitted.score):
            behaviour = self._probes.behaviour_among_rows(fitted.formula, fitted.model.is_relative)
        if not behaviour.is_safe:
            return _Risk(penalty, math.inf, False)
        return _Risk(penalty, self._judge.penalty(behaviour, error) + pole_penalty(error), False)

    def _tidied(self, fitted: NoiseFit, risk: _Risk) -> Contender:
        judge, offset, _ = fitted.model
        is_plain = fitted.model is self._noise.plain
        formula, error, score, _ = tidied(judge, fitted.formula, self.writer.functions)
        misfit = judge.misfit(error) + offset
        is_unchanged = abs(error - fitted.error) <= Keeping.SAME_ERROR * error
        tidy = fitted._replace(formula=formula, error=error)
        if not is_plain:
            error = self._judge.fitted_error(formula)
        if not (is_plain and is_unchanged):
            risk = self._risk(tidy, error)
        return Contender(
            formula=formula,
            error=error,
            cost=cost_of(with_all_coefficients_free(formula)),
            score=score + offset + risk.penalty,
            readers_score=score + offset + risk.readers_penalty,
            misfit=misfit,
            is_safe=risk.is_safe,
        )

    def _keep(self, contender: Contender, model: NoiseModel) -> None:
        is_best = self._is_best(contender.score)
        joins_front = self._joins_front(contender.error, contender.cost, contender.is_safe)
        if is_best or joins_front:
            member = self._written(contender)

            # The evaluator reports the run's result and front. An unsafe formula gets there only
            # as the best. Otherwise it stays here, for walks to start from.
            is_reported = is_best or contender.is_safe
            if member is None:
                return
            if is_reported and submit(self._evaluator, member.tree, is_best) == math.inf:
                return  # It fails on one of the table's other rows.
            if joins_front:
                unbeaten = [other for other in self.front if not _dominates(member, other)]
                self.front = sorted([*unbeaten, member], key=lambda each: each.cost)
            if is_best:
                self.best, self._best_contender = member, contender
                self._noise.learn_from_best(member.formula, member.error, model)
        if self.best:
            self.runners_up.add(contender, self.best.score)

    def _written(self, contender: Contender) -> Member | None:
        """With its tree, unless no tree within the limits on size can hold it."""
        formula, error, cost, score, _, misfit, is_safe = contender
        tree = self._judge.written(self.writer, formula, error)
        grammar = self._evaluator.grammar
        if tree is None or len(tree) > grammar.max_length or tree[0].depth > grammar.max_depth:
            return None
        noise_gain = self._judge.misfit(error) - misfit
        return Member(formula, tree, error, cost, score, is_safe, noise_gain=noise_gain)

    def _contends(self, score: float) -> bool:
        return self.best is None or score < self.runners_up.score_to_beat(self.best.score)

    def _is_best(self, score: float) -> bool:
        return self.best is None or score < self.best.score - Keeping.SAME_SCORE

    def _joins_front(self, error: float, cost: float, is_safe: bool = True) -> bool:
        """Errors below the judge's floor are all equal, so an exact formula ends the front."""
        counted = _counted_error(error, is_safe) + self._judge.floor
        return counted < Keeping.FRONT_STEP * self._error_to_beat(cost)

    def _error_to_beat(self, cost: float) -> float:
        """The lowest of the front's formulas that cost no more."""
        cheaper = (member for member in self.front if member.cost <= cost)
        return min((member.counted_error for member in cheaper), default=math.inf)


def _counted_error(error: float, is_safe: bool) -> float:
    """The error by which a formula competes for the front."""
    return error if is_safe else Keeping.UNSAFE_ERROR * error


def _dominates(member: Member, other: Member) -> bool:
    return member.cost <= other.cost and member.counted_error <= other.counted_error
