"""Any two configurations, compared on the seeds that both have run on."""

import json
from typing import Any

import numpy as np

from sweep.analysis.verdicts import judge
from sweep.analysis.database import Database
from sweep.errors import InputError
from sweep.spec.objectives import OBJECTIVES
from sweep.store.manifest import Manifest
from sweep.text.phrases import settings_text

Wanted = str | dict[str, Any]

_DIFFERENCES = """
SELECT problem, list(a.score - b.score ORDER BY a.round NULLS FIRST, a.repetition) AS differences
FROM runs a JOIN runs b USING (problem, seed)
WHERE a.config_id = $first AND b.config_id = $second AND (a.phase = 'confirm') = $confirmed
  AND (a.phase = 'search' OR a.attempt = $attempt)
GROUP BY ALL ORDER BY problem
"""


def compare_pair(
    database: Database, manifest: Manifest, answer: dict[str, Any], first: Wanted, second: Wanted
) -> dict[str, Any]:
    """On confirmation's runs if both have them all, and else on those of search and race."""
    sweep, entries = manifest.sweep, answer["algorithms"]
    if all(isinstance(side, str) and side in entries for side in (first, second)):
        first, second = (_contender_id(entries, str(name)) for name in (first, second))
    pair = {
        "first": _config_id(database, entries, first),
        "second": _config_id(database, entries, second),
    }
    for confirmed, fewest in ((True, sweep["confirm"]), (False, sweep["repetitions"])):
        where = pair | {"confirmed": confirmed, "attempt": manifest.attempt}
        groups = database.rows(_DIFFERENCES, where)
        shared = min((len(group["differences"]) for group in groups), default=0)
        if len(groups) == len(sweep["problems"]) and shared >= fewest:
            differences = np.array([group["differences"][:shared] for group in groups])
            problems = [group["problem"] for group in groups]
            judgement = judge(differences, problems, OBJECTIVES[sweep["objective"]])
            return pair | judgement | {"confirmed": confirmed, "runs": differences.size}
    raise InputError("these two configurations have not finished a phase on the same seeds.")


def _contender_id(entries: dict[str, Any], name: str) -> str:
    entry = entries[name]
    return str(entry[f"{entry['contender']}_id"]) if entry["contender"] else name


def _config_id(database: Database, entries: dict[str, Any], wanted: Wanted) -> str:
    trials = database.rows("FROM trials")
    if isinstance(wanted, str):
        known = {name: entry["winner_id"] for name, entry in entries.items()}
        ids = [t["config_id"] for t in trials] + [e["baseline_id"] for e in entries.values()]
        if found := (wanted if wanted in ids else known.get(wanted)):
            return str(found)
        raise InputError(f"{wanted!r} is no config_id and no entry with a finished trial.")
    values = json.loads(json.dumps(wanted))
    baselines = [
        {"algorithm": name, "config_id": entry["baseline_id"], **entry["baseline"]}
        for name, entry in entries.items()
        if entry["baseline"]
    ]
    matches = {
        candidate["config_id"]
        for candidate in trials + baselines
        if all(candidate.get(key) == value for key, value in values.items())
    }
    if len(matches) != 1:
        raise InputError(f"{settings_text(values)} fits {len(matches)} configurations, not one.")
    return str(matches.pop())
