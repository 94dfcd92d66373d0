"""Works out the answer from the rows that count."""

import json
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from sweep.analysis import verdicts
from sweep.analysis.answer import (
    Answer,
    EntryAnswer,
    Failure,
    Judgement,
    Ranking,
    Role,
    Search,
    Side,
    scores_of,
)
from sweep.analysis.comparisons import find_pairs
from sweep.analysis.conditions import Conditions
from sweep.analysis.database import Database
from sweep.analysis.explanation.ablation import find_ablation
from sweep.analysis.front import find_front
from sweep.analysis.ranks import rank_entries
from sweep.analysis.scores import ScoreReader, Scores, scores_sql, side_by_side, without_a_result
from sweep.analysis.standings import find_standings
from sweep.methods.method import Settings
from sweep.spec.columns import Row, grouped
from sweep.store.launches import as_written
from sweep.store.manifest import Manifest
from sweep.store.records import Favourite

_ROLES: tuple[Role, ...] = "winner", "baseline"
_MOST_FAILURES = 20

_CONFIRMATION = f"""
SELECT algorithm, role, problem, config_id, {scores_sql()}
FROM counted WHERE phase = 'confirm' GROUP BY ALL ORDER BY algorithm, role, problem
"""
_STAGES = """
SELECT algorithm, trial, coalesce(round, 0) AS stage, fsum(score) AS total, count(*) AS runs,
       count(failure) AS failed
FROM counted WHERE phase IN ('search', 'race') GROUP BY ALL ORDER BY ALL
"""
_FAILURES = """
SELECT algorithm, failure, count(*) AS runs, min(run_id) AS run_id
FROM runs WHERE status = 'failed' GROUP BY ALL ORDER BY runs DESC, algorithm, failure
"""


def find_answer(
    database: Database, manifest: Manifest, runs: int, best_by_surface: Callable[[str], Favourite]
) -> Answer:
    """`best_by_surface` gives the trial that an entry's surface expects most of."""
    sweep = manifest.sweep
    evidence = _Evidence(database, manifest, best_by_surface)
    failures = [Failure(**row) for row in database.rows(_FAILURES)]
    finished = manifest.finished_runs == runs
    entries = {name: evidence.entry(name, finished) for name in sweep["algorithms"]}
    contenders = {name: entry.contender for name, entry in entries.items() if entry.contender}
    all_confirmed = len(contenders) == len(entries)
    return Answer(
        objectives=manifest.objectives,
        budget=manifest.budget,
        budgets=len(sweep["budget"]),
        problems=manifest.problems_of("confirm"),
        tuning_problems=manifest.problems_of("search"),
        noise=manifest.noise,
        tables=list(manifest.data),
        with_repeated_inputs=_with_repeated_inputs(manifest),
        confirm=sweep["confirm"],
        finished=finished,
        runs=runs,
        planned_runs=runs if finished else evidence.planned_runs(runs),
        failed_runs=sum(failure.runs for failure in failures),
        failures=failures[:_MOST_FAILURES],
        entries=entries,
        pairs=find_pairs(database, manifest, entries),
        rank=evidence.ranker(contenders) if all_confirmed and len(entries) > 1 else None,
        standings=find_standings(database, contenders) if all_confirmed else {},
        cpus=evidence.conditions.cpus,
    )


def _with_repeated_inputs(manifest: Manifest) -> list[str]:
    return [
        name
        for name, table in manifest.data.items()
        if table["grouped"] is False or manifest.data_definition(name).get("repeats_inputs")
    ]


class _Evidence:
    """The rows of the present attempt, summed up by entry."""

    def __init__(
        self, database: Database, manifest: Manifest, best_by_surface: Callable[[str], Favourite]
    ) -> None:
        self._database = database
        self._best_by_surface = best_by_surface
        self._manifest = manifest
        self._objective = manifest.objective
        self._problems = sorted(manifest.problems_of("confirm"))
        complete = (trial for trial in database.trials() if trial["complete"])
        self._trials = grouped(complete, "algorithm")
        stages = database.rows(_STAGES)
        self._stages = grouped(filter(self._was_asked_for, stages), "algorithm")
        self._runs_not_asked_for = sum(s["runs"] for s in stages if not self._was_asked_for(s))
        self._confirmation = grouped(database.rows(_CONFIRMATION), "algorithm")
        self._leaders = {name: self._leader(name) for name in manifest.entries}
        ids = {name: [each["baseline_id"] or ""] for name, each in manifest.entries.items()}
        for name, leader in self._leaders.items():
            if leader:
                ids[name].append(leader["config_id"])
        self.conditions = Conditions(database, manifest, ids)

    def entry(self, name: str, finished: bool) -> EntryAnswer:
        defined = self._manifest.sweep["algorithms"][name]
        described = self._manifest.entries[name]
        scores = self._scores(name)
        winner = baseline = contender = None
        if leader := self._leaders[name]:
            settings = self._manifest.settings_in(leader)
            varied = json.loads(leader["varied"])
            winner = self._side(name, "winner", leader["config_id"], settings, varied, scores)
        if described["baseline_id"] and described["baseline"] is not None:
            varied = defined["baseline"] or {}
            settings = described["baseline"]
            baseline = self._side(
                name, "baseline", described["baseline_id"], settings, varied, scores
            )

        judgement = Judgement("unconfirmed")
        ablation = {}
        front = []
        will_ablate = self._manifest.sweep["ablation"] and defined["space"] and not finished
        if scores and winner and baseline:
            judgement = verdicts.judge(scores["winner"] - scores["baseline"], self._objective)
            if winner.config_id == baseline.config_id:
                tally, repetitions = judgement.by_problem, judgement.repetitions
                judgement = Judgement("same", by_problem=tally, repetitions=repetitions)
            means = scores["winner"].mean(), scores["baseline"].mean()
            role = verdicts.contender(*means, self._objective)
            if judgement.verdict == "cannot tell":
                role = described["contender"] or role
            contender = winner if role == "winner" else baseline
            sides = winner, baseline
            ablation = find_ablation(self._database, self._manifest, name, sides, judgement)
            front = find_front(self._database, self._manifest, name, baseline, judgement)
        return EntryAnswer(
            name=name,
            use=defined["use"],
            launch=as_written(self._manifest.launches.get(name)),
            fixed=defined["fixed"],
            is_tuned=bool(defined["space"]),
            budget=self._manifest.budget_of(name),
            can=self._manifest.can(name),
            version=described["version"],
            repeats=described["repeats"],
            conduct=self.conditions.conduct(name),
            search=self._search(name),
            winner=winner,
            baseline=baseline,
            judgement=judgement,
            contender=contender,
            ablation=ablation,
            awaits_ablation=bool(will_ablate and scores and not ablation),
            front=front,
            attempts=described["attempt"],
        )

    def ranker(self, contenders: dict[str, Side]) -> Callable[[], Ranking]:
        scores = {name: each.runs for name, each in scores_of(contenders).items()}
        origins = {problem: self._manifest.origins[problem] for problem in self._problems}
        seen = [problem for problem in origins if self._manifest.has_tuned_on(problem)]
        return partial(rank_entries, scores, origins, seen, self._objective)

    def planned_runs(self, runs: int) -> int | None:
        """The most rows that the folder will hold when this attempt ends."""
        planned = [entry["runs"] for entry in self._manifest.entries.values()]
        if None in planned:
            return None
        made = self._database.counted_runs() - self._runs_not_asked_for
        return runs + max(sum(filter(None, planned)) - made, 0)

    def _side(
        self,
        name: str,
        role: Role,
        config_id: str,
        settings: Settings,
        varied: Settings,
        scores: dict[Role, Scores],
    ) -> Side:
        off_values = self._manifest.entries[name]["off_values"]
        as_run = settings | {key: value for key, value in off_values.items() if key not in varied}
        task = self.conditions.task(name, config_id, as_run)
        groups = self._groups(name, role)
        return Side(
            role=role,
            config_id=config_id,
            settings=settings,
            varied=varied,
            task=task,
            spending=self.conditions.spending(name, config_id),
            score=verdicts.mean_score(scores[role], self._objective) if scores else None,
            scores=scores.get(role),
            failed={g["problem"]: without_a_result(self._objective, g) for g in groups},
            reliability=self.conditions.reliability(config_id),
        )

    def _search(self, name: str) -> Search:
        leader = self._leaders[name]
        trials = self._trials[name]
        ties = self._ties(name, leader) if leader else []
        failing = {stage["trial"] for stage in self._stages[name] if stage["failed"]}
        with_failures = [json.loads(t["varied"]) for t in trials if t["trial"] in failing]
        if None in failing:  # The baseline, beside the race.
            with_failures.append(self._manifest.sweep["algorithms"][name]["baseline"])
        return Search(
            trials=len(trials),
            repetitions=self._manifest.sweep["algorithms"][name]["repetitions"],
            effort=self._manifest.sweep["algorithms"][name]["effort"],
            winner_trial=leader["trial"] if leader else None,
            winner_score=leader["score"] if leader else None,
            raced=self._is_raced(name),
            tied_with=[json.loads(trial["varied"]) for trial in ties],
            failed_runs=sum(stage["failed"] for stage in self._stages[name]),
            trials_with_failures=with_failures,
            only_former_space=self._manifest.entries[name]["only_former_space"],
        )

    def _was_asked_for(self, stage: Row) -> bool:
        """After a change, a trial can have runs of a round that it no longer reaches."""
        race = self._manifest.track(stage["algorithm"])["decided"].get("race")
        if race is None or stage["stage"] == 0 or stage["trial"] is None:
            return True
        return stage["stage"] <= len(race) and stage["trial"] in race[stage["stage"] - 1]

    def _groups(self, name: str, role: Role) -> list[Row]:
        return [group for group in self._confirmation[name] if group["role"] in (role, "both")]

    def _scores(self, name: str) -> dict[Role, Scores]:
        """Empty until all confirmation runs are in."""
        looks = self._manifest.sweep["looks"]["confirm"]
        look = self._manifest.track(name)["decided"].get("confirmed", looks[-1])
        reader = ScoreReader(self._manifest, name)
        scores = {}
        for role in _ROLES:
            groups = sorted(self._groups(name, role), key=lambda group: group["problem"])
            if (found := reader.at_look(groups, f"the {role}", "confirm", look)) is None:
                return {}
            scores[role] = found
        return dict(zip(scores, side_by_side(list(scores.values())), strict=True))

    def _is_raced(self, name: str) -> bool:
        rounds = [s for s in self._stages[name] if s["stage"] and s["trial"] is not None]
        return bool(rounds and self._groups(name, "winner"))

    def _leader(self, name: str) -> Row | None:
        """The race's winner, or else the best trial."""
        trials = self._trials[name]
        if not trials:
            return None
        if self._manifest.sweep["algorithms"][name]["effort"]:
            decided = self._manifest.track(name)["decided"]
            favourite = decided.get("favourite") or self._best_by_surface(name)
            found = (trial for trial in trials if trial["trial"] == favourite["trial"])
            return next((trial | {"score": favourite["score"]} for trial in found), None)
        if won := self._groups(name, "winner"):
            return next((t for t in trials if t["config_id"] == won[0]["config_id"]), None)
        if self._is_ranked_by_surface(name):
            best = self._best_by_surface(name)["trial"]
            return next(trial for trial in trials if trial["trial"] == best)
        rank = self._objective.rank
        return min(trials, key=lambda trial: (rank(trial["score"]), trial["failed"]))

    def _is_ranked_by_surface(self, name: str) -> bool:
        """The model's trials have few runs each, so their own scores are mostly luck."""
        scores = {self._objective.rank(trial["score"]) for trial in self._trials[name]}
        defined = self._manifest.sweep["algorithms"][name]
        return defined["sampler"] == "model" and (len(scores) > 1 or bool(defined["effort"]))

    def _ties(self, name: str, leader: Row) -> list[Row]:
        """The trials that were level with the leader for as long as they ran."""
        if self._is_ranked_by_surface(name):
            return []
        raced = self._is_raced(name)
        records = defaultdict(list)
        for stage in self._stages[name]:
            if raced or stage["stage"] == 0:
                records[stage["trial"]].append(stage)

        def standing(trial: Row, stages: int) -> tuple[float, float]:
            own = records[trial["trial"]][:stages]
            total, failed, runs = (sum(s[key] for s in own) for key in ("total", "failed", "runs"))
            return self._objective.rank(total / runs), failed / runs

        others = [(t, len(records[t["trial"]])) for t in self._trials[name] if t is not leader]
        return [trial for trial, n in others if standing(trial, n) == standing(leader, n)]
