"""With two objectives: an entry's confirmed settings that trade one against the other."""

from collections import defaultdict

import numpy as np

from sweep.analysis import stats, verdicts
from sweep.analysis.answer import Judgement, OnTheFront, Reliability, Side
from sweep.analysis.database import Database
from sweep.analysis.scores import ScoreReader, Scores, scores_sql
from sweep.spec.columns import SCORE_COLUMNS, Row
from sweep.spec.objectives import Objective
from sweep.store.manifest import Manifest
from sweep.surface.trade_off import front_of

_SCORES = """
SELECT config_id, problem, {scores}
FROM counted WHERE phase = 'confirm' AND algorithm = $entry GROUP BY ALL ORDER BY problem
"""


def find_front(database: Database, manifest: Manifest, name: str, base: Side) -> list[OnTheFront]:
    """Among the chosen trials and the baseline. It is empty until all their runs are in."""
    chosen = manifest.track(name)["decided"].get("front")
    if not chosen:
        return []
    varied = {each["config_id"]: each["varied"] for each in chosen} | {base.config_id: base.varied}
    objectives = manifest.objectives
    scores: dict[str, list[Scores]] = defaultdict(list)  # By configuration, for each objective.
    for index, column in enumerate(SCORE_COLUMNS):
        groups: dict[str, list[Row]] = defaultdict(list)
        for group in database.rows(_SCORES.format(scores=scores_sql(column)), {"entry": name}):
            groups[group["config_id"]].append(group)
        reader = ScoreReader(manifest, name, index)
        for each in varied:
            found = reader.at_look(groups[each], "them", "confirm", chosen[0]["repetitions"])
            if found is None:
                return []
            scores[each].append(found)

    judged = against_baseline(base.config_id, scores, objectives)
    reliable = [each for each in varied if not _is_failing(groups[each])]
    costs = [
        [o.rank(s.mean()) for o, s in zip(objectives, scores[c], strict=True)] for c in reliable
    ]
    return [
        OnTheFront(
            each,
            varied[each],
            {
                o.name: verdicts.mean_score(s, o)
                for o, s in zip(objectives, scores[each], strict=True)
            },
            judged[each],
        )
        for each in (reliable[at] for at in front_of(np.reshape(costs, (-1, 2))))
    ]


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
