"""Any two configurations, compared on the repetitions that both have had."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from sweep.analysis.findings import Findings
from sweep.analysis.verdicts import judge
from sweep.errors import InputError
from sweep.methods.method import Settings
from sweep.text.phrases import settings_text

Wanted = str | Settings

_DIFFERENCES = """
SELECT problem, list(a.score - b.score ORDER BY a.round NULLS FIRST, a.repetition) AS differences
FROM counted a JOIN counted b USING (problem, phase, repetition)
WHERE a.config_id = $first AND b.config_id = $second AND list_contains($phases, phase)
GROUP BY ALL ORDER BY problem
"""


def compare_pair(findings: Findings, first: Wanted, second: Wanted) -> dict[str, Any]:
    """On confirmation's runs if both have them all, and else on those of search and race."""
    sweep = findings.manifest.sweep
    contenders = {
        name: entry.contender.config_id
        for name, entry in findings.conclusions.entries.items()
        if entry.contender
    }
    if isinstance(first, str) and isinstance(second, str) and {first, second} <= contenders.keys():
        pair = {"first": contenders[first], "second": contenders[second]}
    else:
        pair = {"first": _config_id(findings, first), "second": _config_id(findings, second)}
    repetitions = min(entry["repetitions"] for entry in sweep["algorithms"].values())
    for confirmed, fewest in ((True, sweep["confirm"]), (False, repetitions)):
        phases = ["confirm"] if confirmed else ["search", "race"]
        groups = findings.database.rows(_DIFFERENCES, {**pair, "phases": phases})
        shared = min((len(group["differences"]) for group in groups), default=0)
        if len(groups) == len(findings.manifest.problems_of(phases[0])) and shared >= fewest:
            differences = np.array([group["differences"][:shared] for group in groups])
            problems = [group["problem"] for group in groups]
            judgement = judge(differences, problems, findings.objective)
            return {**pair, **asdict(judgement), "confirmed": confirmed, "runs": differences.size}
    raise InputError("these two configurations have not both finished the same phase.")


def _config_id(findings: Findings, wanted: Wanted) -> str:
    entries = findings.conclusions.entries
    trials = findings.database.with_settings.rows("FROM trials")
    candidates = [trial | findings.manifest.settings_in(trial) for trial in trials]
    candidates += [
        {"algorithm": name, "config_id": entry.baseline.config_id, **entry.baseline.settings}
        for name, entry in entries.items()
        if entry.baseline
    ]
    if isinstance(wanted, str):
        if any(candidate["config_id"] == wanted for candidate in candidates):
            return wanted
        if wanted in entries and (winner := entries[wanted].winner):
            return winner.config_id
        raise InputError(f"{wanted!r} is no config_id and no entry with a finished trial.")
    values = json.loads(json.dumps(wanted))
    matches = {
        candidate["config_id"]
        for candidate in candidates
        if all(candidate.get(key) == value for key, value in values.items())
    }
    if len(matches) != 1:
        raise InputError(f"{settings_text(values)} fits {len(matches)} configurations, not one.")
    return str(matches.pop())
