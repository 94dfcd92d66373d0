"""The report's tables with a row for each problem."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sweep.analysis import stats, verdicts
from sweep.analysis.answer import Side, scores_of
from sweep.analysis.by_problem import Place, places
from sweep.analysis.findings import Findings
from sweep.analysis.sentences import leading_comparisons, scope
from sweep.analysis.verdicts import finite_ends
from sweep.report.answer_tables import score_form
from sweep.report.cells import COUNT, R2, RATE, Estimate, Failed, Marked
from sweep.report.items import Column, Row, Table, estimates, numbers, texts
from sweep.report.series import Series, unconfirmed
from sweep.spec.objectives import Objective
from sweep.text.phrases import listed

_FAILURES = (
    "‡ marks a mean in which a failed run, or an error that is not finite, counts as the worst."
)
# A run with no finite figure ranks last, so that it pulls the median down instead of vanishing.
_FIGURES = """
SELECT config_id, phase, problem, count(*) AS runs, count(failure) AS failed, favg(score) AS score,
       median(coalesce(train_r2, -1e300)) AS train_r2, median(coalesce(test_r2, -1e300)) AS test_r2,
       count_if(success)::BIGINT AS hits, count_if(test_success)::BIGINT AS test_hits,
       median(formula_length) AS length, median(size) AS size,
       avg(recovered::INT) AS recovered
FROM counted WHERE config_id IN (SELECT unnest(?)) GROUP BY ALL
"""
_DESCRIBING = 5  # The columns of the detail table that stand before its results.


def main_table(findings: Findings, series: list[Series]) -> Table:
    """Problems by methods: the entries' contenders, or one entry's winner and baseline."""
    answer = findings.conclusions
    if not answer.is_confirmed:
        return _unconfirmed_table(findings, series)
    entries = answer.entries
    objective = answer.objective
    if len(entries) > 1:
        order = answer.ranking.mean_ranks if answer.ranking else entries
        sides = {name: answer.contenders[name] for name in order}
    else:
        [entry] = entries.values()
        sides = {entry.name_of(side): side for side in entry.sides}
    rows = []
    scores = scores_of(sides).values()
    for problem in answer.problems:
        found = places([each.on(problem) for each in scores], objective)
        shares = [
            side.failed[problem] * len(answer.problems) / side.spending.runs
            for side in sides.values()
        ]
        rows.append([problem, *_with_failures(_marked(objective, found), shares)])

    caption = [f"{scope(answer)}: {objective.label} ({objective.unit})."]
    if len(entries) > 1 and any(len(entry.sides) > 1 for entry in entries.values()):
        caption.append("Each entry has the better of its winner and its baseline.")
    if len(sides) > 1:
        caption.append("The best of each row is bold.")
        holm = ", with Holm's correction within the row" if len(sides) > 2 else ""
        caption.append(f"† marks one that is worse than the best in a paired test at 5%{holm}.")
    if any(any(side.failed.values()) for side in sides.values()):
        caption.append(_FAILURES)
    means = [verdicts.mean_score(each, objective).value for each in scores]
    shares = [sum(side.failed.values()) / side.spending.runs for side in sides.values()]
    total = ["all problems", *_with_failures(_with_the_best(objective, means), shares)]
    totals = [total] if len(rows) > 1 else []
    columns = _columns(objective, list(sides), has_tests=len(sides) > 1)
    return Table("by-problem", " ".join(caption), columns, rows, totals=totals)


def _unconfirmed_table(findings: Findings, series: list[Series]) -> Table:
    """Without tests, since the runs that chose a trial cannot also judge it."""
    objective = findings.objective
    scores = _by_problem(findings, series)
    is_mixed = len({each.phase for each in series}) > 1
    rows = []
    for problem in findings.manifest.sweep["problems"]:
        own = [found.get(problem) for found in scores]
        if any(own):
            means = [row["score"] if row else None for row in own]
            shares = [row["failed"] / row["runs"] if row else 0 for row in own]
            cells = _with_the_best(objective, means, marks=not is_mixed)
            rows.append([problem, *_with_failures(cells, shares)])
    caption = [f"{objective.label.capitalize()} on each problem ({objective.unit})."]
    if is_mixed:
        early = listed([each.name for each in series if each.phase != "confirm"])
        caption.append(f"For {early} it is from the search, and cannot be compared with the rest.")
    elif len(series) > 1:
        caption.append("The best of each row is bold, without a test.")
    if any(each.failed for each in series):
        caption.append(_FAILURES)
    about = " ".join(caption) + unconfirmed(is_mixed)
    columns = _columns(objective, [each.name for each in series], has_tests=False)
    return Table("by-problem", about, columns, rows)


def _columns(objective: Objective, names: list[str], has_tests: bool) -> list[Column]:
    first = Column("problem's name" if "problem" in names else "problem")
    holds = Marked if has_tests else None
    return [first, *(Column(name, score_form(objective), holds) for name in names)]


def _marked(objective: Objective, found: list[Place]) -> list[Marked]:
    has_rivals = len(found) > 1
    return [
        Marked(objective.in_units(place.score), has_rivals and place.is_best, place.is_behind)
        for place in found
    ]


def _with_failures(
    cells: Sequence[Marked | None], shares: Sequence[float]
) -> list[Marked | Failed | None]:
    """`shares` says how many of each cell's runs failed."""
    return [
        Failed() if share == 1 else cell and cell._replace(has_failures=share > 0)
        for cell, share in zip(cells, shares, strict=True)
    ]


def _with_the_best(
    objective: Objective, means: list[Any], marks: bool = True
) -> list[Marked | None]:
    ranks = [objective.rank(mean) for mean in means if mean is not None]
    best = min(ranks) if marks and len(ranks) > 1 else None
    return [
        None if mean is None else Marked(objective.in_units(mean), objective.rank(mean) == best)
        for mean in means
    ]


def _by_problem(findings: Findings, series: list[Series]) -> list[dict[str, dict[str, Any]]]:
    """For each series, its figures on each problem."""
    found: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for row in findings.database.rows(_FIGURES, [[each.config_id for each in series] or [""]]):
        found[row["config_id"], row["phase"]][row["problem"]] = row
    return [found[each.config_id, each.phase] for each in series]


def effect_size_table(findings: Findings) -> Table:
    """Each winner against its baseline, and the leading entry against each of the others."""
    answer = findings.conclusions
    pairs: dict[str, list[Side]] = {
        f"{name}: winner against baseline": entry.sides
        for name, entry in answer.entries.items()
        if entry.is_confirmed and len(entry.sides) > 1
    }
    for pair in leading_comparisons(answer):
        names = pair.first.name, pair.second.name
        pairs[" against ".join(names)] = [answer.contenders[name] for name in names]
    sizes = [_effect_sizes(answer.objective, *sides) for sides in pairs.values()]
    rows = [[name, *(each[name] for each in sizes)] for name in answer.problems if sizes]
    caption = (
        "Effect size on each problem: the A₁₂ of Vargha and Delaney (2000). It is the chance that "
        f"a confirmation run of the first has a better {answer.objective.label} than one of the "
        "second, with a tie counting half. So 0.5 is no effect, and 1 is a win in every pair."
    )
    if answer.comparisons and any(len(entry.sides) > 1 for entry in answer.entries.values()):
        caption += " Between entries, each has the better of its winner and its baseline."
    return Table("effect-sizes", caption, [Column("problem"), *numbers(".2f", *pairs)], rows)


def _effect_sizes(objective: Objective, first: Side, second: Side) -> dict[str, float]:
    """By problem."""
    own, other = scores_of({"first": first, "second": second}).values()
    costs = (objective.sign * objective.rounded(each.runs) for each in (own, other))
    return dict(zip(own.problems, map(stats.a12, *costs), strict=True))


def detail_table(findings: Findings, series: list[Series]) -> Table:
    """A row for each problem and configuration."""
    figures = _by_problem(findings, series)
    judged = findings.manifest.problems_with_success
    rows: list[Row] = []
    for problem in findings.manifest.sweep["problems"]:
        for each, found in zip(series, figures, strict=True):
            if (row := found.get(problem)) is None:  # It serves in another phase.
                continue
            r2 = [row[key] if row[key] > -1e299 else None for key in ("train_r2", "test_r2")]
            cells = [problem, each.name, each.phase, row["runs"], row["failed"], *r2, row["length"]]
            cells += [row["size"], row["recovered"]]
            if judged:
                cells += _success(row) if problem in judged else [None, None]
            if row["failed"] == row["runs"]:
                cells[_DESCRIBING:] = [None] * (len(cells) - _DESCRIBING)
            rows.append(cells)
    columns = [
        *texts("problem", "configuration", "phase"),
        *numbers(COUNT, "runs", "failed"),
        *numbers(R2, "training R²", "test R²"),
        *numbers("g", "nodes", "size"),
        Column("recovered", RATE),
    ]
    if judged:
        columns += [*estimates(RATE, "success"), Column("test success", RATE)]
    caption = (
        "Median R², nodes of the engine's tree and size of the formula as SRBench counts it, and "
        "the share of runs that recovered the true formula."
    )
    if judged:
        tolerance = findings.manifest.sweep["tolerance"]
        caption += f" A success comes within {tolerance:g} of every point."
    confirmed = all(each.phase == "confirm" for each in series)
    if findings.manifest.data and not confirmed:
        caption += " In the search, a data file's test figures come from its validation rows."
    return Table("problems", caption + unconfirmed(confirmed), columns, rows, keys=2)


def _success(row: dict[str, Any]) -> list[Any]:
    hits, runs = row["hits"], row["runs"]
    rate, low, high = stats.rate_interval(hits, runs)
    return [Estimate(rate, *finite_ends(low, high)), row["test_hits"] / runs]
