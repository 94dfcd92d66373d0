"""On each problem alone: which configuration did best, and which are clearly behind it."""

import itertools
from typing import NamedTuple

from sweep.analysis import stats, verdicts
from sweep.analysis.scores import Scores
from sweep.spec.objectives import Objective


class Place(NamedTuple):
    score: float  # The mean.
    is_best: bool
    is_behind: bool


def places(scores: list[Scores], objective: Objective) -> list[Place]:
    """From the configurations' scores on one problem, over the same seeds.

    Holm's correction is over all pairs, since the best is picked after seeing the scores.
    """
    means = [each.mean() for each in scores]
    ranks = [objective.rank(mean) for mean in means]
    pairs = list(itertools.combinations(range(len(scores)), 2))
    estimates = [verdicts.estimate(scores[a] - scores[b], objective) for a, b in pairs]
    p_values = stats.holm([each.p for each in estimates])
    behind = {
        max(pair, key=ranks.__getitem__)
        for pair, each, p in zip(pairs, estimates, p_values, strict=True)
        if verdicts.verdict_of(each, p, objective) != "cannot tell"
        and min(ranks[at] for at in pair) == min(ranks)
    }
    return [Place(mean, ranks[at] == min(ranks), at in behind) for at, mean in enumerate(means)]
