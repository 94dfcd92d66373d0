"""Each pair of entries, by their contenders, at the look that settled it."""

import itertools
from collections import defaultdict
from functools import partial

from sweep.analysis import verdicts
from sweep.analysis.answer import Comparison, EntryAnswer, Judgement, Pairs, Side, scores_of
from sweep.analysis.conditions import differing
from sweep.analysis.database import Database
from sweep.analysis.scores import ScoreReader, Scores, scores_sql
from sweep.spec.columns import grouped
from sweep.spec.objectives import Objective
from sweep.store.manifest import Manifest

_CONTENDING = f"""
SELECT config_id, problem, {scores_sql()}
FROM confirmation WHERE list_contains($ids, config_id) GROUP BY ALL ORDER BY problem
"""


def find_pairs(database: Database, manifest: Manifest, entries: dict[str, EntryAnswer]) -> Pairs:
    """All are unconfirmed until all have their runs, since Holm's correction needs them all."""
    pairs = list(itertools.combinations(sorted(entries), 2))
    contenders = {name: entry.contender for name, entry in entries.items() if entry.contender}
    looks = _looks_of(pairs, manifest)
    scores = scores_at_each_look(database, manifest, contenders) if pairs else {}
    if looks is None or any(looks[p] not in scores[name] for p in pairs for name in p):
        return Pairs(set(), partial(_unconfirmed, entries, pairs))
    judge = partial(_judged, entries, contenders, scores, looks, manifest.objective)
    return Pairs({looks[pair] for pair in pairs}, judge)


def _unconfirmed(entries: dict[str, EntryAnswer], pairs: list[tuple[str, str]]) -> list[Comparison]:
    return [Comparison(entries[a], entries[b], Judgement("unconfirmed"), []) for a, b in pairs]


def _judged(
    entries: dict[str, EntryAnswer],
    contenders: dict[str, Side],
    scores: dict[str, dict[int, Scores]],
    looks: dict[tuple[str, ...], int],
    objective: Objective,
) -> list[Comparison]:
    def against(own: str, other: str) -> Scores:
        return scores[own][looks[min(own, other), max(own, other)]]

    return [
        Comparison(
            entries[a], entries[b], found, differing([contenders[a].task, contenders[b].task])
        )
        for a, b, found in verdicts.judge_entries(scores_of(contenders), objective, against)
    ]


def scores_at_each_look(
    database: Database, manifest: Manifest, contenders: dict[str, Side]
) -> dict[str, dict[int, Scores]]:
    """By entry, its contender's at each look for which it has had the seeds."""
    ids = [side.config_id for side in contenders.values()]
    groups = grouped(database.rows(_CONTENDING, {"ids": ids or [""]}), "config_id")
    scores: dict[str, dict[int, Scores]] = defaultdict(dict)
    for name, side in contenders.items():
        reader = ScoreReader(manifest, name)
        for look in manifest.sweep["looks"]["confirm"]:
            if found := reader.at_look(groups[side.config_id], name, "confirm", look):
                scores[name][look] = found
    return scores


def _looks_of(
    pairs: list[tuple[str, str]], manifest: Manifest
) -> dict[tuple[str, ...], int] | None:
    """None until the driver has settled them."""
    first, *later = manifest.sweep["looks"]["confirm"]
    if later and manifest.compared is None:
        return None
    here = (
        each for each in manifest.compared or [] if each["budget"] == manifest.budget.evaluations
    )
    looks: dict[tuple[str, ...], int] = dict.fromkeys(pairs, first)
    return looks | {tuple(each["entries"]): each["repetitions"] for each in here}
