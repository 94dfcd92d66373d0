"""What a reader must know before trusting a fit, in the same words wherever it is shown."""

import shlex
from collections.abc import Sequence

import numpy as np

from sweep.data.clusters import near_equal_rows
from sweep.fitting.levels import at_nearest_level, distinct_readings
from sweep.fitting.outcome import TableFit
from sweep.fitting.task import FEWEST_ROWS, Task
from sweep.text.phrases import count, listed

_CLEARLY = 1.1  # A ratio of RMS errors.
_FAR_WORSE = 3.0  # The same.
_MOST_NAMED = 12  # Rows in one sentence.
_INPUTS_OF_A_ROW = 3  # So many name it, if the formula has none.
_REPEATS = 3  # Rows for each distinct reading, from which the repeats are worth a word.
_ONE_STEP = 2  # Distinct readings.
_POOR = 0.95  # An R² below which a column that was left out is worth a try.
_LONG = 25  # Nodes.
_NOISELESS = 1e-5  # A share of the target's variation that measurements seldom leave.
_NEIGHBOURS = 1000  # Rows that are searched for their nearest,
_ALIKE = 0.5  # and the correlation of their errors that noise does not give.
_GIVEN_POLE = "It has a pole between the rows: one of its divisors passes through 0."
_APPROXIMATION = (
    "These rows seem to have little or no noise, and yet this long formula does not fit them "
    "exactly. It is probably only an approximation of their law, and of no use beyond the rows."
)
POLE = "It has a pole, ends or grows very fast between or just beyond the rows."
_SET_ASIDE = "The formula is fitted to the other rows alone."
_PULLING = "That pulls at the fit. Remove any row that is a mistake, or use the robust loss."


def cautions(fit: TableFit) -> list[str]:
    """Each is a sentence or a few. A fit that can be taken as it stands has none."""
    pole = _GIVEN_POLE if fit.knowledge.is_complete else POLE
    sentences = [pole] if fit.chosen.may_blow_up else []
    sentences += [_APPROXIMATION] if _is_an_approximation(fit) else []
    sentences += _of_undetermined(fit)
    for rows, advice in (fit.set_aside, _SET_ASIDE), (fit.pulling, _PULLING):
        if len(rows.y):
            sentences.append(f"{_far_off(fit, rows)} {advice}")
    sentences += _of_dependence(fit) or _of_few_readings(fit)
    return [*sentences, *_of_few_values(fit), *_of_validation(fit)]


def suggestions(fit: TableFit, left_out_labels: Sequence[str]) -> list[str]:
    """For a poor fit, if columns of text that sort the rows into groups were left out."""
    if fit.task.per or not left_out_labels or (fit.chosen.errors.r2 or 0) >= _POOR:
        return []
    options = " or ".join(f"--per {shlex.quote(name)}" for name in left_out_labels[:3])
    return [
        "The fit is poor, and text was left out. If that names experiments or groups, each may "
        f"have constants of its own: try {options}."
    ]


def _is_an_approximation(fit: TableFit) -> bool:
    """Noise would leave a larger error, and one that differs from a row to its nearest."""
    chosen, task = fit.chosen, fit.task
    if chosen.is_exact or chosen.size < _LONG or fit.knowledge.is_complete:
        return False
    if (chosen.errors.nmse or 0) < _NOISELESS:
        return True
    if fit.dependence or task.per or not chosen.used_inputs:
        return False
    some = task.take(np.random.default_rng(0).permutation(len(task.y))[:_NEIGHBOURS])
    ranks = some.x[:, chosen.used_inputs].argsort(axis=0).argsort(axis=0)
    distances = sum(np.square(column[:, None] - column) for column in ranks.T)
    nearest = np.argsort(distances, axis=1)[:, 1]
    signs = np.sign(some.y - chosen.predict(some.x, some.experiments))
    return bool(np.mean(signs * signs[nearest]) > _ALIKE)


def _of_undetermined(fit: TableFit) -> list[str]:
    """A given form may have two constants that do the same, as a and b do in a*b*x."""
    given = fit.knowledge.form.constants if fit.knowledge.form else ()
    vague = [c for c in fit.chosen.constants if c.standard_error == np.inf and c.name in given]
    if not vague:
        return []
    names = listed(list(dict.fromkeys(each.name for each in vague)))
    if fit.task.per and all(each.experiment for each in vague):
        experiments = list(dict.fromkeys(str(each.experiment) for each in vague))
        names += f" for {fit.task.per.name} {listed(experiments[:_MOST_NAMED])}"
    return [
        f"The rows do not determine {names}: other values fit as well. Write a number "
        "for a constant that you know, or join those that only act together."
    ]


def _far_off(fit: TableFit, rows: Task) -> str:
    used = fit.chosen.used_inputs or range(min(len(rows.inputs), _INPUTS_OF_A_ROW))
    rows = rows.take(rows.positions.argsort())

    places = [
        ", ".join(fit.task.value_text(rows.inputs[column], x[column]) for column in used)
        + f" and {fit.task.value_text(rows.target, y)}"
        for x, y in zip(rows.x[:_MOST_NAMED], rows.y, strict=False)
    ]
    if len(rows.y) == 1:
        return f"The row with {places[0]} is far off."
    more = [f"and {len(rows.y) - _MOST_NAMED:,} more"] if len(rows.y) > _MOST_NAMED else []
    return f"{len(rows.y):,} rows are far off: {'; '.join(places + more)}."


def _of_dependence(fit: TableFit) -> list[str]:
    dependence = fit.dependence
    if dependence is None:
        return []
    name = dependence.correlation.input
    worth = count(round(dependence.effective_rows), "independent row")
    worth = f"The {len(fit.task.y):,} rows are worth about {worth}"
    if dependence.kind == "clusters":
        return [
            f"The rows are not independent: they fall into {dependence.group_count:,} clusters "
            f"with near-equal {name or 'inputs'}, and those of a cluster share an error. {worth}, "
            "so the error on all rows cannot be trusted for a new cluster. Folds and intervals "
            "keep each cluster together."
        ]
    return [
        f"The rows are not independent: in the order of {name or 'the table'}, their errors follow "
        f"each other. The target drifts, or the formula misses a part of its course. {worth}, so "
        "the error on all rows cannot be trusted for new rows, and a drift can pass for a law. "
        "Folds and intervals keep runs of neighbouring rows together. Without the first and the "
        "last run, the cross-validated error is that of filling a gap, and not of a forecast."
    ]


def _of_few_readings(fit: TableFit) -> list[str]:
    """A large formula can follow a coarse target within its steps, which hides the dependence."""
    task, chosen = fit.task, fit.chosen
    if not (used := chosen.used_inputs) or chosen.is_exact or fit.knowledge.is_complete:
        return []
    tables = [task.x] if len(used) == len(task.inputs) else [task.x, task.x[:, used]]
    shown = at_nearest_level(task.y, chosen.predict(task.x, task.experiments))
    readings, followed = (min(distinct_readings(x, y) for x in tables) for y in (task.y, shown))
    if readings > min(chosen.size, len(task.y) / _REPEATS):
        return []
    if followed <= _ONE_STEP < readings:  # Independent outcomes go to and fro around a threshold.
        return []
    return [
        f"The rows are not independent: rows that lie together have the same {task.target}, so the "
        f"{len(task.y):,} rows hold only {readings} distinct readings. A formula of {chosen.size} "
        "nodes can follow so few without any law, so neither it nor its errors can be trusted for "
        "new rows."
    ]


def _of_few_values(fit: TableFit) -> list[str]:
    """Folds cannot hold out one of so few values, and so do not show a curve that is made up."""
    task, used = fit.task, fit.chosen.used_inputs
    if fit.chosen.is_exact or not used or fit.knowledge.is_complete:
        return []
    for columns in used, *([column] for column in used):
        names = tuple(task.inputs[column] for column in columns)
        values = int(near_equal_rows(task.x[:, columns]).max()) + 1
        own_constants = sum(set(each.inputs) <= set(names) for each in fit.chosen.constants)
        # Beside other inputs, one counts if it has a constant for each value. Two make no curve.
        may_be_made_up = columns == used or 2 < values <= own_constants
        if values < FEWEST_ROWS and may_be_made_up:
            return [
                f"The rows have only {values} distinct values of {listed(list(names))}. Almost any "
                "curve can pass through so few, so neither the formula nor its errors can be "
                "trusted for other values."
            ]
    return []


def _of_validation(fit: TableFit) -> list[str]:
    """What cross-validation holds against the formula."""
    validation = fit.validation
    if validation is None or fit.chosen.is_exact:
        return []
    has_inputs = bool(fit.chosen.used_inputs)
    validation = validation.without_ends or validation.without_outliers or validation
    search, linear = validation.search, validation.linear
    name = "this form" if fit.knowledge.is_complete else "the search"
    if search.loss > _CLEARLY * linear.loss:
        return [f"On rows that they had not seen, a linear model did better than {name}."]
    if search.loss > _FAR_WORSE * fit.chosen.held_out.loss and not fit.knowledge.guesses:
        return [
            "Without some of the rows, the search chose other formulas, which erred far more on "
            "them than this form does. So the choice rests on few rows, or needs a longer search."
        ]
    explains_nothing = search.r2 is None or search.r2 <= 0
    if explains_nothing and has_inputs and not fit.task.is_weighted:
        return [f"On rows that it had not seen, {name} did no better than a constant."]
    return []
