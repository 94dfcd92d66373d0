"""How far each entry has come, for the progress display."""

from dataclasses import dataclass

from sweep.spec.objectives import Objective
from sweep.text.phrases import settings_text
from sweep.tuning.blocks import Block, mean_score, standing


@dataclass
class EntryStatus:
    name: str
    planned: int  # The most runs that this attempt takes.
    done: int = 0  # Those that the folder held count too.
    phase: str = "search"
    best: Block | None = None  # The best trial so far.
    made: int = 0  # Runs of this driver.
    seconds: float = 0.0  # Their CPU time.

    def note_runs(self, runs: int, seconds: float) -> None:
        self.done += runs
        self.made += runs
        self.seconds += seconds

    def note_trial(self, trial: Block, objective: Objective) -> None:
        rivals = [self.best or trial, trial]
        self.best = min(rivals, key=lambda each: standing([each], objective))

    def note_end(self) -> None:
        self.planned = self.done
        self.phase = "done"

    @property
    def left(self) -> int:
        return max(self.planned - self.done, 0)

    def line(self, objective: Objective) -> str | None:
        """What there is to say of an entry that is being tuned."""
        if not (self.best and self.best.configuration.varied):
            return None
        score = objective.show(mean_score([self.best]))
        return (
            f"{self.name} ({self.phase}): best trial so far has {objective.label} {score} "
            f"with {settings_text(self.best.configuration.varied)}"
        )
