"""Where a rival parts from the chosen formula, which is where to measure next."""

import math
from typing import NamedTuple

import numpy as np

import engine
from sweep.fitting.members import FrontMember
from sweep.fitting.noise import Noise
from sweep.fitting.task import Task

_ROWS = 60  # Each of so many has one input moved,
_STEPS = 41  # to so many places.
_MARGINS = 0, 0.02, 0.25, 0.5, 1  # Of the input's range, beyond each end. Nearer is better.
_APART = 4.0  # Standard deviations of the noise. One measurement then decides.
_LEAST_GAP = 0.1  # It would take over a thousand.
_NEAREST_TO_ZERO = 10  # An input that keeps its sign comes this much nearer to 0, for each margin.


class Parting(NamedTuple):
    """A point at which further measurements would tell two formulas apart."""

    inputs: dict[str, float]  # Those that either uses.
    experiment: str | None
    chosen: float
    rival: float
    measurements: int  # About how many it takes there.


@np.errstate(all="ignore")
def parting(task: Task, chosen: FrontMember, rival: FrontMember, noise: Noise) -> Parting | None:
    """The nearest point at which one measurement decides, or else that of the widest gap.

    None if they stay together up to a whole range beyond the rows, or up to a pole.
    """
    widest, found = _LEAST_GAP, None
    used = sorted({*chosen.used_inputs, *rival.used_inputs})
    some = task.take(np.random.default_rng(0).permutation(len(task.y))[:_ROWS])
    experiments = np.tile(some.experiments, len(used) * _STEPS)
    # The shape of the noise is a guess, so no place is taken to be quieter than most rows.
    usual = np.median(noise.at(chosen.predict(some.x, some.experiments), some.experiments))
    for margin in _MARGINS if used else ():
        moves = ((at, place) for at in used for place in _places(task.x[:, at], margin))
        x = np.concatenate([_moved(some.x, column, place) for column, place in moves])
        if margin and any(each.model.has_pole(x, experiments) for each in (chosen, rival)):
            break  # Nobody would measure on its other side.
        ours, theirs = (each.predict(x, experiments) for each in (chosen, rival))
        sizes = np.maximum(noise.at(ours, experiments), noise.at(theirs, experiments))
        gaps = np.abs(ours - theirs) / np.maximum(sizes, usual)
        at = int(np.where(np.isfinite(gaps), gaps, 0).argmax())
        if widest < min(gaps[at], _APART) and np.isfinite(gaps[at]):
            widest = gaps[at]
            found = Parting(
                inputs={task.inputs[column]: float(x[at, column]) for column in used},
                experiment=task.per.levels[experiments[at]] if task.per else None,
                chosen=float(ours[at]),
                rival=float(theirs[at]),
                measurements=math.ceil((_APART / widest) ** 2),
            )
        if widest >= _APART:
            break
    return found


def _places(column: engine.Floats, margin: float) -> engine.Floats:
    low, high = column.min(), column.max()
    start, end = low - margin * (high - low), high + margin * (high - low)
    if low >= 0:
        start = max(start, low / _NEAREST_TO_ZERO**margin)
    if high <= 0:
        end = min(end, high / _NEAREST_TO_ZERO**margin)
    places = np.linspace(start, end, _STEPS)
    return places.round() if (column % 1 == 0).all() else places


def _moved(x: engine.Floats, column: int, place: float) -> engine.Floats:
    moved = x.copy()
    moved[:, column] = place
    return moved
