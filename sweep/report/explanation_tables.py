"""The report's tables on which settings matter."""

from typing import Any

from sweep.analysis.explanation.exploration import Alternative
from sweep.analysis.explanation.sentences import plateau_text
from sweep.analysis.findings import Findings
from sweep.report.items import COUNT, Table
from sweep.report.series import warning
from sweep.report.tables import score_form
from sweep.text.phrases import setting_text, settings_text


def ablation_table(findings: Findings) -> Table:
    rows = []
    for name, entry in findings.conclusions.entries.items():
        for key, ablated in entry.ablation.items():
            judgement = ablated.judgement
            if judgement.difference:
                values = setting_text(ablated.own[key]), setting_text(ablated.back.get(key))
                companions = ", ".join(ablated.together_with) or None
                verdict = judgement.effect, judgement.difference.p, judgement.verdict
                rows.append([name, key, *values, companions, *verdict])
    names = "entry", "setting", "winner", "put back to", "together with", "the winner has"
    columns = dict.fromkeys(names, "") | {"p (Holm)": ".2g", "verdict": ""}
    caption = (
        "Ablation: the winner against itself with one setting put back to the baseline's, on fresh "
        "seeds. Each 95% interval is for its own setting; p-values and verdicts allow for all "
        "settings of the entry. Where only one setting differs, this is the entry's own verdict."
    )
    return Table("ablation", caption, columns, rows)


def importance_table(findings: Findings) -> Table:
    rows = []
    for name, exploration in findings.explorations.items():
        space = findings.manifest.sweep["algorithms"][name]["space"]
        for key in exploration.by_importance:
            plateau = plateau_text(exploration, key, space[key])
            share = exploration.importance[key] if exploration.landscape.shows_an_effect else None
            rows.append([name, key, share, plateau])
    caption = (
        "Exploratory. Importance is a setting's share of the variation in score over the searched "
        "ranges, if any shows a clear effect. The plateau holds the values with no clear loss "
        f"against the winner: of a range, the stretch around it. {warning(findings, True)}"
    )
    columns = {"entry": "", "setting": "", "importance": ".0%", "plateau": ""}
    return Table("importance", caption.strip(), columns, rows)


def budget_table(findings: Findings) -> Table:
    found = [
        (name, budget, alternative)
        for name, exploration in findings.explorations.items()
        for budget, alternative in exploration.by_budget.items()
    ]
    rows = [
        [
            name,
            budget.seconds or budget.evaluations,
            *_cells(each),
            "yes" if each.is_clear else "no",
        ]
        for name, budget, each in found
    ]
    label = found[0][2].objective.label if found else ""
    caption = (
        f"Exploratory. The trial with the best {label} at each smaller budget, from the traces, "
        "and whether it stands out against the winner. The search aimed at the whole budget, so "
        "better settings for these may not have been tried."
    )
    limit = {"CPU seconds": "g"} if findings.manifest.budget.seconds else {"budget": COUNT}
    columns = {"entry": "", **limit, **_columns(findings), "stands out": ""}
    return Table("by-budget", caption, columns, rows)


def disagreement_table(findings: Findings) -> Table:
    rows = [
        [name, problem, *_cells(alternative)]
        for name, exploration in findings.explorations.items()
        for problem, alternative in exploration.disagreeing.items()
    ]
    caption = (
        "Exploratory. The problems on which another trial stands out against the winner, in "
        f"{findings.objective.label}."
    )
    columns = {"entry": "", "problem": "", **_columns(findings)}
    return Table("disagreeing-problems", caption, columns, rows)


def _columns(findings: Findings) -> dict[str, str]:
    form = score_form(findings)
    return {"best trial": "", "its estimate": form, "the winner's": form}


def _cells(alternative: Alternative) -> list[Any]:
    scores = alternative.score, alternative.winner_score
    return [settings_text(alternative.varied), *map(alternative.objective.in_units, scores)]
