"""The report's tables."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from sweep.analysis import stats
from sweep.analysis.conditions import TASK_SETTINGS, differing
from sweep.analysis.sentences import unequal
from sweep.analysis.verdicts import recommended
from sweep.report.items import COUNT, R2, RATE, SIZE, Sheet
from sweep.report.series import RUNS_OF, Series, selecting, warning
from sweep.text.phrases import listed, scope, settings_text

if TYPE_CHECKING:
    from sweep.results import Results

_SUCCESS_COLUMNS = "success", "95% from", "to", "test success"

# A run with no finite figure ranks last, so that it pulls the median down instead of vanishing.
_PER_PROBLEM = f"""
SELECT problem, count(*) AS runs, count(failure) AS failed,
       median(coalesce(train_r2, -1e300)) AS train_r2, median(coalesce(test_r2, -1e300)) AS test_r2,
       count_if(success)::BIGINT AS hits, count_if(test_success)::BIGINT AS test_hits,
       median(formula_length) AS length
FROM runs WHERE {RUNS_OF} GROUP BY problem
"""
_AUDIT = """
SELECT algorithm, phase, count(*), sum(budget)::DOUBLE, sum(evaluations)::DOUBLE,
       count_if(stop_reason <> 'budget')::BIGINT, count(failure), sum(cpu_seconds)
FROM runs GROUP BY ALL ORDER BY algorithm, phase DESC
"""
_COST = """
SELECT algorithm, trial, first(varied) AS varied, count(*) AS runs, count(failure) AS failed,
       avg(score) FILTER (phase = 'search') AS score, avg(iterations) AS iterations,
       avg(cpu_seconds) AS cpu_seconds
FROM runs GROUP BY algorithm, config_id, trial
ORDER BY algorithm, score {direction} NULLS FIRST, trial
"""


def _score_form(results: Results) -> str:
    return RATE if results.objective.is_rate else SIZE


def _units(results: Results, score: float | None) -> float | None:
    return score if score is None or results.objective.is_rate else 10**score


def answer_sheet(results: Results) -> Sheet:
    rows = []
    for name, entry in results.answer["algorithms"].items():
        confirmed, baseline = entry["confirmed_score"] or {}, entry["baseline_score"] or {}
        scores = [entry["search_score"], *map(confirmed.get, ("value", "low", "high"))]
        rows.append(
            [
                name,
                entry["winner"] and settings_text(entry["winner_varied"]),
                *(_units(results, score) for score in (*scores, baseline.get("value"))),
                entry["failed_confirmation_runs"],
                entry["verdict"],
                entry["recommended"] and recommended(entry["verdict"]),
            ]
        )
    numbers = ("in search", "confirmed", "95% from", "to", "baseline")
    columns = {"entry": "", "winner": "", **dict.fromkeys(numbers, _score_form(results))}
    columns |= {"failed": COUNT, "verdict": "", "recommended": ""}
    unit = "share of runs" if results.objective.is_rate else "geometric mean of normalised MSE"
    caption = (
        f"{scope(results.answer)}: {results.objective.label} ({unit}). The search's score chose "
        "the winner, and so tends to flatter it. Failed confirmation runs took the worst score. "
        f"{warning(results, True)}"
    )
    return Sheet("answer", caption.strip(), columns, rows)


def comparison_sheet(results: Results) -> Sheet:
    entries = results.answer["algorithms"]

    def side(name: str) -> str:
        entry = entries[name]
        return name if entry["verdict"] == "same" else f"{name} {entry['contender']}"

    rows = [
        [
            side(pair["first"]),
            side(pair["second"]),
            pair["effect"],
            pair["difference"]["p"],
            pair["verdict"],
            *pair["by_problem"].values(),
            ", ".join(unequal(results.answer, pair)) or None,
        ]
        for pair in results.answer["comparisons"]
        if pair["verdict"] != "unconfirmed"
    ]
    columns = {"entry": "", "against": "", "difference": "", "p (Holm)": ".2g", "verdict": ""}
    columns |= dict.fromkeys(("wins", "ties", "losses"), COUNT) | {"carried by": "", "unequal": ""}
    caption = (
        "The entries on the same fresh seeds, each with the better of its winner and its baseline. "
        "Each 95% interval is for its own pair; p-values and verdicts allow for all the pairs. "
        "There is no p where every seed gave the same difference. Wins, ties and losses count "
        "problems, each tested alone at 5%. Without a problem that carries it, the verdict falls."
    )
    return Sheet("comparisons", caption, columns, rows)


def problem_sheet(results: Results, series: list[Series]) -> Sheet:
    figures = [
        {row["problem"]: row for row in results.database.rows(_PER_PROBLEM, selecting(results, s))}
        for s in series
    ]
    judged = results.manifest.problems_with_success
    rows = []
    for problem in results.manifest.sweep["problems"]:
        for each, found in zip(series, figures, strict=True):
            row = found[problem]
            r2 = [row[key] if row[key] > -1e299 else None for key in ("train_r2", "test_r2")]
            cells = [problem, each.name, each.phase, row["runs"], row["failed"], *r2, row["length"]]
            if judged:
                cells += _success(row) if problem in judged else [None] * len(_SUCCESS_COLUMNS)
            rows.append(cells)
    columns = {"problem": "", "configuration": "", "phase": "", "runs": COUNT, "failed": COUNT}
    columns |= {"training R²": R2, "test R²": R2, "nodes": "g"}
    caption = "Median R² and formula size."
    if judged:
        columns |= dict.fromkeys(_SUCCESS_COLUMNS, RATE)
        caption = "Median R² and formula size, and success rates with Wilson intervals."
    confirmed = all(each.phase == "confirm" for each in series)
    if results.manifest.data and not confirmed:
        caption += " In the search, a data file's test figures come from its validation rows."
    return Sheet("problems", f"{caption} {warning(results, confirmed)}".strip(), columns, rows)


def _success(row: dict[str, Any]) -> list[float]:
    hits, runs = row["hits"], row["runs"]
    return [hits / runs, *stats.wilson(hits, runs), row["test_hits"] / runs]


def audit_sheets(results: Results) -> list[Sheet]:
    database, unfinished = results.database, warning(results, True)
    spending = [list(row.values()) for row in database.rows(_AUDIT)]
    counts = dict.fromkeys(("runs", "granted", "spent", "ended early", "failed"), ",.0f")
    direction = "DESC" if results.objective.is_rate else "ASC"
    costs = [
        [
            row["algorithm"],
            row["trial"],
            settings_text(json.loads(row["varied"])),
            _units(results, row["score"]),
            *(row[key] for key in ("runs", "failed", "iterations", "cpu_seconds")),
        ]
        for row in database.rows(_COST.format(direction=direction))
    ]
    failures = [list(group.values()) for group in results.answer["failures"]]
    return [
        Sheet(
            "evaluations",
            f"Evaluations granted and spent, over all attempts. {unfinished}".strip(),
            {"entry": "", "phase": "", **counts, "CPU seconds": ",.1f"},
            spending,
        ),
        Sheet(
            "failures",
            "The most frequent failures. A failed run takes the worst score.",
            {"entry": "", "reason": "", "runs": COUNT, "a run to replay": ""},
            failures,
        ),
        _task_sheet(results),
        Sheet(
            "configurations",
            "Every configuration, best first, with its cost per run. A baseline that was no trial "
            f"heads its entry. A large pool costs time, but no evaluations. {unfinished}".strip(),
            {"entry": "", "trial": "d", "settings": "", "in search": _score_form(results)}
            | {"runs": COUNT, "failed": COUNT, "iterations": ",.0f", "CPU seconds": SIZE},
            costs,
        ),
    ]


def _task_sheet(results: Results) -> Sheet:
    tasks = {
        f"{name} {role}": entry[f"{role}_task"]
        for name, entry in results.answer["algorithms"].items()
        for role in ("winner", "baseline")
        if entry[role]
    }
    caption = (
        "What each configuration was given, together with any other function, and any weight of a "
        "variable, that its final formulas contain. "
    )
    if tasks and (unlike := differing(tasks.values())):
        caption += (
            f"These configurations differ in {listed(unlike)}, so a difference between them need "
            "not come from the way they search."
        )
    else:
        caption += "In these respects they are all alike."
    if any(":" in entry["use"] for entry in results.answer["algorithms"].values()):
        caption += " A plug-in's search is not held to its settings, and may have tried more."
    rows = [[name, *task.values()] for name, task in tasks.items()]
    return Sheet(
        "function-sets", caption, dict.fromkeys(("configuration", *TASK_SETTINGS), ""), rows
    )
