"""Any two configurations, compared on the repetitions that both have had."""

import itertools
import json
from dataclasses import asdict, replace
from typing import Any

from sweep.analysis.answer import Judgement
from sweep.analysis.findings import Findings
from sweep.analysis.scores import ScoreReader, scores_sql
from sweep.analysis.verdicts import judge
from sweep.errors import InputError
from sweep.methods.method import Settings
from sweep.spec.columns import Row
from sweep.spec.looks import share_of
from sweep.text.phrases import settings_text

Wanted = str | Settings

_SHARED_RUNS = f"""
WITH chosen AS (FROM counted WHERE list_contains($phases, phase))
SELECT problem, first(algorithm) AS algorithm, {scores_sql()}
FROM (FROM chosen WHERE config_id = $own) SEMI JOIN (FROM chosen WHERE config_id = $other)
     USING (problem, phase, repetition)
GROUP BY problem ORDER BY problem
"""


def compare_pair(findings: Findings, first: Wanted, second: Wanted) -> dict[str, Any]:
    """On confirmation's runs if both have them all, and else on those of search and race."""
    sweep = findings.manifest.sweep
    contenders = {name: side.config_id for name, side in findings.conclusions.contenders.items()}
    if isinstance(first, str) and isinstance(second, str) and {first, second} <= contenders.keys():
        pair = {"first": contenders[first], "second": contenders[second]}
    else:
        pair = {"first": _config_id(findings, first), "second": _config_id(findings, second)}
    looks = sweep["looks"]["confirm"]
    repetitions = min(entry["repetitions"] for entry in sweep["algorithms"].values())
    for confirmed, fewest in ((True, looks[0]), (False, repetitions)):
        phases = ["confirm"] if confirmed else ["search", "race"]
        sides = {
            name: findings.database.rows(
                _SHARED_RUNS, {"own": own, "other": other, "phases": phases}
            )
            for name, (own, other) in zip(pair, itertools.permutations(pair.values()), strict=True)
        }
        groups = sides["first"]
        shared = min((len(group["scores"]) for group in groups), default=0)
        if len(groups) == len(findings.manifest.problems_of(phases[0])) and shared >= fewest:
            if confirmed:
                shared = max(look for look in looks if look <= shared)
            judgement = _judge(findings, sides, shared, share_of(looks, shared) if confirmed else 1)
            runs = shared * len(groups)
            return {**pair, **asdict(judgement), "confirmed": confirmed, "runs": runs}
    raise InputError("these two configurations have not both finished the same phase.")


def _judge(
    findings: Findings, sides: dict[str, list[Row]], repetitions: int, share: float
) -> Judgement:
    """On each problem's first so many runs."""
    first, second = (
        ScoreReader(findings.manifest, each[0]["algorithm"]).read(each, f"the {name}", repetitions)
        for name, each in sides.items()
    )
    return judge(replace(first - second, share=share), findings.objective)


def _config_id(findings: Findings, wanted: Wanted) -> str:
    entries = findings.conclusions.entries
    trials = findings.database.trials()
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
