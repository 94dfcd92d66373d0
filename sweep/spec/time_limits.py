"""When a run is given up, so that a hang costs that run and no more."""

from typing import NamedTuple

from sweep.methods.adapting import Budget
from sweep.methods.method import Abilities

_OUTSIDE_TIMEOUT = 3600.0
_PATIENCE = 30.0
_LEAST_PATIENCE = 3.0


class TimeLimits(NamedTuple):
    timeout: float | None  # CPU seconds.
    patience: float | None  # Seconds for which a run may use hardly any CPU time.


def time_limits(timeout: float | None, budget: Budget, can: Abilities) -> TimeLimits:
    """Where we end each run at its evaluations, only the sweep's `timeout` sets a limit."""
    seconds = budget.seconds
    if seconds is None and can.be_stopped:
        return TimeLimits(timeout, None)
    if timeout is not None:
        return TimeLimits(timeout, max(timeout, _LEAST_PATIENCE))
    return TimeLimits(10 * seconds + 20 if seconds else _OUTSIDE_TIMEOUT, _PATIENCE)
