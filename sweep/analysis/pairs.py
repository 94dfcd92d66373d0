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
WITH chosen AS (
    FROM confirmation WHERE $confirmed
    UNION ALL FROM counted WHERE phase IN ('search', 'race') AND NOT $confirmed
)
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
        problems = findings.manifest.problems_of("confirm" if confirmed else "search")
        sides = {
            name: findings.database.rows(
                _SHARED_RUNS, {"own": own, "other": other, "confirmed": confirmed}
            )
            for name, (own, other) in zip(pair, itertools.permutations(pair.values()), strict=True)
        }
        groups = sides["first"]
        shared = min((len(group["scores"]) for group in groups), default=0)
        if len(groups) == len(problems) and shared >= fewest:
            share = 1.0
            if confirmed:
                shared = _look_of(findings, pair) or max(look for look in looks if look <= shared)
                names = (each[0]["algorithm"] for each in sides.values())
                share = share_of(looks, shared) / max(map(findings.manifest.questions, names))
            judgement = _judge(findings, sides, shared, share)
            runs = shared * len(groups)
            return {**pair, **asdict(judgement), "confirmed": confirmed, "runs": runs}
    raise InputError("these two configurations have not both finished the same phase.")


def _look_of(findings: Findings, pair: dict[str, str]) -> int | None:
    """The look at which the answer has compared these two, if they are contenders."""
    for each in findings.conclusions.comparisons:
        sides = each.first.contender, each.second.contender
        if {side.config_id for side in sides if side} == set(pair.values()):
            return each.judgement.repetitions
    return None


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
