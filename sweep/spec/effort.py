"""How an entry's search spends its runs: its sampler, its trials and their repetitions."""

import math
from collections.abc import Callable
from typing import Literal

SamplerName = Literal["grid", "model", "tpe"]

DEFAULT_TRIALS = 50
DEFAULT_REPETITIONS = 10
STARTUP_TRIALS = 10  # Neither TPE nor the model proposes anything until this many have ended.

_WAVES = 10
_OPENING_SHARE = 0.2  # Of the model's trials, those that are spread over the whole space.
_TRIED_SHARE = 0.5  # Of a finite space, the most that the model tries unless it is told to.


def race_rounds(finalists: int, repetitions: int) -> list[tuple[int, range]]:
    """For each round of a race, how many configurations run, and on which repetitions."""
    rounds = []
    runners = finalists
    each = range(repetitions)
    while runners > 1:
        rounds.append((runners, each))
        runners = (runners + 1) // 2
        each = range(each.stop, each.stop + 2 * len(each))
    return rounds


def race_runs(finalists: int, repetitions: int) -> int:
    """Per problem."""
    return sum(runners * len(each) for runners, each in race_rounds(finalists, repetitions))


def trials_for_the_model(count_up_to: Callable[[int], int], finalists: int) -> tuple[int, int]:
    """Trials and repetitions that spend what the defaults do, in as many trials as make sense.

    The surface averages over neighbours, so a new point teaches it more than a repetition does.
    But no point runs twice, and a small space has few good ones.
    `count_up_to` counts its possible points.
    """
    runs = DEFAULT_TRIALS * DEFAULT_REPETITIONS
    runs += race_runs(min(finalists, DEFAULT_TRIALS), DEFAULT_REPETITIONS)
    points = count_up_to(math.ceil(runs / _TRIED_SHARE))
    for repetitions in range(1, DEFAULT_REPETITIONS):
        trials = runs // repetitions
        while trials + race_runs(min(finalists, trials), 1) > runs // repetitions:
            trials -= 1
        if trials <= _TRIED_SHARE * points:
            return trials, repetitions
    return DEFAULT_TRIALS, DEFAULT_REPETITIONS


def how_to_add_trials(repetitions: int) -> str:
    """Advice. Naming `trials` alone would set the repetitions to their own default."""
    if repetitions == DEFAULT_REPETITIONS:
        return "Raise trials to try new ones."
    return f"Raise trials, with repetitions = {repetitions}, to try new ones."


def wave_ends(trials: int, parallel_trials: int) -> list[int]:
    """How many of the model's trials have been asked for after each wave."""
    opening = max(math.ceil(_OPENING_SHARE * trials), STARTUP_TRIALS, parallel_trials)
    if opening >= trials:
        return [trials]
    waves = min(_WAVES, math.ceil((trials - opening) / parallel_trials))
    return [opening + (trials - opening) * wave // waves for wave in range(waves + 1)]


def trials_to_go_on(ends: list[int], wave: int) -> int:
    """How many trials must have ended before a wave is proposed.

    The last third of the wave before it still runs meanwhile, so that the workers need not wait.
    """
    if wave == 0:
        return 0
    start = ends[wave - 2] if wave > 1 else 0
    return max(ends[wave - 1] - (ends[wave - 1] - start) // 3, STARTUP_TRIALS)


def opening_trials(sampler: SamplerName, trials: int, parallel_trials: int) -> int:
    """How many of an entry's trials are asked for before its sampler has anything to go on."""
    if sampler == "model":
        return wave_ends(trials, parallel_trials)[0]
    return min(STARTUP_TRIALS + parallel_trials - 1, trials)
