"""How far the runs that a folder holds take the comparison of its entries, with no new run.

The rule is that of `tuning.judging.compare`, which makes the runs that are lacking.
"""

import itertools
from pathlib import Path

from sweep.analysis import verdicts
from sweep.analysis.comparisons import scores_at_each_look
from sweep.analysis.findings import Findings
from sweep.store.records import Compared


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
        scores = scores_at_each_look(view.database, view.manifest, view.conclusions.contenders)
        for pair in itertools.combinations(names, 2):
            own_looks = (view.manifest.track(name)["decided"].get("confirmed") for name in pair)
            first_look = min(look or looks[-1] for look in own_looks)
            for look in (look for look in looks if look >= first_look):
                one, other = (scores[name].get(look) for name in pair)
                if one is None or other is None:
                    return None
                if verdicts.is_settled(one - other, view.objective):
                    break
            if look > looks[0]:
                budget = view.manifest.budget.evaluations
                compared.append({"entries": list(pair), "budget": budget, "repetitions": look})
    return compared
