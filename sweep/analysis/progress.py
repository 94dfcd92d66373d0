"""How far a configuration's runs had come at each of some readings of a clock."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import engine
from sweep.analysis.database import Database
from sweep.analysis.traces import Clock, log_error_of

RUNS_OF = "counted WHERE config_id = $config_id AND phase = $phase"
_TRACES = f"""
SELECT problem, {{readings}} AS readings, {{first_hit}} AS first_hit,
       list_transform(trace, lambda step: {log_error_of("step.train_nmse")}) AS errors
FROM {RUNS_OF}
"""


class Progress(NamedTuple):
    """The tables have a row for each problem, and a column for each mark."""

    problems: list[str]
    runs: engine.Floats  # By problem.
    means: engine.Floats  # Of the training error, as a score.
    variances: engine.Floats
    hits: engine.Floats  # The runs that had succeeded.


def progress(
    database: Database,
    which: dict[str, Any],
    clock: Clock,
    marks: Sequence[float],
    tolerance: float,
) -> Progress:
    """`which` has a `config_id` and a `phase`.

    A run starts at the score 0, and each step of its trace changes that. So a sum over the runs at
    a mark is the sum of all changes up to it, and each step is looked at only once.
    """
    query = _TRACES.format(readings=clock.readings, first_hit=clock.first_hit(tolerance))
    table = database.table(query, which)
    names = table["problem"].combine_chunks().dictionary_encode()
    problem_of_run = names.indices.to_numpy()
    shape = len(names.dictionary), len(marks) + 1  # The last column is for what came too late.

    def summed_up(problems: Any, readings: engine.Floats, changes: Any = None) -> engine.Floats:
        cells = np.ravel_multi_index((problems, np.searchsorted(marks, readings)), shape)
        sums = np.bincount(cells, changes, shape[0] * shape[1]).reshape(shape)
        return sums.cumsum(axis=1, dtype=float)[:, :-1]

    traces = table["errors"].combine_chunks()
    run_of_step = traces.value_parent_indices().to_numpy()
    errors = traces.flatten().to_numpy()
    is_first = np.diff(run_of_step, prepend=-1) != 0
    before = np.where(is_first, 0, np.roll(errors, 1))
    steps = problem_of_run[run_of_step], _numbers(table["readings"].combine_chunks().flatten())

    runs = np.bincount(problem_of_run).astype(float)
    counts = runs[:, None]
    means = summed_up(*steps, errors - before) / counts
    squares = summed_up(*steps, errors**2 - before**2) / counts
    variances = np.maximum(squares - means**2, 0) * counts / np.maximum(counts - 1, 1)
    hits = summed_up(problem_of_run, _numbers(table["first_hit"].combine_chunks()))
    return Progress(names.dictionary.to_pylist(), runs, means, variances, hits)


def _numbers(readings: Any) -> engine.Floats:
    """A missing reading lies beyond every mark."""
    return np.asarray(readings.fill_null(np.inf).to_numpy())
