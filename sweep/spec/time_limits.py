"""When a run is given up, so that a hang costs that run and no more."""

from typing import NamedTuple

_OUTSIDE_TIMEOUT = 3600.0
_PATIENCE = 30.0
_LEAST_PATIENCE = 3.0


class TimeLimits(NamedTuple):
    timeout: float | None  # CPU seconds.
    patience: float | None  # Seconds for which a run may use hardly any CPU time.


def time_limits(timeout: float | None, seconds: float | None, is_outside: bool) -> TimeLimits:
    """From the sweep's keys. Where the evaluator ends every run, only a `timeout` sets a limit."""
    if seconds is None and not is_outside:
        return TimeLimits(timeout, None)
    if timeout is not None:
        return TimeLimits(timeout, max(timeout, _LEAST_PATIENCE))
    return TimeLimits(10 * seconds + 20 if seconds else _OUTSIDE_TIMEOUT, _PATIENCE)
