"""A whole sweep, and how many runs and how much memory it takes."""

import json
from dataclasses import dataclass
from pathlib import Path

from sweep.data.dataset import Dataset
from sweep.data.problem import Problem
from sweep.spec import effort, roles
from sweep.spec.definition import SweepDefinition
from sweep.spec.document import SweepKeys
from sweep.spec.entry import Entry
from sweep.spec.objectives import OBJECTIVES, Objective
from sweep.spec.setting_columns import SettingColumns, setting_columns


@dataclass(frozen=True)
class Sweep:
    """What a sweep file asks for, validated, with its data read."""

    keys: SweepKeys
    problems: dict[str, Problem]
    problem_roles: dict[str, roles.Purpose]
    entries: dict[str, Entry]
    content: bytes  # The sweep file.
    files: dict[str, bytes]  # The files that it names.
    patterns: dict[str, list[str]]  # The files that each of its patterns has matched.
    default_out: Path

    def problems_of(self, phase: str) -> list[str]:
        return roles.problems_of(phase, self.problems, self.problem_roles)

    @property
    def objective(self) -> Objective:
        return OBJECTIVES[self.keys.objective]

    @property
    def datasets(self) -> dict[str, Dataset]:
        return {name: data for name, data in self.problems.items() if isinstance(data, Dataset)}

    @property
    def has_success_on_data(self) -> bool:
        """Whether hits count on data files. The default tolerance knows nothing of their units."""
        asked = "tolerance" in self.keys.model_fields_set or self.objective.name == "success"
        return asked and bool(self.datasets)

    def rounds(self, entry: Entry, trials: int) -> list[tuple[int, range]]:
        """The race: for each round, how many configurations run, and on which repetitions."""
        finalists = min(self.keys.finalists, trials) if self.keys.confirm else 0
        return effort.race_rounds(finalists, entry.repetitions)

    @property
    def validates_baselines(self) -> bool:
        """Whether a baseline that is no trial runs beside the race, for its validation rows."""
        return bool(self.keys.confirm and self.datasets.keys() & self.problems_of("race"))

    def runs(self, entry: Entry) -> dict[str, int]:
        """The most runs that each phase of an entry makes."""
        race = sum(runners * len(each) for runners, each in self.rounds(entry, entry.trials))
        in_grid = entry.grid is not None and entry.baseline_as_trial is not None
        if self.validates_baselines and not in_grid:
            race += entry.repetitions
        sides = 1 if in_grid and entry.trials == 1 else 2
        per_problem = {
            "search": entry.trials * entry.repetitions,
            "race": race,
            "confirm": sides * self.keys.confirm,
            "ablation": self._ablated(entry) * self.keys.confirm,
        }
        return {phase: n * len(self.problems_of(phase)) for phase, n in per_problem.items()}

    def _ablated(self, entry: Entry) -> int:
        """The most configurations that an ablation runs. Of one setting, confirmation tells all."""
        if not (self.keys.ablation and entry.baseline and entry.space.dimensions):
            return 0
        if len(entry.baseline.varied.keys() | entry.space.dimensions.keys()) == 1:
            return 0
        return 1 + len(entry.space.dimensions)

    def memory(self) -> tuple[int, str]:
        """The bytes that the most demanding run takes, and which run that is."""
        sizes = {name: (p.most_training_rows, len(p.inputs)) for name, p in self.problems.items()}
        problem = max(sizes, key=sizes.__getitem__)
        need, name = max(
            (entry.method.memory(configuration.given, *sizes[problem]), entry.name)
            for entry in self.entries.values()
            for configuration in [*entry.extremes, *filter(None, [entry.baseline])]
        )
        held = sum(data.x.nbytes + data.y.nbytes for data in self.datasets.values())
        return need + 3 * held, f"{name} on {problem} ({sizes[problem][0]:,} rows)"

    def setting_columns(self) -> SettingColumns:
        return setting_columns(self.entries)

    def definition(self) -> SweepDefinition:
        """The sweep as the manifest keeps it, and so as JSON gives it back."""
        by_entry = {"algorithms", "sampler", "trials", "repetitions"}
        definition = self.keys.model_dump(exclude={"problems", "confirm_problems", *by_entry}) | {
            "success_on_data": self.has_success_on_data,
            "problems": {name: problem.definition() for name, problem in self.problems.items()},
            "problem_roles": self.problem_roles,
            "algorithms": {name: entry.definition() for name, entry in self.entries.items()},
        }
        as_read: SweepDefinition = json.loads(json.dumps(definition))
        return as_read
