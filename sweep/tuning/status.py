"""How far each entry has come, for the progress display."""

from dataclasses import dataclass

from sweep.spec.objectives import Objective
from sweep.text.phrases import settings_text
from sweep.tuning.study.sampler import Leader


@dataclass
class EntryStatus:
    name: str
    planned: int  # The most runs that this attempt takes.
    done: int = 0  # Those that the folder held count too.
    phase: str = "search"
    made: int = 0  # Runs of this driver.
    seconds: float = 0.0  # Their CPU time.

    def note_runs(self, runs: int, seconds: float) -> None:
        self.done += runs
        self.made += runs
        self.seconds += seconds

    def note_end(self, for_comparisons: int) -> None:
        """Of its own phases. Comparing it with other entries may take so many more runs."""
        self.planned = self.done + for_comparisons
        self.phase = "done"

    @property
    def left(self) -> int:
        return max(self.planned - self.done, 0)

    def line(self, leader: Leader, objective: Objective) -> str:
        """What there is to say of an entry that is being tuned."""
        return (
            f"{self.name} ({self.phase}): best trial so far has {objective.label} "
            f"{objective.show(leader.score)} with {settings_text(leader.configuration.varied)}"
        )
