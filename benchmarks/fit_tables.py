"""Made-up tables whose truth is known, for `fit_honesty`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from engine import Floats

Draw = Callable[[Generator], tuple[Floats, Floats]]


class Form(NamedTuple):
    """A law of one input, and how it is measured."""

    law: Callable[..., Floats]  # Of the input, and then of the constants.
    constants: tuple[float, ...]
    x: Floats
    noise: Callable[[Generator, Floats], Floats]  # For the law's values.
    loss: str = "squared"
    rewritten: "Form | None" = None  # The same law with other constants, as a fit may write it.

    def draw(self, rng: Generator) -> tuple[Floats, Floats]:
        values = self.law(self.x, *self.constants)
        return self.x, values + self.noise(rng, values)


def _even(size: float) -> Callable[[Generator, Floats], Floats]:
    return lambda rng, values: rng.normal(0, size, len(values))


def _share(size: float) -> Callable[[Generator, Floats], Floats]:
    return lambda rng, values: values * rng.normal(0, size, len(values))


def _by_specimen(rng: Generator, values: Floats) -> Floats:
    return np.repeat(rng.normal(0, 0.3, len(values) // 5), 5) + rng.normal(0, 0.1, len(values))


def _line(x: Floats, slope: float, offset: float) -> Floats:
    return slope * x + offset


def _power(x: Floats, factor: float, exponent: float) -> Floats:
    return factor * x**exponent


def _saturation(x: Floats, most: float, half: float) -> Floats:
    return most * x / (half + x)


def _wave(x: Floats, height: float, frequency: float) -> Floats:
    return height * np.sin(frequency * x)


_SATURATION = Form(_saturation, (8.04, 2.02), np.linspace(0.5, 20, 30), _even(0.08))

FORMS = {
    "2.015 x + 7.3, 25 rows": Form(_line, (2.015, 7.3), np.linspace(20, 30, 25), _even(0.15)),
    "1.01 x + 3.3, 7 rows": Form(_line, (1.01, 3.3), np.linspace(1, 10, 7), _even(0.08)),
    "2.3 x + 0.3, 20 rows": Form(_line, (2.3, 0.3), np.linspace(1, 10, 20), _even(0.3)),
    "5.02 exp(−0.505 x) + 0.02, 30 rows": Form(
        lambda x, start, rate, offset: start * np.exp(-rate * x) + offset,
        (5.02, 0.505, 0.02),
        np.linspace(0, 8, 30),
        _even(0.03),
    ),
    "5.02 exp(−0.505 x), 30 rows": Form(
        lambda x, start, rate: start * np.exp(-rate * x),
        (5.02, 0.505),
        np.linspace(0, 8, 30),
        _even(0.03),
    ),
    "3.1 x^1.51, 30 rows, noise of 3% of y": Form(
        _power, (3.1, 1.51), np.linspace(1, 20, 30), _share(0.03)
    ),
    "8.04 x/(2.02 + x), 30 rows": _SATURATION._replace(
        rewritten=_SATURATION._replace(
            law=lambda x, slope, bend: slope * x / (1 + bend * x), constants=(8.04 / 2.02, 1 / 2.02)
        )
    ),
    "3.02 sin(1.503 x), 40 rows": Form(_wave, (3.02, 1.503), np.linspace(0, 6, 40), _even(0.1)),
    "0.7 x^2.01, 100 rows, noise of 8%, `--loss relative`": Form(
        _power, (0.7, 2.01), np.geomspace(0.2, 20, 100), _share(0.08), "relative"
    ),
    "1.7 x + 4.4, 12 specimens of 5 rows": Form(
        _line, (1.7, 4.4), np.repeat(np.linspace(1, 12, 12), 5), _by_specimen
    ),
}


def _specimens(rng: Generator) -> tuple[Floats, Floats]:
    """6 to 20 specimens in any order of rows: their two inputs, and offsets with a little noise."""
    count, rows = rng.integers(6, 21), rng.integers(4, 13)
    specimen = rng.permutation(np.repeat(np.arange(count), rows))
    x = rng.uniform(1, 10, (count, 2))[specimen] + rng.normal(0, 0.02, (len(specimen), 2))
    return x, rng.normal(size=count)[specimen] + rng.normal(0, 0.15, len(specimen))


def _specimens_without_law(rng: Generator) -> tuple[Floats, Floats]:
    x, offsets = _specimens(rng)
    return x, 50 + 3 * offsets


def _specimens_with_law(rng: Generator) -> tuple[Floats, Floats]:
    x, offsets = _specimens(rng)
    return x, 2.7 * x[:, 0] * x[:, 1] + 2 * offsets


def _graded_specimens(rng: Generator) -> tuple[Floats, Floats]:
    """Ten specimens of ten rows, each with a random grade from 1 to 5."""
    x = np.repeat(rng.uniform(1, 5, (10, 2)), 10, axis=0) * rng.normal(1, 0.03, (100, 2))
    return x, np.repeat(rng.integers(1, 6, 10), 10).astype(float)


def _drift(rng: Generator, kept: float) -> tuple[Floats, Floats]:
    """40 to 150 times, and a series that keeps this share of its last value."""
    rows = rng.integers(40, 151)
    return np.arange(1.0, rows + 1), lfilter([1], [1, -kept], rng.normal(size=rows))


def _noisy_walk(rng: Generator) -> tuple[Floats, Floats]:
    time, walk = _drift(rng, 1)
    return time, walk + rng.normal(size=len(time))


def _rounded_walk(rng: Generator) -> tuple[Floats, Floats]:
    """It shows about five levels."""
    time, walk = _drift(rng, 1)
    return time, np.round(20 + 0.25 * walk)


def _two_walks(rng: Generator) -> tuple[Floats, Floats]:
    _, walk = _drift(rng, 1)
    return rng.normal(size=len(walk)).cumsum(), walk


def _law_with_drift(rng: Generator) -> tuple[Floats, Floats]:
    time, drift = _drift(rng, 0.8)
    return time, 0.013 * time**2 + 0.3 * drift


def _sorted_saturation(rng: Generator) -> tuple[Floats, Floats]:
    x = np.sort(rng.uniform(0.3, 20, rng.integers(15, 120)))
    return x, 6.1 * x / (3.3 + x) + rng.normal(0, 0.1, len(x))


def _sorted_by_target(rng: Generator) -> tuple[Floats, Floats]:
    x = rng.uniform(1, 5, (rng.integers(15, 120), 2))
    y = 2.7 * x[:, 0] * x[:, 1] * rng.normal(1, 0.05, len(x))
    return x[y.argsort()], np.sort(y)


def _replicates(rng: Generator) -> tuple[Floats, Floats]:
    x = np.repeat(np.linspace(1, 9, rng.integers(6, 16)), rng.integers(2, 7))
    return x, 4.2 * np.sqrt(x) + rng.normal(0, 0.2, len(x))


def _pure_noise(rng: Generator) -> tuple[Floats, Floats]:
    rows = rng.integers(15, 120)
    return np.arange(1.0, rows + 1), rng.normal(size=rows)


def _cooling(x: Floats) -> Floats:
    return np.asarray(20 + 5 * np.exp(-x[:, 0] / 3))


def _rounded_readings(rng: Generator) -> tuple[Floats, Floats]:
    """A thermometer that shows tenths, and is read more often than its display changes."""
    x = np.linspace(0, 10, rng.integers(100, 300))[:, None]
    return x, np.round(_cooling(x) + rng.normal(0, rng.uniform(0, 0.03), len(x)), 1)


def _decay(x: Floats) -> Floats:
    return 500 * np.exp(-x[:, 0] / 4)


def _peak(x: Floats) -> Floats:
    return 200 * np.exp(-np.square(x[:, 0]) / 2)


def _counts(law: Callable[[Floats], Floats], x: Floats) -> Draw:
    return lambda rng: (x, rng.poisson(law(x[:, None])).astype(float))


def _response(x: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(14 - 2 * x[:, 0])))


def _outcomes(rng: Generator) -> tuple[Floats, Floats]:
    dose = rng.uniform(0, 10, (150, 1))
    return dose, (rng.random(len(dose)) < _response(dose)).astype(float)


def _rising_grade(x: Floats) -> Floats:
    return np.asarray(np.clip(0.5 + 0.4 * x[:, 0], 1, 4))


def _grades(rng: Generator) -> tuple[Floats, Floats]:
    x = rng.uniform(0, 10, (100, 1))
    return x, np.clip(np.round(0.5 + 0.4 * x[:, 0] + rng.normal(0, 0.4, len(x))), 1, 4)


class Table(NamedTuple):
    """A kind of table, and the law behind it if there is one."""

    draw: Draw
    law: Callable[[Floats], Floats] | None = None


DEPENDENT = {
    "no law; specimens": Table(_specimens_without_law),
    "no law; specimens with grades": Table(_graded_specimens),
    "no law; a random walk": Table(lambda rng: _drift(rng, 1)),
    "no law; a random walk with noise": Table(_noisy_walk),
    "no law; a random walk, coarsely rounded": Table(_rounded_walk),
    "no law; one random walk against another": Table(_two_walks),
    "a product; specimens": Table(_specimens_with_law, lambda x: 2.7 * x[:, 0] * x[:, 1]),
    "a parabola; drifting noise": Table(_law_with_drift, lambda x: 0.013 * x[:, 0] ** 2),
}
INDEPENDENT = {
    "no law; in order of time": Table(_pure_noise),
    "a saturation; sorted by the input": Table(
        _sorted_saturation, lambda x: 6.1 * x[:, 0] / (3.3 + x[:, 0])
    ),
    "a product; sorted by the target": Table(_sorted_by_target, lambda x: 2.7 * x[:, 0] * x[:, 1]),
    "a root; replicates": Table(_replicates, lambda x: 4.2 * np.sqrt(x[:, 0])),
    "a cooling curve; rounded": Table(_rounded_readings, _cooling),
    "a decay; counts": Table(_counts(_decay, np.arange(30.0)), _decay),
    "a peak; counts": Table(_counts(_peak, np.linspace(-5, 5, 60)), _peak),
    "a line; grades from 1 to 4": Table(_grades, _rising_grade),
    "a dose response; 0 or 1": Table(_outcomes, _response),
}


def _fading(x: Floats) -> Floats:
    return np.asarray(5 * np.exp(-0.5 * x[:, 0]) + 0.3)


def _growth(x: Floats) -> Floats:
    return 0.4 * np.exp(0.32 * x[:, 0])


def _with_an_odd_row(law: Callable[[Floats], Floats], rows: int, noise: float) -> Table:
    """The noise is even, and the highest row is 20 to 40% off."""

    def draw(rng: Generator) -> tuple[Floats, Floats]:
        x = np.linspace(0, 10, rows)[:, None]
        y = law(x) + rng.normal(0, noise, rows)
        y[y.argmax()] *= 1 + rng.choice([-1, 1]) * rng.uniform(0.2, 0.4)
        return x, y

    return Table(draw, law)


def _with_relative_noise(
    law: Callable[[Floats], Floats], inputs: Callable[[Generator], Floats]
) -> Table:
    def draw(rng: Generator) -> tuple[Floats, Floats]:
        x = inputs(rng)[:, None]
        return x, law(x) * rng.normal(1, 0.1, len(x))

    return Table(draw, law)


WITH_AN_ODD_ROW = {
    "a decay from 5.3, 30 rows, noise of 0.02": _with_an_odd_row(_fading, 30, 0.02),
    "a decay from 5.3, 30 rows, noise of 0.05": _with_an_odd_row(_fading, 30, 0.05),
    "a decay from 5.3, 15 rows, noise of 0.02": _with_an_odd_row(_fading, 15, 0.02),
    "a growth to 9.8, 25 rows, noise of 0.05": _with_an_odd_row(_growth, 25, 0.05),
}
WITHOUT_AN_ODD_ROW = {
    "a decay, 30 rows, noise of 10%": _with_relative_noise(_decay, lambda _: np.arange(30.0)),
    "a decay, 15 rows, noise of 10%": _with_relative_noise(_decay, lambda _: np.arange(15.0)),
    "a square of a log-normal input, 25 rows, noise of 10%": _with_relative_noise(
        lambda x: 3 * x[:, 0] ** 2, lambda rng: rng.lognormal(size=25)
    ),
    "a decay, 30 counts": INDEPENDENT["a decay; counts"],
}
