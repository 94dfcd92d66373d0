"""With two objectives: an entry's confirmed settings that trade one against the other."""

from collections import defaultdict

import numpy as np

from sweep.analysis import stats, verdicts
from sweep.analysis.answer import Interval, Judgement, OnTheFront, Reliability, Side
from sweep.analysis.database import Database
from sweep.analysis.scores import ScoreReader, Scores, scores_sql, side_by_side
from sweep.spec.columns import SCORE_COLUMNS, Row, grouped
from sweep.spec.objectives import Objective
from sweep.store.manifest import Manifest
from sweep.surface.trade_off import front_of

_SCORES = """
SELECT config_id, problem, {scores}
FROM counted WHERE phase = 'confirm' AND algorithm = $entry GROUP BY ALL ORDER BY problem
"""


def find_front(
    database: Database, manifest: Manifest, name: str, base: Side, verdict: Judgement
) -> list[OnTheFront]:
    """Among the chosen trials and the baseline. It is empty until all their runs are in.

    `verdict` is the winner's, which stands as it is.
    """
    chosen = manifest.track(name)["decided"].get("front")
    if not chosen:
        return []
    varied = {each["config_id"]: each["varied"] for each in chosen} | {base.config_id: base.varied}
    objectives = manifest.objectives
    scores: dict[str, list[Scores]] = defaultdict(list)  # By configuration, for each objective.
    for index, column in enumerate(SCORE_COLUMNS):
        rows = database.rows(_SCORES.format(scores=scores_sql(column)), {"entry": name})
        groups = grouped(rows, "config_id")
        reader = ScoreReader(manifest, name, index)
        look = chosen[0]["repetitions"]
        found = [reader.at_look(groups[each], "them", "confirm", look) for each in varied]
        if not all(found):
            return []
        for each, own in zip(varied, side_by_side(list(filter(None, found))), strict=True):
            scores[each].append(own)

    judged = against_baseline(base.config_id, scores, objectives)
    if (winner := chosen[0]["config_id"]) != base.config_id:
        judged[winner][objectives[0].name] = verdict
    reliable = [each for each in varied if not _is_failing(groups[each])]
    members = [
        OnTheFront(each, varied[each], _means(scores[each], objectives), judged[each])
        for each in reliable
    ]
    costs = [[o.rank(member.scores[o.name].value) for o in objectives] for member in members]
    return [members[at] for at in front_of(np.reshape(costs, (-1, 2)))]


def _means(scores: list[Scores], objectives: list[Objective]) -> dict[str, Interval]:
    pairs = zip(objectives, scores, strict=True)
    return {objective.name: verdicts.mean_score(each, objective) for objective, each in pairs}


def against_baseline(
    baseline: str, scores: dict[str, list[Scores]], objectives: list[Objective]
) -> dict[str, dict[str, Judgement]]:
    """By configuration and objective, under Holm's correction over them all."""
    tests = [
        (each, own - base, objective)
        for each in scores
        if each != baseline
        for own, base, objective in zip(scores[each], scores[baseline], objectives, strict=True)
    ]
    p_values = [verdicts.estimate(*test[1:]).p for test in tests]
    judged: dict[str, dict[str, Judgement]] = defaultdict(dict)
    for (each, differences, objective), others in zip(
        tests, stats.the_others(p_values), strict=True
    ):
        judged[each][objective.name] = verdicts.judge(differences, objective, others)
    return judged


def _is_failing(groups: list[Row]) -> bool:
    return Reliability(*(sum(g[key] for g in groups) for key in ("runs", "failed"))).is_failing
