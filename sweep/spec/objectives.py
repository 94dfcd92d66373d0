"""What a sweep optimises: for each objective its score, direction, units and words."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import engine
from sweep.methods.record import Outcome
from sweep.text.phrases import figure

FLOOR = 1e-10  # Errors are clipped to FLOOR..1 before their logarithm is taken.
WORST_SCORE = 0.0  # For every objective: an error of 1, or no success.
_DECIMALS = 11  # Scores that agree in these differ by rounding alone, and tie.
_CLIPPED = "with that error taken as at least 10⁻¹⁰ and at most 1"
_LN_10 = 2.302585092994046


@dataclass(frozen=True)
class Objective:
    """A score for each run: the logarithm of an error, or else a hit, whose mean is a rate."""

    name: str
    label: str
    description: str  # Completes "A run's score was ...". It may hold {tolerance}.
    figure: str  # The column that it rests on.
    score: Callable[[Outcome], float]  # From what a row holds, so that a row can be scored anew.
    is_rate: bool = False  # A rate is the better the higher it is, and an error the lower.

    def scored(self, run: Outcome) -> Outcome:
        """The columns that the objective decides, for a run that ended well."""
        return {"score": self.score(run)}

    @property
    def needs_test_rows(self) -> bool:
        """Whether it is the test error, and so has those rows' luck."""
        return self.figure == "test_nmse"

    @property
    def unit(self) -> str:
        """What `in_units` makes of a mean score."""
        return "share of runs" if self.is_rate else "geometric mean of normalised MSE"

    @property
    def sign(self) -> int:
        """It turns a score into a cost, which is the lower the better, and back."""
        return -1 if self.is_rate else 1

    def rank(self, score: float) -> float:
        """Lower is better."""
        return round(self.sign * score, _DECIMALS)

    @property
    def margin(self) -> float:
        """A difference in score that is too small to care about: a point, or 5% of the error."""
        return 0.01 if self.is_rate else math.log10(1.05)

    def clipped(self, scores: Any) -> Any:
        """Estimates, kept within what a score can be."""
        return np.clip(scores, 0, 1) if self.is_rate else np.clip(scores, math.log10(FLOOR), 0)

    def in_units(self, score: Any) -> Any:
        """A mean score, or an array of them, as users see it."""
        return score if self.is_rate else 10.0**score

    def show(self, score: float) -> str:
        return format(self.in_units(score), ".1%" if self.is_rate else ".3g")

    def effect(self, value: float, low: float, high: float) -> str:
        """A difference in words: "training error 6.8 times lower (95% interval: 5.9 to 7.9)".

        Where the interval leaves the direction open, only its ends are given.
        """
        ends = [end for end in (low, high) if math.isfinite(end)]
        # A ratio near 1 needs more digits, or an interval that leaves 1 out would seem to hold it.
        nearest = min(abs(x) for x in (value, *ends))
        digits = 2 if self.is_rate or not 0 < nearest < 0.1 else 2 - int(math.log10(nearest))

        def size(x: float) -> str:
            return figure(100 * abs(x) if self.is_rate else 10 ** abs(x), min(digits, 5))

        def signed(x: float) -> str:
            unit = "points" if self.is_rate else "times"
            return f"{size(x)} {unit} {'higher' if x > 0 else 'lower'}"

        text = f"{self.label} {'tied' if abs(value) < 1e-9 else signed(value)}"
        if not ends:
            return f"{text} (no interval from one run a problem)"
        if low == high:
            return f"{text} on every seed"
        if low * high > 0:
            least, most = sorted(ends, key=abs)
            return f"{text} (95% interval: {size(least)} to {size(most)})"
        return f"{self.label} between {signed(low)} and {signed(high)} (95% interval)"

    def bound(self, low: float, high: float) -> str:
        """A small difference in words, by the farther end of its interval."""
        most = max(abs(low), abs(high))
        if self.is_rate:
            return f"{self.label} differs by at most {figure(100 * most, 2)} points"
        return f"{self.label} differs by at most {figure(max(100 * (10**most - 1), 0.001), 2)}%"

    def gain(self, difference: float) -> float:
        """A difference in score as how many times lower an error is, or as points of a rate."""
        return 100 * difference if self.is_rate else 10.0**-difference


def rounded(scores: engine.Floats) -> engine.Floats:
    return np.round(scores, _DECIMALS)


def log_errors(nmse: engine.Floats) -> engine.Floats:
    """Errors as scores, by the engine's logarithm, which is the same on every CPU."""
    return np.where(nmse <= FLOOR, math.log10(FLOOR), engine.log(np.minimum(nmse, 1)) / _LN_10)


def _log_error(nmse: float | None) -> float:
    return WORST_SCORE if nmse is None else float(log_errors(np.array([nmse]))[0])


def _anytime(run: Outcome) -> float:
    """Each error stands until the next. Before the first, the error counts as 1."""
    trace = np.frombuffer(run["trace"], engine.TRACE)
    whole = run["budget_seconds"] or run["budget"]
    assert whole is not None
    if run["budget_seconds"]:
        spans = np.diff(np.minimum(run["trace_seconds"], whole), append=whole)
    else:
        spans = np.diff(trace["evaluations"], append=whole + 1)
    return math.fsum(spans * log_errors(trace["train_nmse"])) / whole


OBJECTIVES = {
    objective.name: objective
    for objective in (
        Objective(
            "test_error",
            "test error",
            f"the base-10 logarithm of the normalised mean squared test error, {_CLIPPED}",
            "test_nmse",
            lambda run: _log_error(run["test_nmse"]),
        ),
        Objective(
            "train_error",
            "training error",
            f"the base-10 logarithm of the normalised mean squared training error, {_CLIPPED}",
            "train_nmse",
            lambda run: _log_error(run["train_nmse"]),
        ),
        Objective(
            "success",
            "success",
            "whether the best formula came within {tolerance:g} of every training point",
            "success",
            lambda run: float(run["success"]),
            is_rate=True,
        ),
        Objective(
            "recovery",
            "recovery",
            "whether it found the true formula, up to an added constant or a factor, after "
            "SRBench's rounding of numbers",
            "recovered",
            lambda run: float(bool(run["recovered"])),
            is_rate=True,
        ),
        Objective(
            "anytime",
            "anytime error",
            "the base-10 logarithm of the best formula's normalised training error, "
            f"{_CLIPPED}, averaged over the whole budget",
            "trace",
            _anytime,
        ),
    )
}
