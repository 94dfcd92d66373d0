"""One formula for one table, without a sweep: what `symsweep fit` and `SymbolicRegressor` do."""

import math

import numpy as np

from sweep.fitting.outcome import FrontMember, TableFit, finished_fit
from sweep.fitting.searching import Effort, Searches
from sweep.fitting.task import FEWEST_ROWS, Task
from sweep.fitting.validation import cross_validation, draw_folds

__all__ = ["FEWEST_ROWS", "Effort", "FrontMember", "Searches", "TableFit", "Task", "fit_table"]


def fit_table(searches: Searches) -> TableFit:
    """Search, choose and fit. Once `searches` is stopped, this ends with the best so far."""
    task = searches.task
    every_row = np.arange(len(task.y))
    folds = draw_folds(task, searches.seed)

    # Each fold has a search of its own that never sees it, so that its error there is honest.
    others = [np.delete(every_row, fold) for fold in folds]
    repeats = math.ceil(searches.width / len(folds))
    found = searches.run(others * repeats, known=[])
    by_fold = found
    if repeats > 1:
        by_fold = [searches.merge(rows, found[at :: len(folds)]) for at, rows in enumerate(others)]
    validation = None
    if not searches.was_stopped:
        validation = cross_validation(task, folds, [members[0].tree for members in by_fold])

    # Searches on all rows go on from all that those found.
    known = searches.merge(every_row, by_fold)
    final = searches.run([every_row] * searches.width, known)
    members = searches.merge(every_row, [known, *final])
    return finished_fit(task, searches.discovery, members, validation, searches.was_stopped)
