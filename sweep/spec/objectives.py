"""What a sweep optimises."""

from typing import NamedTuple

FLOOR = 1e-10  # Errors are clipped to FLOOR..1 before their logarithm is taken.
WORST_SCORE = 0.0  # For every objective: an error of 1, or no success.


class Objective(NamedTuple):
    name: str
    label: str

    @property
    def is_rate(self) -> bool:
        return self.name == "success"

    def rank(self, score: float) -> float:
        """Lower is better. Scores that differ by rounding alone tie."""
        return round(-score if self.is_rate else score, 11)

    def show(self, score: float) -> str:
        """A mean score in the user's units: a share of runs, or a normalised mean squared error."""
        return f"{score:.1%}" if self.is_rate else f"{10**score:.3g}"


OBJECTIVES = {
    objective.name: objective
    for objective in (
        Objective("test_error", "test error"),
        Objective("train_error", "training error"),
        Objective("success", "success"),
        Objective("anytime", "anytime error"),
    )
}
