"""The configurations that a report follows in detail, and their runs."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sweep.analysis import stats
from sweep.text.phrases import count, settings_text

if TYPE_CHECKING:
    from sweep.results import Results

_FEW_TRIALS = 4  # An unconfirmed entry with no more than these is shown whole.


@dataclass(frozen=True)
class Series:
    entry: str
    config_id: str
    phase: str
    role: str
    varied: dict[str, Any]
    failed: int  # Runs.

    @property
    def name(self) -> str:
        return f"{self.entry} {self.role}".strip()

    @property
    def label(self) -> str:
        name = f"{self.name}, {count(self.failed, 'failed run')}" if self.failed else self.name
        return f"{name} ({settings_text(self.varied)})" if self.varied else name


def featured(results: Results) -> list[Series]:
    """Winners and baselines in confirmation; without that, the leading trials in the search."""
    series = []
    for name, entry in results.answer["algorithms"].items():
        if entry["verdict"] != "unconfirmed":
            roles = ["winner"] if entry["verdict"] == "same" else ["winner", "baseline"]
            for role in roles:
                varied = entry[f"{role}_varied"]
                shown = role if varied or len(roles) > 1 else ""
                failed = entry[f"{role}_spending"]["failed"]
                series.append(Series(name, entry[f"{role}_id"], "confirm", shown, varied, failed))
            continue
        trials = results.database.rows("FROM trials WHERE algorithm = ? AND complete", [name])
        for trial in trials:
            leading = trial["config_id"] in (entry["winner_id"], entry["baseline_id"])
            if leading or len(trials) <= _FEW_TRIALS:
                role = f"trial {trial['trial']}" if len(trials) > 1 else ""
                varied, failed = json.loads(trial["varied"]), trial["failed"]
                series.append(Series(name, trial["config_id"], "search", role, varied, failed))
    return series


RUNS_OF = """config_id = $config_id AND phase = $phase
    AND (phase = 'search' OR attempt = $attempt)"""


def selecting(results: Results, series: Series) -> dict[str, Any]:
    """The parameters of `RUNS_OF`."""
    attempt = results.manifest.attempt
    return {"config_id": series.config_id, "phase": series.phase, "attempt": attempt}


def warning(results: Results, confirmed: bool) -> str:
    if not results.answer["finished"]:
        return "Unfinished sweep."
    return "" if confirmed else "Unconfirmed: from the search's runs."


def interval(row: dict[str, Any], rates: bool) -> tuple[float, float, float]:
    """From a row with the lists `means`, `variances` and `counts`, one item per problem."""
    if not rates:
        return stats.from_moments(row["means"], row["variances"], row["counts"])[:3]
    runs = sum(row["counts"])
    hits = sum(mean * count for mean, count in zip(row["means"], row["counts"], strict=True))
    return hits / runs, *stats.wilson(hits, runs)
