"""The verdicts of an entry's ablation."""

from sweep.analysis import verdicts
from sweep.analysis.answer import Ablated, Judgement, Side
from sweep.analysis.database import Database
from sweep.analysis.scores import ScoreReader, scores_sql
from sweep.methods.method import Settings
from sweep.spec.columns import grouped
from sweep.store.manifest import Manifest

_SCORES = f"""
SELECT config_id, problem, {scores_sql()}
FROM counted WHERE phase = 'ablation' AND algorithm = $entry GROUP BY ALL ORDER BY problem
"""


def find_ablation(
    database: Database,
    manifest: Manifest,
    name: str,
    sides: tuple[Side, Side],
    confirmed: Judgement,
) -> dict[str, Ablated]:
    """By varied setting. It is empty until all its runs are in: a glance must give no verdict.

    `confirmed` is the verdict on the two sides, winner and baseline.
    """
    winner, baseline = sides
    plan = manifest.track(name)["decided"].get("ablation")
    if plan is None or plan["winner_id"] != winner.config_id:
        return {}
    others = dict(
        sorted((each["config_id"], each["repetitions"]) for each in plan["reverted"].values())
    )
    if set(others) <= {baseline.config_id}:
        judged = {baseline.config_id: confirmed}
        failed = {side.config_id: side.spending.failed for side in sides}
    else:
        judged, failed = _judge(database, manifest, name, winner.config_id, others)
        if not judged:
            return {}

    found = {}
    for key in manifest.sweep["algorithms"][name]["space"]:
        if (reverted := plan["reverted"].get(key)) is None:
            own = _only(winner.varied, [key])
            found[key] = Ablated(Judgement("same"), own, own, [], 0)
            continue
        other, varied = reverted["config_id"], reverted["varied"]
        companions = [each for each in _differing(winner.varied, varied) if each != key]
        failures = failed[winner.config_id] + failed[other]
        own, back = (_only(each, [key, *companions]) for each in (winner.varied, varied))
        found[key] = Ablated(judged[other], own, back, companions, failures)
    return found


def _judge(
    database: Database, manifest: Manifest, name: str, winner_id: str, others: dict[str, int]
) -> tuple[dict[str, Judgement], dict[str, int]]:
    """By configuration: the winner's verdict against it, and its failed runs.

    `others` has the runs per problem at which each verdict is given.
    """
    groups = grouped(database.rows(_SCORES, {"entry": name}), "config_id")
    reader = ScoreReader(manifest, name)
    differences = {}
    for other, look in others.items():
        own = reader.at_look(groups[winner_id], "the winner", "ablation", look)
        put_back = reader.at_look(groups[other], "the latter", "ablation", look)
        if own is None or put_back is None:
            return {}, {}
        differences[other] = own - put_back
    failed = {each: sum(group["failed"] for group in groups[each]) for each in (winner_id, *others)}
    return verdicts.judge_together(differences, manifest.objective), failed


def _only(varied: Settings, keys: list[str]) -> Settings:
    return {key: value for key, value in varied.items() if key in keys}


def _differing(first: Settings, second: Settings) -> list[str]:
    return sorted(key for key in first.keys() | second.keys() if first.get(key) != second.get(key))
