"""Finding out whether an outside method repeats under a seed, by making one short run twice."""

from sweep.methods.adapting import Budget
from sweep.spec import Entry, Sweep, ids
from sweep.workers.jobs import Job, Outcome

_EVALUATIONS = 2500  # A few generations.
_SECONDS = 5.0


class RepeatCheck:
    """Its two runs are no rows of the sweep."""

    def __init__(self, sweep: Sweep, entry: Entry) -> None:
        timeout = sweep.time_limits(entry).timeout or _SECONDS
        evaluations = min(sweep.keys.budget or _EVALUATIONS, _EVALUATIONS)
        self._seconds = min(_SECONDS, timeout / 2)
        budget = Budget(evaluations, self._seconds)
        given = (entry.baseline or entry.extremes[0]).given
        problem = min(sweep.problems_of("search"))
        seed = ids.derive_seed(sweep.keys.seed, "repeat")
        self.jobs = [
            Job(entry.name, given, problem, False, seed, f"repeat {turn} {entry.name}", budget)
            for turn in range(2)
        ]
        self._outcomes: list[Outcome] = []

    def note(self, outcome: Outcome) -> None:
        self._outcomes.append(outcome)

    @property
    def is_over(self) -> bool:
        return len(self._outcomes) == len(self.jobs)

    @property
    def repeats(self) -> bool | None:
        """None where a run failed, or where the clock may be what made them differ."""
        if any(outcome["status"] != "ok" for outcome in self._outcomes):
            return None
        figures = {(o["expression"], o["train_nmse"], o["test_nmse"]) for o in self._outcomes}
        if len(figures) == 1:
            return True
        longest = max(outcome["cpu_seconds"] for outcome in self._outcomes)
        by_count = all(outcome["stop_reason"] == "budget" for outcome in self._outcomes)
        return False if by_count or longest < self._seconds / 2 else None
