"""What a configuration's runs have recorded, as means over those runs."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

import engine
from sweep.analysis import stats
from sweep.analysis.database import Database
from sweep.analysis.progress import RUNS_OF

_MARKS = 60
_LARGEST = 1e100  # The squares of much larger values would overflow.
_RUNS = f"""
SELECT problem, evaluations, metrics, series FROM {RUNS_OF} AND metrics IS NOT NULL
ORDER BY problem, repetition
"""


class Course(NamedTuple):
    """One recorded figure. A mean comes as its value, and the two ends of its 95% interval."""

    runs: int  # Those with a finite value of it.
    last: engine.Floats  # The mean of their last values.
    marks: engine.Floats  # Evaluations. There are none unless it was recorded as the runs went on.
    means: engine.Floats  # By mark.
    ended: engine.Floats  # By mark, the share of the runs that had ended before it.
    has_gaps: bool  # Whether values that are not finite were passed over.


class _Points(NamedTuple):
    """One run's finite values of a figure."""

    problem: str
    end: float  # The run's evaluations.
    evaluations: engine.Floats
    values: engine.Floats


def courses(database: Database, which: dict[str, Any]) -> dict[str, Course]:
    """By name. `which` has a `config_id` and a `phase`."""
    table = database.table(_RUNS, which)
    series = _series_by_run(table["series"].combine_chunks())
    found: dict[str, list[_Points]] = defaultdict(list)
    with_gaps = set()
    for run, row in enumerate(table.drop_columns("series").to_pylist()):
        for metric in row["metrics"]:
            name, end = metric["name"], row["evaluations"] or 0
            points = series.get((run, name))
            if points is None:
                points = np.array([[end], [metric["value"]]], float)
            if not (is_finite := np.isfinite(points[1])).all():
                with_gaps.add(name)
            if is_finite.any():
                evaluations, values = points[:, is_finite]
                end = max(end, points[0, -1])
                values = values.clip(-_LARGEST, _LARGEST)
                found[name].append(_Points(row["problem"], end, evaluations, values))
    return {name: _course(runs, name in with_gaps) for name, runs in found.items()}


def _series_by_run(column: Any) -> dict[tuple[int, str], engine.Floats]:
    """By row and name, the evaluations above the values. A null is NaN."""
    named = column.flatten()
    lists = named.field("points")
    points = np.array([each.to_numpy(False) for each in lists.flatten().flatten()], float)
    pieces = np.split(points, lists.value_lengths().to_numpy().cumsum(), axis=1)
    runs = column.value_parent_indices().to_pylist()
    keys = zip(runs, named.field("name").to_pylist(), strict=True)
    return dict(zip(keys, pieces[:-1], strict=True))


def _course(runs: list[_Points], has_gaps: bool) -> Course:
    """Every mark has the same runs: the first is where all have begun, and none drops out."""
    first, end = max(run.evaluations[0] for run in runs), max(run.end for run in runs)
    is_a_curve = first < end and any(len(run.values) > 1 for run in runs)
    marks = np.linspace(first, end, _MARKS if is_a_curve else 0)
    readings = np.append(marks, np.inf)
    values = np.array(
        [run.values[np.searchsorted(run.evaluations, readings, "right") - 1] for run in runs]
    )
    means = _means(values, np.array([run.problem for run in runs]))
    ended = (np.array([run.end for run in runs])[:, None] < marks).mean(axis=0)
    return Course(len(runs), means[-1], marks, means[:-1], ended, has_gaps)


def _means(values: engine.Floats, problems: Any) -> engine.Floats:
    """Of each column. Problems weigh equally, as they do in a verdict."""
    strata = [values[problems == name] for name in np.unique(problems)]
    means = np.array([each.mean(axis=0) for each in strata])
    variances = np.array([each.var(axis=0, ddof=min(len(each) - 1, 1)) for each in strata])
    counts, magnitude = list(map(len, strata)), float(np.abs(values).max()) or 1.0
    return np.array(
        [
            stats.from_moments(mean, variance, counts, magnitude=magnitude)[:3]
            for mean, variance in zip(means.T.tolist(), variances.T, strict=True)
        ]
    )
