"""The report's tables that set the entries side by side."""

from typing import Any

from sweep.analysis.answer import Judgement, RankedPair
from sweep.analysis.failure_sentences import failed_contenders
from sweep.analysis.findings import Findings
from sweep.analysis.rank_sentences import NO_CLAIM
from sweep.analysis.sentences import scope
from sweep.analysis.standings import ACCURATE_R2
from sweep.report.cells import COUNT, FIGURE, P_VALUE, R2, RATE, Failed
from sweep.report.items import Column, Table, numbers, texts
from sweep.text.phrases import count, p_text


def standings_table(findings: Findings) -> Table:
    """It has no rows until two or more entries are confirmed."""
    answer = findings.conclusions
    ranks = answer.ranking.mean_ranks if answer.ranking else {}
    rows = []
    for name, rank in ranks.items():
        each = answer.standings[name]
        quality: list[Any] = [each.recovered, each.accurate, each.test_r2, each.size]
        if (side := answer.entries[name].contender) and side.spending.all_failed:
            quality = [None, Failed(), Failed(), None]
        rows.append([name, rank, *quality, each.cpu_seconds, each.evaluations])
    columns = [
        *(Column("entry"), Column("mean rank", ".2f")),
        *numbers(RATE, "recovered", "accurate"),
        *(Column("test R²", R2), Column("size", "g")),
        *(Column("CPU seconds", FIGURE), Column("evaluations", COUNT)),
    ]
    caption = (
        f"{scope(answer)}. Ranks are by {answer.objective.label} on each problem, and 1 is best. "
        "Recovered is the share of runs that found the true formula, where that is known, and "
        f"accurate the share with a test R² above {ACCURATE_R2}. Test R² and size are medians over "
        "the problems, and CPU seconds and evaluations are means. A dash means that there is no "
        "such figure."
    )
    caption = " ".join([caption, *failed_contenders(answer.entries.values())])
    return Table("ranking", caption, columns, rows)


def pair_table(findings: Findings) -> Table:
    ranking = findings.conclusions.ranking
    columns = [
        *texts("entry", "against"),
        *numbers(COUNT, "ahead on", "level on", "behind on"),
        *numbers(P_VALUE, "p", "p (Holm)"),
        Column("on problems like these"),
    ]
    if ranking is None or ranking.problems == 1:
        return Table("rank-tests", "", columns, [])
    rows = [
        [
            *(pair.first, pair.second, pair.wins, pair.ties, pair.losses, pair.p, pair.p_holm),
            _verdict_words(pair) if ranking.generalises else "no claim",
        ]
        for pair in ranking.pairs
    ]
    caption = (
        "Wilcoxon's signed-rank test on the entries' mean scores, with each of "
        f"{ranking.tested_problems:,} different problems as one observation. The counts compare "
        "those means, without a test."
    )
    if ranking.generalises and ranking.seen_in_tuning:
        seen = count(len(ranking.seen_in_tuning), "problem")
        caption += f" Tuning saw {seen} or their like, and those are left out."
    if ranking.alike:
        caption += (
            " Problems with the same formula or data count as one, such as "
            f"{ranking.alike[0][0]} and {ranking.alike[0][1]}."
        )
    if ranking.friedman:
        caption += (
            f" Friedman's test of all entries gives a statistic of {ranking.friedman.statistic:.3g}"
            f" and {p_text(ranking.friedman.p)}; a verdict needs both p-values below 0.05."
        )
    if not ranking.generalises:
        caption += f" Nothing is claimed of other problems: {NO_CLAIM}."
    caption = " ".join([caption, *failed_contenders(findings.conclusions.entries.values())])
    return Table("rank-tests", caption, columns, rows, keys=2)


def _verdict_words(pair: RankedPair) -> str:
    return Judgement(pair.verdict, negligible=pair.negligible).words
