"""Trials that do not run at all, as a surface that chooses trials should see them."""

import numpy as np

from engine import Floats
from sweep.surface.kernel import Flags


def is_broken(runs: int, failed: int) -> bool:
    """Whether a trial's runs have all failed. One failure alone may be chance."""
    return runs > 1 and failed == runs


def without_cliffs(costs: Floats, broken: Flags) -> Floats:
    """The costs, with each broken trial only as bad as the worst of the others.

    The worst score is a cliff that would drown every other slope, if there is any.
    """
    if broken.all() or np.ptp(costs[~broken]) == 0:
        return costs
    return np.where(broken, costs[~broken].max(), costs)
