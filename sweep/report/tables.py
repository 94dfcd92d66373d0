"""The report's tables."""

import json
from dataclasses import astuple
from typing import Any

from sweep.analysis import stats
from sweep.analysis.answer import EntryAnswer
from sweep.analysis.conditions import TASK_SETTINGS, differing
from sweep.analysis.findings import Findings
from sweep.analysis.sentences import scope, what_was_unequal
from sweep.analysis.standings import measure_columns
from sweep.analysis.summary import answer_line
from sweep.report.items import COUNT, R2, RATE, SIZE, Table
from sweep.report.series import RUNS_OF, Series, warning
from sweep.text.phrases import listed, settings_text

_SUCCESS_COLUMNS = "success", "95% from", "to", "test success"

# A run with no finite figure ranks last, so that it pulls the median down instead of vanishing.
_PER_PROBLEM = f"""
SELECT problem, count(*) AS runs, count(failure) AS failed,
       median(coalesce(train_r2, -1e300)) AS train_r2, median(coalesce(test_r2, -1e300)) AS test_r2,
       count_if(success)::BIGINT AS hits, count_if(test_success)::BIGINT AS test_hits,
       median(formula_length) AS length, median({{size}}) AS size,
       avg({{recovered}}::INT) AS recovered
FROM {RUNS_OF} GROUP BY problem
"""
_AUDIT = """
SELECT algorithm, phase, count(*),
       CASE WHEN count(evaluations) > 0 THEN sum(budget)::DOUBLE END, sum(evaluations)::DOUBLE,
       count_if(stop_reason NOT IN ('budget', 'seconds'))::BIGINT, count(failure), sum(cpu_seconds)
FROM runs GROUP BY ALL ORDER BY algorithm, phase DESC
"""
_COST = """
SELECT algorithm, trial, first(varied) AS varied, count(*) AS runs, count(failure) AS failed,
       avg(score) FILTER (phase = 'search') AS score, avg(iterations) AS iterations,
       avg(cpu_seconds) AS cpu_seconds
FROM runs GROUP BY algorithm, config_id, trial
ORDER BY algorithm, score {direction} NULLS FIRST, trial
"""


def score_form(findings: Findings) -> str:
    return RATE if findings.objective.is_rate else SIZE


def _units(findings: Findings, score: float | None) -> float | None:
    return None if score is None else findings.objective.in_units(score)


def answer_table(findings: Findings) -> Table:
    answer = findings.conclusions
    rows = []
    for line in map(answer_line, answer.entries.values()):
        scores = line.in_search, line.confirmed, line.low, line.high, line.baseline
        shown = [_units(findings, score) for score in scores]
        rows.append([line.entry, line.winner, *shown, line.failed, line.verdict, line.recommended])
    numbers = ("in search", "confirmed", "95% from", "to", "baseline")
    columns = {"entry": "", "winner": "", **dict.fromkeys(numbers, score_form(findings))}
    columns |= {"failed": COUNT, "verdict": "", "recommended": ""}
    caption = (
        f"{scope(answer)}: {answer.objective.label} ({answer.objective.unit}). The search's score "
        "chose the winner, and so tends to flatter it. Failed confirmation runs took the worst "
        f"score. {warning(findings, True)}"
    )
    return Table("answer", caption.strip(), columns, rows)


def comparison_table(findings: Findings) -> Table:
    def label(entry: EntryAnswer) -> str:
        if entry.contender and len(entry.sides) > 1:
            return f"{entry.name} {entry.contender.role}"
        return entry.name

    answer = findings.conclusions
    rows = []
    for pair in answer.comparisons:
        judgement = pair.judgement
        if judgement.difference and judgement.by_problem:
            verdict = judgement.effect, judgement.difference.p, judgement.verdict
            unequal = ", ".join(what_was_unequal(answer, pair)) or None
            names = label(pair.first), label(pair.second)
            rows.append([*names, *verdict, *astuple(judgement.by_problem), unequal])
    columns = {"entry": "", "against": "", "difference": "", "p (Holm)": ".2g", "verdict": ""}
    columns |= dict.fromkeys(("wins", "ties", "losses"), COUNT) | {"carried by": "", "unequal": ""}
    caption = (
        "The entries on the same fresh seeds, each with the better of its winner and its baseline. "
        "Each 95% interval is for its own pair; p-values and verdicts allow for all the pairs. "
        "There is no p where every seed gave the same difference. Wins, ties and losses count "
        "problems, each tested alone at 5%. Without a problem that carries it, the verdict falls."
    )
    return Table("comparisons", caption, columns, rows)


def problem_table(findings: Findings, series: list[Series]) -> Table:
    query = _PER_PROBLEM.format(**measure_columns(findings.manifest))
    figures = [
        {row["problem"]: row for row in findings.database.rows(query, s.parameters)} for s in series
    ]
    judged = findings.manifest.problems_with_success
    rows = []
    for problem in findings.manifest.sweep["problems"]:
        for each, found in zip(series, figures, strict=True):
            if (row := found.get(problem)) is None:  # It serves in another phase.
                continue
            r2 = [row[key] if row[key] > -1e299 else None for key in ("train_r2", "test_r2")]
            cells = [problem, each.name, each.phase, row["runs"], row["failed"], *r2, row["length"]]
            cells += [row["size"], row["recovered"]]
            if judged:
                cells += _success(row) if problem in judged else [None] * len(_SUCCESS_COLUMNS)
            rows.append(cells)
    columns = {"problem": "", "configuration": "", "phase": "", "runs": COUNT, "failed": COUNT}
    columns |= {"training R²": R2, "test R²": R2, "nodes": "g", "size": "g", "recovered": RATE}
    caption = (
        "Median R², nodes of the engine's tree and size of the formula as SRBench counts it, and "
        "the share of runs that recovered the true formula."
    )
    if judged:
        columns |= dict.fromkeys(_SUCCESS_COLUMNS, RATE)
        caption += " Success rates have Wilson intervals."
    confirmed = all(each.phase == "confirm" for each in series)
    if findings.manifest.data and not confirmed:
        caption += " In the search, a data file's test figures come from its validation rows."
    return Table("problems", f"{caption} {warning(findings, confirmed)}".strip(), columns, rows)


def _success(row: dict[str, Any]) -> list[float]:
    hits, runs = row["hits"], row["runs"]
    return [hits / runs, *stats.wilson(hits, runs), row["test_hits"] / runs]


def audit_tables(findings: Findings) -> list[Table]:
    database, unfinished = findings.database, warning(findings, True)
    spending = [list(row.values()) for row in database.rows(_AUDIT)]
    counts = dict.fromkeys(("runs", "granted", "spent", "ended early", "failed"), ",.0f")
    direction = "DESC" if findings.objective.is_rate else "ASC"
    costs = [
        [
            row["algorithm"],
            row["trial"],
            settings_text(json.loads(row["varied"])),
            _units(findings, row["score"]),
            *(row[key] for key in ("runs", "failed", "iterations", "cpu_seconds")),
        ]
        for row in database.rows(_COST.format(direction=direction))
    ]
    failures = [astuple(group) for group in findings.conclusions.failures]
    return [
        Table(
            "evaluations",
            f"Evaluations granted and spent, over all attempts. {unfinished}".strip(),
            {"entry": "", "phase": "", **counts, "CPU seconds": ",.1f"},
            spending,
        ),
        Table(
            "failures",
            "The most frequent failures. A failed run takes the worst score.",
            {"entry": "", "reason": "", "runs": COUNT, "a run to replay": ""},
            failures,
        ),
        _task_table(findings),
        Table(
            "configurations",
            "Every configuration, best first, with its cost per run. Those that were no trial, of "
            "baseline and ablation, head their entry. A large pool costs time, but no evaluations. "
            f"{unfinished}".strip(),
            {"entry": "", "trial": "d", "settings": "", "in search": score_form(findings)}
            | {"runs": COUNT, "failed": COUNT, "iterations": ",.0f", "CPU seconds": SIZE},
            costs,
        ),
    ]


def _task_table(findings: Findings) -> Table:
    tasks = {
        f"{name} {side.role}": side.task
        for name, entry in findings.conclusions.entries.items()
        for side in (entry.winner, entry.baseline)
        if side
    }
    caption = (
        "What each configuration was given, together with any other function, any weight of a "
        "variable, and any constant of a plug-in's own, that its final formulas contain. "
    )
    if tasks and (unlike := differing(tasks.values())):
        caption += (
            f"These configurations differ in {listed(unlike)}, so a difference between them need "
            "not come from the way they search."
        )
    else:
        caption += "As far as it is known, they are all alike in these respects."
    entries = findings.conclusions.entries.values()
    if any(entry.is_outside for entry in entries):
        caption += " An outside method has terminals and limits of its own, which are not compared."
    if any(":" in entry.use and not entry.is_outside for entry in entries):
        caption += " A plug-in's search is not held to its settings, and may have tried more."
    rows = [[name, *map(task.get, TASK_SETTINGS)] for name, task in tasks.items()]
    return Table(
        "function-sets", caption, dict.fromkeys(("configuration", *TASK_SETTINGS), ""), rows
    )
