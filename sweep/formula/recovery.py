"""Whether a formula is the true one, after SRBench's test (La Cava et al., 2021).

Both formulas have their numbers rounded. Then their difference or their ratio must be a constant.
SRBench asks SymPy, which can take minutes, and misses equal formulas that it cannot bring into one
form. Here both are evaluated on fixed points.

SRBench takes a small number for an unimportant one, which holds only for inputs near 1. Here a
rounding counts only if its effect is small too. All effects and tolerances are shares of the
truth's variation, since beside a large offset every formula is near every other.
"""

from typing import NamedTuple

import numpy as np

import engine
from sweep.formula.canonical import Node, canonical, value, with_numbers
from sweep.formula.terms import OPERATIONS, Term, evaluate

LEAST_R2 = 0.5  # On the test rows. A formula below it is not looked at.

_DECIMALS = 3
_MOST_DISTORTION = 0.05  # The share by which rounding may move a number of the true formula.
# What rounding may do to a formula's values: see `_unlikeness`.
MOST_ROUNDING_EFFECT = 1e-2  # Noise moves the fitted numbers of a true formula this far.
MOST_DROPPED_EFFECT = 1e-3  # Of the terms that become 0, which the law does not have at all.
# What counts as equal at a point: see `_variation`.
TOLERANCE = 1e-10
_REWRITING_TOLERANCE = 1e-6  # Between a formula and its canonical form.
_ARITHMETIC_ERROR = 16 * np.finfo(float).eps  # As a share of a value, after a few operations.
_MOST_MISSED_BEYOND = (
    0.02  # The share of points beyond the range at which arithmetic may break down.
)
WITHOUT_CHOP = OPERATIONS | {"chop": lambda a: a}


class Reach(NamedTuple):
    """How far beyond the range a formula must follow the truth, and how closely."""

    doublings: int  # The most of each input, and as many halvings.
    tolerance: float  # The last digits of fitted numbers weigh more there.


class _Beyond(NamedTuple):
    """Points beyond the range, with what the truth does there."""

    x: engine.Floats
    distances: engine.Floats  # From its value at the low anchor.
    room: engine.Floats  # By which a formula may miss those.


class Truth:
    """A true formula, with points of its domain on which others are held against it."""

    _REACHES: tuple[Reach, ...] = (Reach(3, 1e-5),)

    def __init__(self, term: Term, x: engine.Floats) -> None:
        self._x = x
        self._unrounded = evaluate(term, x)
        self._variation = _variation(self._unrounded, 0.5)
        # A fit is loose where the truth barely moves, so effects go by most of its range.
        self._spread = _variation(self._unrounded, 0.9)
        with np.errstate(all="ignore"):
            self._weights = (self._spread.min() / self._spread) ** 2
            self._weights /= self._weights.sum()
        # Two points, a low and a high one, which give a formula's offset and factor.
        self._anchors = self._unrounded.argsort(kind="stable")[[len(x) // 10, -len(x) // 10]]
        self._beyond = [self._points_beyond(term, reach) for reach in self._REACHES]
        rounded_node, numbers = _with_rounded_numbers(canonical(term))
        self._values = self._values_of(rounded_node)
        # Rounding would make 6.7e-11*m/r**2 a constant, and then any junk would match it.
        self.survives_rounding = (
            all(abs(_rounded(each) - each) <= _MOST_DISTORTION * abs(each) for each in numbers)
            and self._unlikeness(self._values, self._unrounded) <= MOST_ROUNDING_EFFECT
        )

    def is_matched_by(self, term: Term, node: Node) -> bool:
        """Up to an offset or a factor. `node` is the term's canonical form."""
        unrounded = self._values_of(node)
        if not self._unlikeness(unrounded, self._unrounded) <= MOST_ROUNDING_EFFECT:
            return False
        compared, numbers = _with_rounded_numbers(node)
        found = unrounded if compared == node else self._values_of(compared)
        if not np.isfinite(found).all() or np.ptp(found) == 0:
            return False
        if not (self._differs_by_an_offset(found) or self._differs_by_a_factor(found)):
            return False
        if any(map(_vanishes, numbers)) and not self._drops_little(node, unrounded):
            return False
        # Dropping protection can change a formula: sqrt(x)*sqrt(x) gives |x|, and reads as x.
        as_run = evaluate(term, self._x, operations=WITHOUT_CHOP)
        return self._is_negligible(unrounded - as_run, as_run, _REWRITING_TOLERANCE)

    def is_equal_to(self, term: Term) -> bool:
        """As it stands. Rounding can spoil an exact formula, as it does 0.6667*s/(1 + 0.3333*s)."""
        found = evaluate(term, self._x)
        is_near = self._is_negligible(found - self._unrounded, self._unrounded, TOLERANCE)
        return is_near and self._holds_beyond(term, found)

    def _differs_by_an_offset(self, found: engine.Floats) -> bool:
        difference = found - self._values
        offset = difference[self._variation.argmin()]
        sizes = np.abs(found) + np.abs(self._values)
        return self._is_negligible(difference - offset, sizes, TOLERANCE)

    def _differs_by_a_factor(self, found: engine.Floats) -> bool:
        largest = np.abs(self._values).argmax()
        with np.errstate(all="ignore"):
            scaled = found * (self._values[largest] / found[largest])
        return self._is_negligible(scaled - self._values, self._values, TOLERANCE)

    def _holds_beyond(self, term: Term, found: engine.Floats) -> bool:
        """Whether it is the truth beyond the range too, wherever both are defined.

        Free numbers can bring an approximation as near as they like, but only within the range.
        `found` has its values there.
        """
        truth = self._unrounded
        low, high = self._anchors
        for x, distances, room in self._beyond:
            with np.errstate(all="ignore"):
                factor = (truth[high] - truth[low]) / (found[high] - found[low])
                errors = np.abs(factor * (evaluate(term, x) - found[low]) - distances)
            misses = (room < errors) & (errors < np.inf)  # As log(exp(x)) overflows.
            if np.count_nonzero(misses) > _MOST_MISSED_BEYOND * len(misses):
                return False
        return True

    @np.errstate(all="ignore")
    def _points_beyond(self, term: Term, reach: Reach) -> _Beyond:
        rng, most = np.random.default_rng(0), reach.doublings
        points = np.ldexp(self._x, rng.integers(-most, most + 1, self._x.shape))
        values = evaluate(term, points)
        low, high = self._unrounded[self._anchors]
        distances = values - low
        room = reach.tolerance * (np.abs(distances) + high - low)
        return _Beyond(points, distances, room + _ARITHMETIC_ERROR * np.abs(values))

    def _drops_little(self, node: Node, unrounded: engine.Floats) -> bool:
        """A number may be small and its term large, as in 0.000007*y**2 with y in the hundreds."""
        kept = with_numbers(node, lambda each: 0.0 if _vanishes(each) else each)
        return self._unlikeness(unrounded, self._values_of(kept)) <= MOST_DROPPED_EFFECT

    def _unlikeness(self, values: engine.Floats, wanted: engine.Floats) -> float:
        """The share of `wanted`'s variation that no offset and factor of `values` explain.

        It is a root mean square over the points, and NaN if either is constant or not finite.
        """
        weights = self._weights
        with np.errstate(all="ignore"):
            a, b = ((each - (weights * each).sum()) / self._spread for each in (values, wanted))
            residuals = b - a * ((a * b).sum() / (a * a).sum())
            return float(np.sqrt((residuals * residuals).sum() / (b * b).sum()))

    def _is_negligible(self, error: engine.Floats, sizes: engine.Floats, tolerance: float) -> bool:
        """At every point. `sizes` has the values from which the error was worked out."""
        room = tolerance * self._variation + _ARITHMETIC_ERROR * np.abs(sizes)
        return bool((np.abs(error) <= room).all())

    def _values_of(self, node: Node) -> engine.Floats:
        with np.errstate(all="ignore"):
            return np.broadcast_to(value(node, self._x), len(self._x))


def _variation(values: engine.Floats, quantile: float) -> engine.Floats:
    """For each point, its distance from the median, plus this quantile of such distances.

    One figure for all points would be set by the few near a pole, and hide errors at the others.
    """
    distances = np.abs(values - np.median(values))
    usual = np.quantile(distances[distances > 0], quantile) if distances.any() else 0.0
    return np.asarray(distances + usual)


def _rounded(number: float) -> float:
    return round(number, _DECIMALS) + 0.0  # Never -0.0.


def _vanishes(number: float) -> bool:
    return number != 0 and _rounded(number) == 0


def _with_rounded_numbers(node: Node) -> tuple[Node, list[float]]:
    """The rounded formula, and its numbers as they were."""
    numbers: list[float] = []

    def round_and_note(number: float) -> float:
        numbers.append(number)
        return _rounded(number)

    return with_numbers(node, round_and_note), numbers
