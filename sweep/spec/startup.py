"""When TPE takes over from random trials."""

STARTUP_TRIALS = 10  # TPE proposes nothing until this many trials have ended.


def trials_left_to_tpe(trials: int, parallel_trials: int) -> int:
    """How many of an entry's trials are asked for once TPE has enough to go on."""
    return max(trials - (STARTUP_TRIALS + parallel_trials - 1), 0)
