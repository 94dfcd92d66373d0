"""The end of a fit: what the searches found is fitted to all rows, and gets its figures."""

import numpy as np

from sweep.fitting import losses
from sweep.fitting.band import Band
from sweep.fitting.dependence import Dependence
from sweep.fitting.finder import Candidate
from sweep.fitting.front import Finisher, Pick, shortlist
from sweep.fitting.guesses import FittedGuess
from sweep.fitting.members import freed
from sweep.fitting.outcome import TableFit
from sweep.fitting.searching import Searches
from sweep.fitting.task import Positions
from sweep.fitting.validation import Errors, Trial, cross_validation


def finished_fit(
    searches: Searches,
    members: list[Candidate],
    outliers: Positions,
    trial: Trial,
    dependence: Dependence | None,
    guesses: list[FittedGuess],
    pick: Pick | None,
) -> TableFit:
    """Fit what was found to all rows but the outliers."""
    was_stopped = searches.was_stopped
    rows = np.delete(np.arange(len(searches.task.y)), outliers)
    groups = dependence.groups if dependence else None

    def finisher(leader: Candidate) -> Finisher:
        if losses.follows_the_formula(searches.task):
            searches.weigh(losses.final_weights(searches.task, searches.finder, leader, rows))
        task, is_complete = searches.task.take(rows), searches.knowledge.is_complete
        return Finisher(task, searches.finder, rows, trial.folds, groups, is_complete)

    lines = shortlist(finisher(members[0]), members)
    preferred = lines.chosen
    lines = lines if pick is None else lines.with_pick(pick)
    if lines.chosen.candidate is not members[0] and losses.follows_the_formula(searches.task):
        lines = lines.with_chosen(finisher(lines.chosen.candidate).line(lines.chosen.candidate))
    chosen = lines.chosen

    table, task = searches.task, searches.task.take(rows)
    validation = None
    if trial.is_complete:
        validation = cross_validation(table, searches.finder, outliers, trial, dependence)
    if chosen.shown.is_exact:  # It leaves no errors that could depend on each other.
        dependence = None
    return TableFit(
        task=task,
        knowledge=searches.knowledge,
        chosen=chosen.shown,
        preferred=chosen.shown if chosen.candidate is preferred.candidate else preferred.shown,
        front=[line.shown for line in lines.front],
        rivals=[line.shown for line in lines.rivals],
        guesses=[Errors.of(task, each.model.predict(task.x, task.experiments)) for each in guesses],
        band=Band.of(task, freed(task, chosen.finished), chosen.shown.constants, bool(dependence)),
        set_aside=table.take(outliers),
        dependence=dependence,
        validation=validation,
        was_stopped=was_stopped,
    )
