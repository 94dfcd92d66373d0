"""The answer of a sweep, worked out from its rows. `summary.json` is this, as it stands."""

import itertools
import json
import math
from collections import defaultdict
from typing import Any

import numpy as np

from sweep import stats, wording
from sweep.database import Database
from sweep.objectives import OBJECTIVES
from sweep.store.manifest import Manifest

Scores = dict[str, Any]  # For each problem, the scores of its repetitions, in order.

_CONFIRMATION = """
SELECT algorithm, role, problem, config_id, first(varied) AS varied, first(trial) AS trial,
       list(score ORDER BY repetition) AS scores, count(failure) AS failed
FROM runs WHERE phase = 'confirm' AND attempt = ? GROUP BY ALL ORDER BY ALL
"""
_STAGES = """
SELECT algorithm, trial, coalesce(round, 0) AS stage, fsum(score) AS total, count(*) AS runs
FROM runs WHERE phase = 'search' OR (phase = 'race' AND attempt = ?)
GROUP BY ALL ORDER BY ALL
"""
_FAILURES = """
SELECT algorithm, failure, count(*) AS runs, min(run_id) AS run_id
FROM runs WHERE status = 'failed' GROUP BY ALL ORDER BY runs DESC, algorithm, failure
"""


def find_answer(database: Database, manifest: Manifest, runs: int) -> dict[str, Any]:
    sweep = manifest.sweep
    evidence = _Evidence(database, manifest)
    failures = database.rows(_FAILURES)
    answer = {
        "objective": sweep["objective"],
        "budget": sweep["budget"],
        "problems": list(sweep["problems"]),
        "confirm": sweep["confirm"],
        "finished": manifest.finished_runs == runs,
        "attempts": manifest.attempt,
        "runs": runs,
        "failed_runs": sum(group["runs"] for group in failures),
        "failures": failures[:20],
        "algorithms": {name: evidence.entry(name) for name in sweep["algorithms"]},
        "comparisons": evidence.comparisons(),
    }
    return {"headline": wording.headline(answer)} | answer


def compare(first: Scores, second: Scores, objective: str) -> stats.Estimate:
    """First minus second, over runs that share their seeds."""
    differences = [np.subtract(first[problem], second[problem]) for problem in sorted(first)]
    return stats.paired_difference(differences, OBJECTIVES[objective].is_rate)


def judged(
    estimate: stats.Estimate, p: float, objective: str, repetitions: int, comparisons: int = 1
) -> dict[str, Any]:
    goal = OBJECTIVES[objective]
    verdict = stats.verdict(estimate.value, p, goal.is_rate)
    needed = stats.repetitions_to_settle(estimate, repetitions, comparisons)
    return {
        "verdict": verdict,
        "difference": _interval(*estimate[:3]) | {"p": p},
        "effect": wording.effect(goal, *estimate[:3]),
        "repetitions_needed": needed if verdict == "cannot tell" else None,
    }


def _interval(value: float, low: float, high: float) -> dict[str, Any]:
    bounded = math.isfinite(low)
    return {"value": value, "low": low if bounded else None, "high": high if bounded else None}


class _Evidence:
    def __init__(self, database: Database, manifest: Manifest) -> None:
        self._manifest, self._sweep = manifest, manifest.sweep
        self._objective = OBJECTIVES[self._sweep["objective"]]
        self._trials = _by_entry(database.rows("FROM trials WHERE complete"))
        self._stages = _by_entry(database.rows(_STAGES, [manifest.attempt]))
        self._confirmation = _by_entry(database.rows(_CONFIRMATION, [manifest.attempt]))

    def _groups(self, name: str, role: str) -> list[dict[str, Any]]:
        return [group for group in self._confirmation[name] if group["role"] in (role, "both")]

    def _scores(self, name: str, role: str) -> Scores | None:
        """None until all of the entry's confirmation runs are in: a glance must give no verdict."""
        for side in ("winner", "baseline"):
            made = sum(len(group["scores"]) for group in self._groups(name, side))
            if made < max(self._sweep["confirm"], 1) * len(self._sweep["problems"]):
                return None
        return {group["problem"]: group["scores"] for group in self._groups(name, role)}

    def _leader(self, name: str) -> dict[str, Any] | None:
        """The race's winner, or else the best trial."""
        trials = self._trials[name]
        if won := self._groups(name, "winner"):
            return next((t for t in trials if t["config_id"] == won[0]["config_id"]), None)
        return min(trials, key=lambda trial: self._objective.rank(trial["score"]), default=None)

    def _ties(self, name: str, leader: dict[str, Any]) -> list[dict[str, Any]]:
        """The trials that were level with the leader for as long as they ran."""
        raced = bool(self._groups(name, "winner"))
        records = defaultdict(list)
        for stage in self._stages[name]:
            if raced or stage["stage"] == 0:
                records[stage["trial"]].append(stage)

        def standing(trial: dict[str, Any], stages: int) -> float:
            own = records[trial["trial"]][:stages]
            return self._objective.rank(sum(s["total"] for s in own) / sum(s["runs"] for s in own))

        others = [(t, len(records[t["trial"]])) for t in self._trials[name] if t is not leader]
        return [trial for trial, n in others if standing(trial, n) == standing(leader, n)]

    def entry(self, name: str) -> dict[str, Any]:
        described, defined = self._manifest.entries[name], self._sweep["algorithms"][name]
        leader = self._leader(name)
        ties = self._ties(name, leader) if leader else []
        result: dict[str, Any] = {
            "use": defined["use"],
            "verdict": "unconfirmed",
            "winner": leader and {key: leader[key] for key in described["settings"]},
            "baseline": described["baseline"],
            "winner_id": leader and leader["config_id"],
            "baseline_id": described["baseline_id"],
            "winner_trial": leader and leader["trial"],
            "winner_varied": leader and json.loads(leader["varied"]),
            "baseline_varied": defined["baseline"],
            "fixed": defined["fixed"],
            "tied_with": [json.loads(trial["varied"]) for trial in ties],
            "trials": len(self._trials[name]),
            "search_score": leader and leader["score"],
            "failed_confirmation_runs": sum(g["failed"] for g in self._confirmation[name]),
            **dict.fromkeys(("confirmed_score", "baseline_score", "difference", "effect")),
            "repetitions_needed": None,
        }
        winner, baseline = self._scores(name, "winner"), self._scores(name, "baseline")
        if leader and winner and baseline:
            result["confirmed_score"] = self._mean(winner)
            result["baseline_score"] = self._mean(baseline)
            result["verdict"] = "same"
            if result["winner_id"] != result["baseline_id"]:
                estimate = compare(winner, baseline, self._objective.name)
                result |= judged(estimate, estimate.p, self._objective.name, self._sweep["confirm"])
        return result

    def _mean(self, scores: Scores) -> dict[str, Any]:
        return _interval(*stats.mean_interval(list(scores.values()), self._objective.is_rate))

    def comparisons(self) -> list[dict[str, Any]]:
        """Each pair of winners, the one with the better confirmed score first."""
        names, objective = sorted(self._sweep["algorithms"]), self._objective
        winners = {name: scores for name in names if (scores := self._scores(name, "winner"))}
        if len(winners) < len(names):  # Holm's correction needs them all.
            pairs = itertools.combinations(names, 2)
            return [{"first": a, "second": b, "verdict": "unconfirmed"} for a, b in pairs]
        names.sort(key=lambda name: objective.rank(self._mean(winners[name])["value"]))
        ordered = list(itertools.combinations(names, 2))
        estimates = [compare(winners[a], winners[b], objective.name) for a, b in ordered]
        adjusted = stats.holm([estimate.p for estimate in estimates])
        return [
            {"first": a, "second": b}
            | judged(estimate, p, objective.name, self._sweep["confirm"], len(ordered))
            | {"unlike": self._unlike(a, b)}
            for (a, b), estimate, p in zip(ordered, estimates, adjusted, strict=True)
        ]

    def _unlike(self, a: str, b: str) -> list[str]:
        """Shared settings in which two winners differ, so that more than the search differs."""
        first, second = (self._leader(name) or {} for name in (a, b))
        return [key for key in wording.TASK_SETTINGS if first.get(key) != second.get(key)]


def _by_entry(rows: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["algorithm"]].append(row)
    return groups
