"""The report's tables that set the entries side by side."""

from sweep.analysis.findings import Findings
from sweep.analysis.rank_sentences import why_no_claim
from sweep.analysis.sentences import scope
from sweep.analysis.standings import ACCURATE_R2
from sweep.report.items import COUNT, R2, RATE, SIZE, Table
from sweep.text.phrases import listed

_REPEATS = {True: "yes", False: "no", None: "not known"}


def standings_table(findings: Findings) -> Table:
    """It has no rows until two or more entries are confirmed."""
    answer = findings.conclusions
    ranks = answer.ranking.mean_ranks if answer.ranking else {}
    rows = []
    for name, rank in ranks.items():
        each = answer.standings[name]
        quality = each.recovered, each.accurate, each.test_r2, each.size
        rows.append([name, rank, *quality, each.cpu_seconds, each.evaluations])
    columns = {"entry": "", "mean rank": ".2f", "recovered": RATE, "accurate": RATE}
    columns |= {"test R²": R2, "size": "g", "CPU seconds": SIZE, "evaluations": ",.0f"}
    caption = (
        f"{scope(answer)}. Ranks are by {answer.objective.label} on each problem, and 1 is best. "
        "Recovered is the share of runs that found the true formula, where that is known, and "
        f"accurate the share with a test R² above {ACCURATE_R2}. Test R² and size are medians over "
        "the problems, and CPU seconds and evaluations are means. A dash means that there is no "
        "such figure."
    )
    return Table("ranking", caption, columns, rows)


def pair_table(findings: Findings) -> Table:
    ranking = findings.conclusions.ranking
    columns = {
        "entry": "",
        "against": "",
        **dict.fromkeys(("ahead on", "level on", "behind on"), COUNT),
    }
    columns |= {"p": ".2g", "p (Holm)": ".2g", "on problems like these": ""}
    if ranking is None or ranking.problems == 1:
        return Table("rank-tests", "", columns, [])
    rows = [
        [
            *(pair.first, pair.second, pair.wins, pair.ties, pair.losses, pair.p, pair.p_holm),
            pair.verdict if ranking.generalises else "no claim",
        ]
        for pair in ranking.pairs
    ]
    caption = (
        "Wilcoxon's signed-rank test on the entries' mean scores, with each of "
        f"{ranking.tested_problems:,} different problems as one observation. The counts compare "
        "those means, without a test."
    )
    if ranking.generalises and ranking.seen_in_tuning:
        caption += f" Left out, as tuning saw them or their like: {listed(ranking.seen_in_tuning)}."
    if ranking.alike:
        groups = "; ".join(" = ".join(group) for group in ranking.alike)
        caption += f" These have the same formula or data, and count as one: {groups}."
    if ranking.friedman:
        caption += (
            f" Friedman's test of all entries gives a statistic of {ranking.friedman.statistic:.3g}"
            f" and p = {ranking.friedman.p:.2g}; a verdict needs both p-values below 0.05."
        )
    if not ranking.generalises:
        caption += f" Nothing is claimed of other problems: {why_no_claim(ranking)}."
    return Table("rank-tests", caption, columns, rows)


def outside_table(findings: Findings) -> Table:
    rows = [
        [name, entry.use, entry.version, _REPEATS[entry.repeats]]
        for name, entry in findings.conclusions.entries.items()
        if entry.is_outside
    ]
    caption = (
        "Methods from outside the engine. To see whether one repeats, a short run is made twice."
    )
    columns = dict.fromkeys(("entry", "method", "version", "repeats under a seed"), "")
    return Table("outside-methods", caption, columns, rows)
