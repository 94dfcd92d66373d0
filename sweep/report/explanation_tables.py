"""The report's tables on which settings matter."""

from typing import Any

from sweep.analysis.explanation.exploration import Alternative, Exploration
from sweep.analysis.explanation.sentences import failing_text, plateau_text
from sweep.analysis.findings import Findings
from sweep.report.answer_tables import gain, gain_column, gain_sentence, score_form
from sweep.report.cells import COUNT, P_VALUE, Stretch
from sweep.report.items import Column, Table, numbers, texts
from sweep.spec.definition import DimensionDefinition
from sweep.text.phrases import setting_text, settings_text


def ablation_table(findings: Findings) -> Table:
    objective = findings.objective
    rows = []
    for name, entry in findings.conclusions.entries.items():
        for key, ablated in entry.ablation.items():
            judgement = ablated.judgement
            if judgement.difference:
                values = setting_text(ablated.own[key]), setting_text(ablated.back.get(key))
                companions = ", ".join(ablated.together_with) or None
                verdict = judgement.words, gain(objective, judgement), judgement.difference.p
                rows.append([name, key, *verdict, *values, companions, ablated.failed or None])
    columns = [
        *texts("entry", "setting", "verdict"),
        *(gain_column(objective), Column("p (Holm)", P_VALUE)),
        *texts("winner", "put back to", "together with"),
        Column("failed runs", COUNT),
    ]
    the_gain = gain_sentence(objective, "the winner's", "with the setting put back")
    has_failures = any(row[-1] for row in rows)
    failures = " A failed run took the worst score. Where all of one side did, there is no gain."
    caption = (
        "Ablation: the winner against itself with one setting put back to the baseline's, on fresh "
        f"seeds. {the_gain} The p-values and verdicts, but not the gains, have Holm's correction "
        f"within each entry.{failures if has_failures else ''}"
    )
    return Table("ablation", caption, columns, rows, keys=2)


def importance_table(findings: Findings) -> Table:
    rows = []
    for name, exploration in findings.explorations.items():
        space = findings.manifest.sweep["algorithms"][name]["space"]
        for key in exploration.by_importance:
            share = exploration.importance[key] if exploration.landscape.shows_an_effect else None
            plateau = _plateau(exploration, key, space[key])
            rows.append([name, key, share, plateau, failing_text(exploration, key) or None])
    caption = (
        "Exploratory. Importance is a setting's share of the variation in score over the searched "
        "ranges, if any shows a clear effect. The plateau holds the values with no clear loss "
        f"against the winner: of a range, the stretch around it. {_ending(findings)}"
    )
    columns = [
        *texts("entry", "setting"),
        Column("importance", ".0%"),
        Column("plateau", holds=Stretch),
        Column("runs fail with"),
    ]
    return Table("importance", caption, columns, rows, keys=2)


def _plateau(exploration: Exploration, key: str, varies: DimensionDefinition) -> Stretch:
    words = plateau_text(exploration, key, varies)
    values = exploration.plateau[key]
    if values and isinstance(varies, dict):
        return Stretch(words, values[0], values[1], None)
    return Stretch(words, None, None, values)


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
        f"better settings for these may not have been tried. {_ending(findings)}"
    )
    is_timed = findings.conclusions.budget.seconds
    limit = Column("CPU seconds", "g") if is_timed else Column("budget", COUNT)
    form = score_form(found[0][2].objective) if found else ""
    columns = [Column("entry"), limit, *_columns(form), Column("stands out")]
    return Table("by-budget", caption, columns, rows, keys=2)


def disagreement_table(findings: Findings) -> Table:
    rows = [
        [name, problem, *_cells(alternative)]
        for name, exploration in findings.explorations.items()
        for problem, alternative in exploration.disagreeing.items()
    ]
    caption = (
        "Exploratory. The problems on which another trial stands out against the winner, in "
        f"{findings.objective.label}. {_ending(findings)}"
    )
    columns = [*texts("entry", "problem"), *_columns(score_form(findings.objective))]
    return Table("disagreeing-problems", caption, columns, rows, keys=2)


def _ending(findings: Findings) -> str:
    """For the caption of a table that is read off the surfaces."""
    explorations = findings.explorations.values()
    has_failures = any(each.failing or each.scattered_failures for each in explorations)
    return "Failed runs are left out." if has_failures else ""


def _columns(form: str) -> list[Column]:
    return [Column("best trial"), *numbers(form, "its estimate", "the winner's")]


def _cells(alternative: Alternative) -> list[Any]:
    scores = alternative.score, alternative.winner_score
    return [settings_text(alternative.varied), *map(alternative.objective.in_units, scores)]
