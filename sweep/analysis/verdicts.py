"""Verdicts from paired scores, and which of an entry's configurations stands for it."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

import engine
from sweep.analysis import stats
from sweep.analysis.answer import ByProblem, Difference, Interval, Judgement, Role, Verdict
from sweep.analysis.scores import Scores
from sweep.spec.objectives import Objective
from sweep.text.phrases import listed

Key = TypeVar("Key")
Against = Callable[[str, str], Scores]  # An entry's scores, as far as they count against another.

_NO_OTHERS = np.empty(0)
# Runs end early only below this p, after Haybittle (1971) and Peto. It leaves room for Holm's
# correction, and keeps a lucky start from passing for a large effect.
_BEYOND_DOUBT = 0.005


class _Test(NamedTuple):
    estimate: stats.Estimate
    p: float  # With Holm's correction.
    verdict: Verdict
    effect: str
    is_negligible: bool = False


def judge(
    differences: Scores, objective: Objective, others: engine.Floats = _NO_OTHERS
) -> Judgement:
    """The verdict on first minus second, over runs that share their seeds.

    `others` holds the p-values of the comparisons that Holm's correction has to allow for, sorted.
    """
    found, p, verdict, effect, negligible = _test(differences, objective, others)
    rounding = stats.ROUNDING * objective.magnitude(differences.runs)
    is_random = np.ptp(differences.runs, axis=1).max() > rounding or found.row_error > 0
    ends = finite_ends(found.low, found.high)
    difference = Difference(found.value, *ends, p if is_random else None)
    repetitions = differences.repetitions
    if differences.never_worked:  # The worst score stands in for those runs, so no size holds.
        effect = f"every run of {listed(sorted(differences.never_worked))} failed"
        return Judgement(verdict, difference, effect, has_failed_side=True, repetitions=repetitions)
    is_open = verdict == "cannot tell" and not negligible
    needed = stats.repetitions_to_settle(found, repetitions, 1 + len(others))
    each = [_verdict_alone(differences.on(name), objective) for name in differences.problems]
    carrier = None
    effect_without = None
    if verdict != "cannot tell" and len(differences.problems) > 1:
        weakest = _weakest_without(differences, objective)
        left = _test(differences.without(weakest), objective, others)
        if left.verdict != verdict:
            carrier, effect_without = weakest, left.effect
    return Judgement(
        verdict,
        difference,
        effect,
        needed if is_open else None,
        ByProblem(each.count("better"), each.count("cannot tell"), each.count("worse"), carrier),
        effect_without,
        negligible=negligible,
        needs_more_rows=is_open and needed is None and found.row_error > 0,
        repetitions=repetitions,
    )


def is_settled(differences: Scores, objective: Objective) -> bool:
    """Whether further seeds are needless: the verdict is beyond doubt, or cannot matter."""
    found = estimate(differences, objective)
    always_ties = found.error == found.value == 0
    return found.p < _BEYOND_DOUBT or always_ties or is_negligible(found, objective)


def judge_together(differences: dict[Key, Scores], objective: Objective) -> dict[Key, Judgement]:
    """Several comparisons under Holm's correction."""
    p_values = [estimate(each, objective).p for each in differences.values()]
    pairs = zip(differences, stats.the_others(p_values), strict=True)
    return {key: judge(differences[key], objective, others) for key, others in pairs}


def judge_entries(
    scores: dict[str, Scores], objective: Objective, against: Against | None = None
) -> list[tuple[str, str, Judgement]]:
    """Each pair of entries under Holm's correction, the one with the better mean first."""
    against = against or (lambda own, _: scores[own])
    names = sorted(scores, key=lambda name: (objective.rank(scores[name].mean()), name))
    pairs = itertools.combinations(names, 2)
    differences = {(a, b): against(a, b).called(a) - against(b, a).called(b) for a, b in pairs}
    judged = judge_together(differences, objective)
    return [(a, b, judgement) for (a, b), judgement in judged.items()]


def is_better(first: Scores, second: Scores, objective: Objective) -> bool:
    """Whether the first is ahead by more than luck, however little, in a test of this pair."""
    found = estimate(first - second, objective)
    return stats.verdict(found.value, found.p, objective.is_maximised) == "better"


def contender(winner: float, baseline: float, objective: Objective) -> Role:
    """Which of the two stands for its entry against other entries: the one with the better mean.

    The verdict must not choose. Of two equal entries, one could then enter with its winner and the
    other, just short of a verdict, with its baseline, and that gap would pass for theirs.
    """
    return "baseline" if objective.rank(winner) > objective.rank(baseline) else "winner"


def estimate(differences: Scores, objective: Objective) -> stats.Estimate:
    """The mean difference, with an interval that covers the luck of seeds and of rows."""
    if objective.is_rate:
        return stats.paired_rates(differences.runs, differences.share)
    return _mean(differences, objective)._replace(is_bound=not differences.clipped)


def mean_score(scores: Scores, objective: Objective) -> Interval:
    """One configuration's, with such an interval."""
    if objective.is_rate:
        return Interval(*stats.rate_interval(float(scores.runs.sum()), scores.runs.size))
    value, low, high = _mean(replace(scores, share=1.0), objective)[:3]
    return Interval(value, *finite_ends(low, high))


def is_negligible(found: stats.Estimate, objective: Objective) -> bool:
    """Whether there is a difference, and its whole interval is too small to matter."""
    has_interval = found.is_bound and (found.error > 0 or found.p < stats.ALPHA)
    return has_interval and max(abs(found.low), abs(found.high)) < objective.margin


def verdict_of(found: stats.Estimate, p: float, objective: Objective) -> Verdict:
    if is_negligible(found, objective):
        return "cannot tell"
    return stats.verdict(found.value, p, objective.is_maximised)


def finite_ends(low: float, high: float) -> tuple[float | None, float | None]:
    return (low, high) if math.isfinite(low) else (None, None)


def _mean(scores: Scores, objective: Objective) -> stats.Estimate:
    problems, size = scores.runs.shape
    variances = scores.runs.var(axis=1, ddof=1) if size > 1 else np.zeros(problems)
    moments = scores.runs.mean(axis=1).tolist(), variances, [size] * problems
    if scores.row_luck is None:
        return stats.from_moments(*moments, None, scores.share, objective.magnitude(scores.runs))
    of_rows = (scores.row_luck.variances(way) for way in (-1, 1))
    down, up = (stats.from_moments(*moments, each, scores.share) for each in of_rows)
    towards_0 = down if down.value > 0 else up
    return towards_0._replace(low=down.low, high=up.high)


def _verdict_alone(differences: Scores, objective: Objective) -> Verdict:
    found = estimate(differences, objective)
    return verdict_of(found, found.p, objective)


def _test(differences: Scores, objective: Objective, others: engine.Floats) -> _Test:
    found = estimate(differences, objective)
    p = stats.holm_of(found.p, others)
    if is_negligible(found, objective):
        bound = objective.bound(found.low, found.high)
        return _Test(found, p, "cannot tell", bound, is_negligible=True)
    verdict = stats.verdict(found.value, p, objective.is_maximised)
    effect = objective.effect(*found[:3])
    if verdict == "cannot tell" and found.error == 0 and found.value:
        effect += ", but so few seeds can agree by chance"
    elif verdict == "cannot tell" and found.p < stats.ALPHA:
        effect += ", which is too little once all the comparisons are allowed for"
    return _Test(found, p, verdict, effect)


def _weakest_without(differences: Scores, objective: Objective) -> str:
    """The problem whose removal leaves the least evidence."""
    direction = np.sign(differences.mean())

    def evidence_without(problem: str) -> tuple[float, float]:
        rest = estimate(differences.without(problem), objective)
        size = direction * rest.value
        return (-rest.p if size > 0 else -math.inf), size

    return min(differences.problems, key=evidence_without)
