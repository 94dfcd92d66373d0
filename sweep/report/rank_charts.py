"""Figures that set the entries side by side, across problems."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

import engine
from sweep.analysis.answer import Answer, scores_of
from sweep.analysis.failure_sentences import failed_contenders
from sweep.analysis.findings import Findings
from sweep.analysis.rank_sentences import NO_CLAIM
from sweep.report import drawing
from sweep.report.critical_difference import draw_critical_difference, joined_groups
from sweep.report.items import Chart
from sweep.spec.objectives import OBJECTIVES
from sweep.text.phrases import count, listed

_HEIGHT = 2.2
_GAPS = {  # By scale: the caption's words for a gap to the best, and the axis.
    "ratio": ("this factor", "{} ÷ the best entry's"),
    "rate": ("this many points", "points behind the best"),
    "plain": ("this much", "{} behind the best"),
}
_COSTS = {  # By field of a standing: a file's name, the axis, and the caption's words.
    "size": ("size", "size (nodes)", "the median size of its formulas"),
    "cpu_seconds": ("cpu-time", "CPU seconds a run", "its mean CPU time"),
}


def rank_charts(findings: Findings) -> Iterator[Chart]:
    failures = failed_contenders(findings.conclusions.entries.values())
    for chart in _charts(findings.conclusions):
        yield replace(chart, caption=" ".join([chart.caption, *failures]))


def _charts(answer: Answer) -> Iterator[Chart]:
    ranking = answer.ranking
    if ranking is None:
        return
    if ranking.problems > 1:
        bars = "A bar joins the entries at its dots, which the tests cannot tell apart."
        if not joined_groups(ranking):
            bars = "The tests tell all entries apart, so no bar joins any."
        if ranking.tested_problems < ranking.problems:
            bars += f" The tests are over {ranking.tested_problems:,} different, unseen problems."
        if not ranking.generalises:
            bars = f"There are no bars, as nothing is claimed of other problems: {NO_CLAIM}."
        yield Chart(
            "critical-difference",
            f"Mean ranks by {answer.objective.label} over {ranking.problems:,} problems. {bars}",
            partial(draw_critical_difference, ranking),
        )
        near = _GAPS[answer.objective.scale][0]
        yield Chart(
            "performance-profile",
            f"Performance profile: the share of problems on which an entry's "
            f"{answer.objective.label} is within {near} of the best entry's. Higher is better.",
            partial(drawing.one_panel, _HEIGHT, _draw_profile, answer),
        )
    for field, (name, _, words) in _COSTS.items():
        lacking = [entry for entry, s in answer.standings.items() if not getattr(s, field)]
        if len(lacking) < len(answer.standings):
            left_out = f" Left out, for lack of that: {listed(lacking)}." if lacking else ""
            yield Chart(
                f"error-against-{name}",
                f"Each entry's test error (geometric mean) against {words}.{left_out}",
                partial(drawing.one_panel, _HEIGHT, _draw_trade_off, answer, field),
            )


def gaps_to_the_best(answer: Answer) -> dict[str, engine.Floats]:
    """By entry: how far its mean score lies behind the best entry's, on each problem."""
    scores = scores_of(answer.contenders)
    costs = {name: answer.objective.sign * each.runs.mean(axis=1) for name, each in scores.items()}
    best = np.min(list(costs.values()), axis=0)
    return {name: answer.objective.rounded(each - best) for name, each in costs.items()}


def _label(answer: Answer, name: str) -> str:
    side = answer.entries[name].contender
    failed = side.spending.failed if side else 0
    return f"{name}, {count(failed, 'failed run')}" if failed else name


def _draw_profile(axes: Axes, answer: Answer) -> drawing.Legend:
    gaps = gaps_to_the_best(answer)
    objective = answer.objective
    end = 1.05 * max(*(each.max() for each in gaps.values()), objective.margin) or 1.0
    handles = {}
    for number, (name, each) in enumerate(gaps.items()):
        steps = np.unique([0, *each, end])
        shares = (each <= steps[:, None]).mean(axis=1)
        (handles[_label(answer, name)],) = axes.step(
            100 * steps if objective.is_rate else objective.in_units(steps),
            shares,
            where="post",
            markevery=(0.04 * number, 0.25),
            **drawing.line_style(number),
        )
    label = _GAPS[objective.scale][1].format(drawing.plain(objective.label))
    axes.set(xlabel=label, ylabel="share of problems", ylim=(-0.02, 1.02))
    if objective.scale == "ratio":
        axes.set_xscale("log")
        drawing.log_ticks(axes.xaxis, 1, 10**end, most=6)
    axes.yaxis.set_major_formatter(drawing.percent())
    return handles


def _draw_trade_off(axes: Axes, answer: Answer, field: str) -> drawing.Legend:
    label = _COSTS[field][1]
    handles = {}
    for number, (name, standing) in enumerate(answer.standings.items()):
        if cost := getattr(standing, field):
            handles[_label(answer, name)] = axes.scatter(
                cost,
                standing.test_error,
                36,
                drawing.colour(number),
                marker=drawing.marker(number),
                edgecolors="w",
                linewidths=0.5,
            )
    low, high = axes.dataLim.x0 / 1.5, axes.dataLim.x1 * 1.5
    axes.set(xlabel=label, xscale="log", xlim=(low, high))
    drawing.log_ticks(axes.xaxis, low, high, most=6)
    drawing.score_axis(axes, OBJECTIVES["test_error"])
    return handles
