"""Trials that do not run at all, as the search's surface sees them, to steer away from them."""

import numpy as np
import scipy  # It imports a subpackage only at its first use.

from engine import Floats
from sweep.surface.coordinates import points_of
from sweep.surface.kernel import Flags


def broken_trials(rows: Floats, all_failed: Flags, runs: int) -> Flags:
    """The trials whose settings do not run, given those whose `runs` have all failed.

    One failure alone may be chance, and then counts in full. It is none where the failures lie
    together: where most of them have another as their nearest trial.
    """
    if runs > 1 or not all_failed.any() or len(rows) < 2:
        return all_failed
    places = np.round(np.nan_to_num(rows, nan=-1), 6)
    first, second = scipy.spatial.KDTree(places).query(places[all_failed], k=2)[1].T
    nearest = np.where(first == np.flatnonzero(all_failed), second, first)  # Any but itself.
    return all_failed if all_failed[nearest].mean() > 0.5 else np.zeros(len(rows), bool)


def mostly(flags: Flags, rows: Floats) -> Flags:
    """For each trial, whether most of those at its point are flagged."""
    _, point = points_of(rows)
    return np.asarray(2 * np.bincount(point, flags) > np.bincount(point))[point]


def within_reach(costs: Floats) -> Floats:
    """The costs, with each infinite one only as bad as the worst of the others."""
    is_finite = np.isfinite(costs)
    return np.where(is_finite, costs, costs[is_finite].max() if is_finite.any() else 0.0)


def without_cliffs(costs: Floats, broken: Flags) -> Floats:
    """The costs, with each broken trial only as bad as the worst of the others.

    The worst score is a cliff that would drown every other slope, if there is any.
    """
    costs = within_reach(costs)
    if broken.all() or np.ptp(costs[~broken]) == 0:
        return costs
    return np.where(broken, costs[~broken].max(), costs)
