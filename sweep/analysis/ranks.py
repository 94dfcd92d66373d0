"""Entries ranked across problems, after Demšar (2006) and Benavoli, Corani and Mangili (2016).

Here a problem is one observation: an entry's mean score on it. So these tests ask whether an order
would hold on other problems, where the verdicts ask whether it would on other seeds.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Collection

import numpy as np
import scipy  # It imports a subpackage only at its first use.

import engine
from sweep.analysis import stats
from sweep.analysis.answer import Friedman, RankedPair, Ranking, Verdict
from sweep.spec.objectives import WORST_SCORE, Objective

FEWEST_PROBLEMS = 10  # Demšar's rule of thumb, for the tests to say anything of other problems.
_MOST_EXACT = 200  # Problems. Beyond that the exact test is slow, and the normal one as good.


def rank_entries(
    scores: dict[str, engine.Floats],
    origins: dict[str, str],
    seen: Collection[str],
    objective: Objective,
) -> Ranking:
    """`origins` has each problem's origin, in the order of the scores' rows.

    The tests leave out the problems that tuning has `seen`, if enough others remain for a claim.
    """
    names = sorted(scores)
    costs = np.column_stack([objective.sign * scores[name].mean(axis=1) for name in names])
    ranks = np.apply_along_axis(_ranks, 1, objective.rounded(costs))
    mean_ranks = dict(zip(names, ranks.mean(axis=0).tolist(), strict=True))
    order = sorted(names, key=mean_ranks.__getitem__)

    groups = _by_origin(origins)
    unseen = [group for group in groups if not set(group) & set(seen)]
    generalises = len(unseen) >= FEWEST_PROBLEMS
    rows = dict(zip(origins, costs, strict=True))
    tested = unseen if generalises else groups
    independent = np.array([np.mean([rows[name] for name in group], axis=0) for group in tested])
    friedman = _friedman(objective.rounded(independent))
    may_differ = friedman is None or friedman.p < stats.ALPHA

    pairs = list(itertools.combinations(order, 2))
    columns = dict(zip(names, independent.T, strict=True))
    gains = [objective.rounded(columns[second] - columns[first]) for first, second in pairs]
    p_values = list(map(_wilcoxon, gains))
    judged = []
    for pair, gain, p, corrected in zip(pairs, gains, p_values, stats.holm(p_values), strict=True):
        at_worst = [columns[name] == WORST_SCORE for name in pair]
        is_clipped = objective.is_error and (at_worst[0] != at_worst[1]).any()
        negligible = bool(0 < np.abs(gain).max() < objective.margin and not is_clipped)
        has_claim = may_differ and generalises and not negligible
        verdict = _verdict(gain, corrected) if has_claim else "cannot tell"
        tally = int((gain > 0).sum()), int((gain == 0).sum()), int((gain < 0).sum())
        judged.append(RankedPair(*pair, *tally, p, corrected, verdict, negligible))
    return Ranking(
        mean_ranks={name: mean_ranks[name] for name in order},
        problems=len(costs),
        alike=[group for group in groups if len(group) > 1],
        seen_in_tuning=list(seen),
        unseen_problems=len(unseen),
        tested_problems=len(tested),
        generalises=generalises,
        friedman=friedman,
        pairs=judged,
    )


def _ranks(costs: engine.Floats) -> engine.Floats:
    """From 1 for the lowest. Ties share their mean rank. SciPy's `rankdata` is slow to import."""
    ordered = np.sort(costs)
    first, last = ordered.searchsorted(costs, "left") + 1, ordered.searchsorted(costs, "right")
    return np.asarray((first + last) / 2)


def _by_origin(origins: dict[str, str]) -> list[list[str]]:
    """A law at four levels of noise is one problem, and must not count as four."""
    groups = defaultdict(list)
    for problem, origin in origins.items():
        groups[origin].append(problem)
    return list(groups.values())


def _friedman(costs: engine.Floats) -> Friedman | None:
    """None for two entries, whose one pair needs no test of the whole."""
    if costs.shape[1] < 3:
        return None
    if not np.ptp(costs, axis=1).any():
        return Friedman(0.0, 1.0)
    result = scipy.stats.friedmanchisquare(*costs.T)
    return Friedman(float(result.statistic), float(result.pvalue))


def _wilcoxon(gains: engine.Floats) -> float:
    """The two-sided p-value. Problems that tie are left out.

    SciPy's is not exact where some gains are equal, as rates often are, and errs on the low side.
    """
    untied = gains[gains != 0]
    if len(untied) > _MOST_EXACT:
        return float(scipy.stats.wilcoxon(untied).pvalue)
    doubled = (2 * _ranks(np.abs(untied))).astype(int)  # A shared rank can be a half.
    smaller = min(doubled[untied > 0].sum(), doubled[untied < 0].sum())
    return min(2 * float(_chances_of_sums(*np.sort(doubled).tolist())[: smaller + 1].sum()), 1.0)


@functools.lru_cache(maxsize=16)
def _chances_of_sums(*ranks: int) -> engine.Floats:
    """The chance of each sum, if a coin decides whether each rank counts."""
    chances = np.zeros(sum(ranks) + 1)
    chances[0] = 1
    for rank in ranks:
        chances[rank:] = chances[rank:] + chances[:-rank]
        chances /= 2
    return chances


def _verdict(gains: engine.Floats, p: float) -> Verdict:
    untied = gains[gains != 0]
    signed_ranks = np.sign(untied) * _ranks(np.abs(untied))
    return stats.verdict(float(signed_ranks.sum()), p, higher_is_better=True)
