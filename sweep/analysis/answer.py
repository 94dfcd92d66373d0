"""The answer of a sweep, worked out from its rows. `summary.json` is this, as it stands."""

import itertools
import json
from collections import defaultdict
from typing import Any

import numpy as np

from sweep.analysis import stats
from sweep.analysis import sentences, verdicts
from sweep.analysis.conditions import Conditions, differing
from sweep.analysis.verdicts import Scores
from sweep.analysis.database import Database
from sweep.spec.objectives import OBJECTIVES
from sweep.store.manifest import Manifest

ROLES = "winner", "baseline"

_CONFIRMATION = """
SELECT algorithm, role, problem, config_id, list(score ORDER BY repetition) AS scores
FROM runs WHERE phase = 'confirm' AND attempt = ? GROUP BY ALL ORDER BY ALL
"""
_STAGES = """
SELECT algorithm, trial, coalesce(round, 0) AS stage, fsum(score) AS total, count(*) AS runs,
       count(failure) AS failed
FROM runs WHERE phase = 'search' OR (phase = 'race' AND attempt = ?)
GROUP BY ALL ORDER BY ALL
"""
_FAILURES = """
SELECT algorithm, failure, count(*) AS runs, min(run_id) AS run_id
FROM runs WHERE status = 'failed' GROUP BY ALL ORDER BY runs DESC, algorithm, failure
"""
_NO_VERDICT = {"verdict": "unconfirmed"} | dict.fromkeys(
    ("difference", "effect", "repetitions_needed", "by_problem", "effect_without_carrier")
)


def find_answer(database: Database, manifest: Manifest, runs: int) -> dict[str, Any]:
    sweep = manifest.sweep
    evidence = _Evidence(database, manifest)
    failures = database.rows(_FAILURES)
    entries = {name: evidence.entry(name) for name in sweep["algorithms"]}
    finished = manifest.finished_runs == runs
    answer: dict[str, Any] = {
        "objective": sweep["objective"],
        "budget": sweep["budget"],
        "problems": list(sweep["problems"]),
        "confirm": sweep["confirm"],
        "finished": finished,
        "attempts": manifest.attempt,
        "runs": runs,
        "planned_runs": runs if finished else evidence.planned_runs(runs),
        "failed_runs": sum(group["runs"] for group in failures),
        "failures": failures[:20],
        "algorithms": entries,
        "comparisons": evidence.comparisons(entries),
    }
    for name, entry in entries.items():
        entry["sentence"] = sentences.entry_sentence(answer, name)
    for pair in answer["comparisons"]:
        pair["sentence"] = sentences.comparison_sentence(answer, pair)
    return {"headline": sentences.headline(answer)} | answer


class _Evidence:
    """The rows that count in the present attempt, by entry."""

    def __init__(self, database: Database, manifest: Manifest) -> None:
        self._manifest, self._sweep = manifest, manifest.sweep
        self._objective = OBJECTIVES[self._sweep["objective"]]
        self._problems = sorted(self._sweep["problems"])
        self._trials = _by_entry(database.rows("FROM trials WHERE complete"))
        self._stages = _by_entry(database.rows(_STAGES, [manifest.attempt]))
        self._confirmation = _by_entry(database.rows(_CONFIRMATION, [manifest.attempt]))
        self._leaders = {name: self._leader(name) for name in manifest.entries}
        ids = [leader["config_id"] for leader in self._leaders.values() if leader]
        ids += [entry["baseline_id"] for entry in manifest.entries.values() if entry["baseline"]]
        self._conditions = Conditions(database, ids, manifest.attempt)

    def entry(self, name: str) -> dict[str, Any]:
        """All that the answer says of one entry."""
        result = self._search(name) | self._verdict(name)
        choice = verdicts.recommended(result["verdict"])
        for suffix in ("", "_id", "_varied"):
            result[f"recommended{suffix}"] = result[f"{choice}{suffix}"]
        for role in ROLES:
            settings, config_id = result[role], result[f"{role}_id"]
            result[f"{role}_task"] = settings and self._conditions.task(config_id, settings)
            result[f"{role}_spending"] = self._conditions.spending(config_id)
        spendings = {result[f"{role}_id"]: result[f"{role}_spending"] for role in ROLES}
        failed = sum(spending["failed"] for spending in spendings.values() if spending)
        return result | {"failed_confirmation_runs": failed}

    def comparisons(self, entries: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
        """Each pair of entries, by their contenders."""
        if any(entry["contender"] is None for entry in entries.values()):  # Holm needs them all.
            pairs = itertools.combinations(sorted(entries), 2)
            return [{"first": a, "second": b} | _NO_VERDICT for a, b in pairs]
        scores = {name: self._scores(name)[entry["contender"]] for name, entry in entries.items()}
        tasks = {name: entry[f"{entry['contender']}_task"] for name, entry in entries.items()}
        return [
            pair | {"unlike": differing([tasks[pair["first"]], tasks[pair["second"]]])}
            for pair in verdicts.judge_entries(scores, self._problems, self._objective)
        ]

    def planned_runs(self, runs: int) -> int | None:
        """The most rows that the folder will hold when this attempt ends. Format 1 does not say."""
        planned = [entry.get("runs") for entry in self._manifest.entries.values()]
        if None in planned:
            return None
        made = sum(stage["runs"] for stages in self._stages.values() for stage in stages)
        made += sum(len(g["scores"]) for groups in self._confirmation.values() for g in groups)
        return runs - made + sum(filter(None, planned))

    def _search(self, name: str) -> dict[str, Any]:
        described, defined = self._manifest.entries[name], self._sweep["algorithms"][name]
        leader = self._leaders[name]
        ties = self._ties(name, leader) if leader else []
        failing = {stage["trial"] for stage in self._stages[name] if stage["failed"]}
        return {
            "use": defined["use"],
            "winner": leader and {key: leader[key] for key in described["settings"]},
            "baseline": described["baseline"],
            "winner_id": leader and leader["config_id"],
            "baseline_id": described["baseline_id"],
            "winner_trial": leader and leader["trial"],
            "winner_varied": leader and json.loads(leader["varied"]),
            "baseline_varied": defined["baseline"],
            "fixed": defined["fixed"],
            "raced": self._is_raced(name),
            "tied_with": [json.loads(trial["varied"]) for trial in ties],
            "trials": len(self._trials[name]),
            "search_score": leader and leader["score"],
            "failed_tuning_runs": sum(stage["failed"] for stage in self._stages[name]),
            "trials_with_failures": [
                json.loads(trial["varied"])
                for trial in self._trials[name]
                if trial["trial"] in failing
            ],
        }

    def _verdict(self, name: str) -> dict[str, Any]:
        scores, leader = self._scores(name), self._leaders[name]
        if not (scores and leader):
            return _NO_VERDICT | dict.fromkeys(("confirmed_score", "baseline_score", "contender"))
        winner, baseline = scores["winner"], scores["baseline"]
        judgement = verdicts.judge(winner - baseline, self._problems, self._objective)
        if leader["config_id"] == self._manifest.entries[name]["baseline_id"]:
            judgement = _NO_VERDICT | {"verdict": "same", "by_problem": judgement["by_problem"]}
        return judgement | {
            "confirmed_score": self._mean(winner),
            "baseline_score": self._mean(baseline),
            "contender": verdicts.contender(winner, baseline, self._objective),
        }

    def _groups(self, name: str, role: str) -> list[dict[str, Any]]:
        return [group for group in self._confirmation[name] if group["role"] in (role, "both")]

    def _scores(self, name: str) -> dict[str, Scores]:
        """By role. Empty until all confirmation runs are in: a glance must give no verdict."""
        wanted = [self._sweep["confirm"]] * len(self._problems)
        scores = {}
        for role in ROLES:
            groups = sorted(self._groups(name, role), key=lambda group: group["problem"])
            if [len(group["scores"]) for group in groups] != wanted:
                return {}
            scores[role] = np.array([group["scores"] for group in groups])
        return scores

    def _is_raced(self, name: str) -> bool:
        """Whether a race has named the winner."""
        has_rounds = any(
            stage["stage"] and stage["trial"] is not None for stage in self._stages[name]
        )
        return has_rounds and bool(self._groups(name, "winner"))

    def _leader(self, name: str) -> dict[str, Any] | None:
        """The race's winner, or else the best trial."""
        trials = self._trials[name]
        if won := self._groups(name, "winner"):
            return next((t for t in trials if t["config_id"] == won[0]["config_id"]), None)
        return min(trials, key=lambda trial: self._objective.rank(trial["score"]), default=None)

    def _ties(self, name: str, leader: dict[str, Any]) -> list[dict[str, Any]]:
        """The trials that were level with the leader for as long as they ran."""
        raced = self._is_raced(name)
        records = defaultdict(list)
        for stage in self._stages[name]:
            if raced or stage["stage"] == 0:
                records[stage["trial"]].append(stage)

        def standing(trial: dict[str, Any], stages: int) -> float:
            own = records[trial["trial"]][:stages]
            return self._objective.rank(sum(s["total"] for s in own) / sum(s["runs"] for s in own))

        others = [(t, len(records[t["trial"]])) for t in self._trials[name] if t is not leader]
        return [trial for trial, n in others if standing(trial, n) == standing(leader, n)]

    def _mean(self, scores: Scores) -> dict[str, Any]:
        return verdicts.as_interval(*stats.mean_interval(list(scores), self._objective.is_rate))


def _by_entry(rows: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["algorithm"]].append(row)
    return groups
