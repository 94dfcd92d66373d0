"""SQL that reads a run's trace by evaluations, or by CPU time."""

from typing import NamedTuple

from sweep.spec.objectives import FLOOR


def log_error_of(nmse: str) -> str:
    """SQL for a normalised error as a score. A missing one counts as 1."""
    return f"log10(least(greatest(coalesce({nmse}, 1), {FLOOR}), 1))"


class Clock(NamedTuple):
    """What a run's progress is measured against."""

    name: str
    readings: str  # SQL for the list of its values, one for each step of the trace.

    def first_hit(self, tolerance: float) -> str:
        """SQL for the reading at which a run first came within the tolerance of every point."""
        hits = f"list_transform(trace, lambda step: step.max_error <= {tolerance!r}::DOUBLE)"
        return f"{self.readings}[list_position({hits}, true)]"

    def log_error_at(self, mark: float) -> str:
        """SQL for a run's training error at a reading, as a score."""
        steps = f"len(list_filter({self.readings}, lambda reading: reading <= {mark!r}))"
        return log_error_of(f"trace[{steps}].train_nmse")


EVALUATIONS = Clock("evaluations", "list_transform(trace, lambda step: step.evaluations::DOUBLE)")
SECONDS = Clock("CPU seconds", "trace_seconds")
