"""SQL that reads a run's trace by evaluations, or by CPU time."""

from typing import NamedTuple

from sweep.spec.objectives import FLOOR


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
        return f"log10(least(greatest(coalesce(trace[{steps}].train_nmse, 1), {FLOOR}), 1))"


EVALUATIONS = Clock("evaluations", "list_transform(trace, lambda step: step.evaluations::DOUBLE)")
SECONDS = Clock("CPU seconds", "trace_seconds")
