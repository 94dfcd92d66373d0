"""How far the runs that a folder holds take the comparison of its entries, with no new run.

The rule is that of `tuning.judging.compare`, which makes the runs that are lacking.
"""

import itertools
from pathlib import Path

from sweep.analysis import verdicts
from sweep.analysis.findings import Findings
from sweep.analysis.scores import ScoreReader, Scores, scores_sql
from sweep.store.manifest import Compared

_CONTENDING = f"""
SELECT problem, {scores_sql()} FROM confirmation WHERE config_id = ? GROUP BY ALL ORDER BY problem
"""


def settled_pairs(folder: Path) -> list[Compared] | None:
    """The pairs that took more than the first look. None if any pair needs further seeds."""
    findings = Findings(folder)
    names, looks = sorted(findings.manifest.entries), findings.manifest.sweep["looks"]["confirm"]
    compared: list[Compared] = []
    if len(names) == 1 or len(looks) == 1:
        return compared
    for view in findings.at_each_budget:
        if not view.conclusions.is_confirmed:
            return None
        scores = {name: _at_each_look(view, name, looks) for name in names}
        for pair in itertools.combinations(names, 2):
            own_looks = (view.manifest.track(name)["decided"].get("confirmed") for name in pair)
            first_look = min(look or looks[-1] for look in own_looks)
            for look in (look for look in looks if look >= first_look):
                one, other = (scores[name][look] for name in pair)
                if one is None or other is None:
                    return None
                if verdicts.is_settled(one - other, view.objective):
                    break
            if look > looks[0]:
                budget = view.manifest.budget.evaluations
                compared.append({"entries": list(pair), "budget": budget, "repetitions": look})
    return compared


def _at_each_look(view: Findings, name: str, looks: list[int]) -> dict[int, Scores | None]:
    """The scores of an entry's contender, where it has had so many seeds."""
    groups = view.database.rows(_CONTENDING, [view.conclusions.contenders[name].config_id])
    reader = ScoreReader(view.manifest, name)
    return {look: reader.at_look(groups, name, "confirm", look) for look in looks}
