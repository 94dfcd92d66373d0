"""The report's tables."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from sweep import stats
from sweep.report.exhibits import COUNT, R2, RATE, SIZE, Sheet
from sweep.report.series import RUNS_OF, Series, selecting, warning
from sweep.wording import TASK_SETTINGS, scope, settings_text

if TYPE_CHECKING:
    from sweep.results import Results

# A run with no finite figure ranks last, so that it pulls the median down instead of vanishing.
_PER_PROBLEM = f"""
SELECT problem, count(*) AS runs,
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
SELECT algorithm, trial, first(varied) AS varied, count(*) AS runs,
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
                entry["verdict"],
            ]
        )
    numbers = ("in search", "confirmed", "95% from", "to", "baseline")
    columns = {"entry": "", "best settings": "", **dict.fromkeys(numbers, _score_form(results))}
    unit = "share of runs" if results.objective.is_rate else "geometric mean of normalised MSE"
    caption = (
        f"{scope(results.answer)}: {results.objective.label} ({unit}). The search's score chose "
        f"the winner, and so tends to flatter it. {warning(results, True)}"
    )
    return Sheet("answer", caption.strip(), columns | {"verdict": ""}, rows)


def comparison_sheet(results: Results) -> Sheet:
    rows = [
        [pair["first"], pair["second"], pair["effect"], pair["difference"]["p"], pair["verdict"]]
        for pair in results.answer["comparisons"]
        if pair["verdict"] != "unconfirmed"
    ]
    columns = {"winner of": "", "against": "", "difference": "", "p (Holm)": ".2g", "verdict": ""}
    caption = (
        "The entries' winners on the same fresh seeds. Each 95% interval is for its own pair; "
        "p-values and verdicts allow for all the pairs."
    )
    return Sheet("comparisons", caption, columns, rows)


def problem_sheet(results: Results, series: list[Series]) -> Sheet:
    figures = [
        {row["problem"]: row for row in results.database.rows(_PER_PROBLEM, selecting(results, s))}
        for s in series
    ]
    rows = []
    for problem in results.manifest.sweep["problems"]:
        for each, found in zip(series, figures, strict=True):
            row = found[problem]
            r2 = [row[key] if row[key] > -1e299 else None for key in ("train_r2", "test_r2")]
            success = row["hits"] / row["runs"], *stats.wilson(row["hits"], row["runs"])
            rest = row["test_hits"] / row["runs"], row["length"]
            rows.append([problem, each.name, each.phase, row["runs"], *r2, *success, *rest])
    columns = {"problem": "", "configuration": "", "phase": "", "runs": COUNT}
    columns |= {"training R²": R2, "test R²": R2}
    columns |= dict.fromkeys(("success", "95% from", "to", "test success"), RATE) | {"nodes": "g"}
    caption = "Median R² and formula size, and success rates with Wilson intervals."
    confirmed = all(each.phase == "confirm" for each in series)
    if results.manifest.data and not confirmed:
        caption += " In the search, a data file's test figures come from its validation rows."
    return Sheet("problems", f"{caption} {warning(results, confirmed)}".strip(), columns, rows)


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
            *(row[key] for key in ("runs", "iterations", "cpu_seconds")),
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
            | {"runs": COUNT, "iterations": ",.0f", "CPU seconds": SIZE},
            costs,
        ),
    ]


def _task_sheet(results: Results) -> Sheet:
    rows: list[list[Any]] = [
        [f"{name} {role}", *(entry[role].get(key) for key in TASK_SETTINGS)]
        for name, entry in results.answer["algorithms"].items()
        for role in ("winner", "baseline")
        if entry[role]
    ]
    differing = [
        key for i, key in enumerate(TASK_SETTINGS, 1) if any(r[i] != rows[0][i] for r in rows)
    ]
    caption = "All these configurations have the same function set, terminals and fitness."
    if differing:
        caption = (
            f"These configurations differ in {', '.join(differing)}, so a difference between them "
            "need not come from the way they search."
        )
    return Sheet(
        "function-sets", caption, dict.fromkeys(("configuration", *TASK_SETTINGS), ""), rows
    )
