"""Whether a formula is the true one, as SRBench decides it (La Cava et al., 2021).

Both formulas have their numbers rounded. Then their difference or their ratio must be a constant.
SRBench asks SymPy, which can take minutes, and misses equal formulas that it cannot bring into one
form. Here both are evaluated on fixed points.
"""

import numpy as np

import engine
from sweep.formula.canonical import Node, canonical, value, with_numbers
from sweep.formula.terms import OPERATIONS, Term, evaluate

LEAST_R2 = 0.5  # On the test rows. A formula below it is not looked at.

_NEGLIGIBLE = 1e-4
_DECIMALS = 3
_MOST_DISTORTION = 0.05  # The share by which rounding may move a number of the true formula.
# What counts as constant, as a share of the formulas' values.
_TOLERANCE = 1e-10
_UNROUNDED_TOLERANCE = 1e-6  # Fitted numbers that nothing has rounded still have their last digits.
_WITHOUT_CHOP = OPERATIONS | {"chop": lambda a: a}


class Truth:
    """A true formula, with points of its domain on which others are held against it."""

    def __init__(self, term: Term, x: engine.Floats) -> None:
        self._x = x
        node = canonical(term)
        # Rounding would make 6.7e-11*m/r**2 a constant, and then any junk would match it.
        self._rounds = _survives_rounding(node)
        self._values = self._values_of(node)
        self._sizes = _sizes(self._values)
        self._unrounded = evaluate(term, x)

    def is_matched_by(self, term: Term, node: Node) -> bool:
        """`node` is the term's canonical form."""
        truth, found = self._values, self._values_of(node)
        if not np.isfinite(found).all() or np.ptp(found) == 0:
            return False
        tolerance = _TOLERANCE if self._rounds else _UNROUNDED_TOLERANCE
        with np.errstate(all="ignore"):
            if self._differs_by_a_constant(found, tolerance):
                return self._keeps_its_values(term, node)
            largest = np.abs(truth).argmax()
            scaled = found * (truth[largest] / found[largest])
            is_multiple = bool((np.abs(scaled - truth) <= tolerance * self._sizes).all())
            return is_multiple and self._keeps_its_values(term, node)

    def _differs_by_a_constant(self, found: engine.Floats, tolerance: float) -> bool:
        difference = found - self._values
        smallest = np.abs(self._values).argmin()
        room = tolerance * self._sizes + _TOLERANCE * abs(difference[smallest])
        return bool((np.abs(difference - difference[smallest]) <= room).all())

    def is_equal_to(self, term: Term) -> bool:
        """As it stands. Rounding can spoil an exact formula, as it does 0.6667*s/(1 + 0.3333*s)."""
        return _are_equal(evaluate(term, self._x), self._unrounded, _TOLERANCE)

    def _keeps_its_values(self, term: Term, node: Node) -> bool:
        """Dropping protection can change a formula: sqrt(x)*sqrt(x) gives |x|, and reads as x."""
        as_run = evaluate(term, self._x, operations=_WITHOUT_CHOP)
        return _are_equal(value(node, self._x), as_run, _UNROUNDED_TOLERANCE)

    def _values_of(self, node: Node) -> engine.Floats:
        with np.errstate(all="ignore"):
            found = value(with_numbers(node, _rounded) if self._rounds else node, self._x)
        return np.broadcast_to(found, len(self._x))


def _are_equal(found: engine.Floats, wanted: engine.Floats, tolerance: float) -> bool:
    return bool((np.abs(found - wanted) <= tolerance * _sizes(wanted)).all())


def _sizes(values: engine.Floats) -> engine.Floats:
    """Each value's size, but no less than a usual one: a sum may cancel at some point."""
    return np.asarray(np.abs(values) + np.median(np.abs(values)))


def _rounded(number: float) -> float:
    return 0.0 if abs(number) < _NEGLIGIBLE else round(number, _DECIMALS)


def _survives_rounding(node: Node) -> bool:
    numbers: list[float] = []

    def note(number: float) -> float:
        numbers.append(number)
        return number

    with_numbers(node, note)
    return all(abs(_rounded(each) - each) <= _MOST_DISTORTION * abs(each) for each in numbers)
