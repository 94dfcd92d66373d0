"""The report's tables of verdicts."""

from dataclasses import astuple

from sweep.analysis.answer import EntryAnswer, Interval, Judgement, Side
from sweep.analysis.failure_sentences import failed_contenders
from sweep.analysis.findings import Findings
from sweep.analysis.sentences import scope, verdict_text, what_was_unequal
from sweep.report.cells import COUNT, FIGURE, P_VALUE, RATE, Estimate, Failed
from sweep.report.items import Column, Table, estimates, numbers, texts
from sweep.report.series import unconfirmed
from sweep.spec.objectives import Objective
from sweep.text.phrases import settings_text


def score_form(objective: Objective) -> str:
    return RATE if objective.is_rate else FIGURE


def in_units(objective: Objective, score: float | None) -> float | None:
    return None if score is None else float(objective.in_units(objective.clipped(score)))


def estimate(objective: Objective, interval: Interval) -> Estimate:
    value, low, high = (
        None if score is None else float(objective.in_units(objective.clipped(score)))
        for score in astuple(interval)
    )
    return Estimate(value or 0.0, low, high)


def confirmed(objective: Objective, side: Side | None) -> Estimate | Failed | None:
    if side is None or side.score is None:
        return None
    return Failed() if side.spending.all_failed else estimate(objective, side.score)


def gain_column(objective: Objective) -> Column:
    unit = {"ratio": " (times)", "rate": " (points)", "plain": ""}[objective.scale]
    return Column(f"gain{unit}", FIGURE, Estimate)


def gain(objective: Objective, judgement: Judgement) -> Estimate | None:
    if (difference := judgement.difference) is None or judgement.has_failed_side:
        return None
    if difference.low is None or difference.high is None:
        return Estimate(objective.gain(difference.value), None, None)
    low, high = sorted(map(objective.gain, (difference.low, difference.high)))
    return Estimate(objective.gain(difference.value), low, high)


def gain_sentence(objective: Objective, whose: str, than: str) -> str:
    """What a caption says of the column of gains."""
    if objective.is_rate:
        return f"The gain is by how many points {whose} rate lies above {than}; 0 is none."
    figure = "error" if objective.is_error else objective.label
    if objective.scale == "plain":
        return f"The gain is by how much {whose} {figure} is better than {than}; 0 is none."
    return f"The gain is how many times lower {whose} {figure} is than {than}; 1 is none."


def settings_table(findings: Findings) -> Table:
    def varied(side: Side | None) -> str | None:
        return settings_text(side.varied) if side else None

    rows = [
        [name, entry.recommended and entry.recommended.role, *map(varied, entry.both)]
        for name, entry in findings.conclusions.entries.items()
        if entry.is_tuned
    ]
    caption = (
        "The settings that were varied: as tuning chose them (winner), and as they were before "
        "(baseline). The winner is recommended if it is confirmed better, or if the baseline "
        "fails. Settings that fail in over a tenth of their runs are never recommended."
        f"{unconfirmed(findings.conclusions.is_confirmed)}"
    )
    return Table("settings", caption, texts("entry", "recommended", "winner", "baseline"), rows)


def answer_table(findings: Findings) -> Table:
    """The verdict comes first and the search's flattering score last, for narrow screens."""
    answer = findings.conclusions
    objective = answer.objective

    rows = [
        [
            *(name, verdict_text(entry), gain(objective, entry.judgement)),
            confirmed(objective, entry.winner),
            confirmed(objective, entry.baseline) if entry.is_tuned else None,
            in_units(objective, entry.search.winner_score)
            if entry.is_tuned or not entry.is_confirmed
            else None,
            entry.failed_in_confirmation if entry.is_confirmed else None,
        ]
        for name, entry in answer.entries.items()
    ]
    columns = [
        *texts("entry", "verdict"),
        gain_column(objective),
        *estimates(score_form(objective), "confirmed", "baseline"),
        Column("in search", score_form(objective)),
        Column("failed", COUNT),
    ]
    caption = [f"{scope(answer)}: {objective.label} ({objective.unit})."]
    tuned = [entry for entry in answer.entries.values() if entry.is_tuned]
    if any(entry.is_confirmed for entry in tuned):
        caption.append(
            "Confirmed is the winner's score on fresh seeds, and baseline that of the settings "
            "before tuning."
        )
    if any(row[-1] for row in rows):
        caption.append("Failed runs took the worst score.")
    if any(entry.judgement.difference for entry in answer.entries.values()):
        caption.append(gain_sentence(objective, "the winner's", "the baseline's"))
    if tuned:
        caption.append("The score in the search chose the winner, and so tends to flatter it.")
    if tuned and answer.tuning_problems != answer.problems:
        caption.append("It is from the problems of tuning, unlike the others.")
    shown = [[*row[:-1], row[-1] or None] for row in rows]  # Without failures, the column goes.
    return Table("answer", " ".join(caption), columns, rows, selection=shown)


def comparison_table(findings: Findings) -> Table:
    answer = findings.conclusions
    rows = []
    for pair in answer.comparisons:
        judgement = pair.judgement
        if judgement.difference:
            rows.append(
                [
                    *(contender_name(pair.first), contender_name(pair.second), judgement.words),
                    *(gain(answer.objective, judgement), judgement.difference.p),
                    *(astuple(judgement.by_problem) if judgement.by_problem else [None] * 4),
                    ", ".join(what_was_unequal(answer, pair)) or None,
                ]
            )
    columns = [
        *texts("entry", "against", "verdict"),
        gain_column(answer.objective),
        Column("p (Holm)", P_VALUE),
        *numbers(COUNT, "wins", "ties", "losses"),
        *texts("carried by", "unequal"),
    ]
    the_gain = gain_sentence(answer.objective, "the first entry's", "the other's")
    is_tuned = any(len(entry.sides) > 1 for entry in answer.entries.values())
    sides = ", each with the better of its winner and its baseline" if is_tuned else ""
    same = "the same " if len({entry.attempts for entry in answer.entries.values()}) == 1 else ""
    caption = (
        f"The entries' {answer.objective.label} on {same}fresh seeds{sides}. {the_gain} The "
        "p-values and verdicts, but not the gains, have Holm's correction. Wins, ties and losses "
        "count problems, each tested alone at 5%."
    )
    if any(row[4] is None for row in rows):
        caption += " There is no p where every seed gave the same difference."
    if any(row[-2] for row in rows):
        caption += " Without the problem under “carried by”, the verdict would not hold."
    caption = " ".join([caption, *failed_contenders(answer.entries.values())])
    return Table("comparisons", caption, columns, rows, keys=2)


def contender_name(entry: EntryAnswer) -> str:
    return entry.name_of(entry.contender) if entry.contender else entry.name
