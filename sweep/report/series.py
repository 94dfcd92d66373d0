"""The configurations that a report follows in detail, and their runs."""

import json
from dataclasses import dataclass
from typing import Any

from sweep.analysis.explanation.sentences import failure_sentences
from sweep.analysis.findings import Findings
from sweep.text.phrases import count, settings_text

_FEW_TRIALS = 4  # An unconfirmed entry with no more than these is shown whole.
_RACED = """
SELECT count(DISTINCT problem) AS problems, count(*) AS runs, count(failure) AS failed
FROM counted WHERE phase = 'race' AND config_id = ?
"""


@dataclass(frozen=True)
class Series:
    """One configuration's runs in one phase."""

    entry: str
    config_id: str
    phase: str
    role: str
    varied: dict[str, Any]
    runs: int
    failed: int  # Runs.

    @property
    def parameters(self) -> dict[str, Any]:
        """For a query that reads `RUNS_OF`."""
        return {"config_id": self.config_id, "phase": self.phase}

    @property
    def name(self) -> str:
        return f"{self.entry} {self.role}".strip()

    @property
    def short_label(self) -> str:
        return f"{self.name}, {count(self.failed, 'failed run')}" if self.failed else self.name

    @property
    def label(self) -> str:
        settings = f" ({settings_text(self.varied)})" if self.varied else ""
        return self.short_label + settings


def featured(findings: Findings) -> list[Series]:
    """Winners and baselines in confirmation; without that, the leading trials in the search."""
    series = []
    for name, entry in findings.conclusions.entries.items():
        if entry.is_confirmed:
            for side in entry.sides:
                role = side.role if side.varied or len(entry.sides) > 1 else ""
                runs = side.spending.runs, side.spending.failed
                series.append(Series(name, side.config_id, "confirm", role, side.varied, *runs))
            continue
        if entry.search.effort:  # A trial is one run, but the winner has had every problem.
            for side in entry.sides[:1]:
                [raced] = findings.database.rows(_RACED, [side.config_id])
                if raced["problems"] == len(findings.conclusions.tuning_problems):
                    runs = raced["runs"], raced["failed"]
                    series.append(Series(name, side.config_id, "race", "", side.varied, *runs))
            continue
        trials = findings.database.rows("FROM trials WHERE algorithm = ? AND complete", [name])
        leading = [side.config_id for side in entry.sides]
        for trial in trials:
            if trial["config_id"] in leading or len(trials) <= _FEW_TRIALS:
                label = f"trial {trial['trial']}" if len(trials) > 1 else ""
                varied = json.loads(trial["varied"])
                runs = trial["runs"], trial["failed"]
                series.append(Series(name, trial["config_id"], "search", label, varied, *runs))
    return series


def unconfirmed(is_confirmed: bool) -> str:
    """For the end of a caption, unless all that it shows is from fresh seeds."""
    return "" if is_confirmed else " Unconfirmed: from the search's runs."


def exploratory(findings: Findings, name: str) -> str:
    """The end of a caption, for whatever comes from an entry's surface."""
    failures = failure_sentences(findings.explorations[name])
    return " ".join([*failures, "Exploratory, not confirmed."])
