"""`symsweep fit` as a scikit-learn regressor."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np

import engine
from sweep.data.datafile import check_size
from sweep.data.labels import Labels
from sweep.errors import InputError
from sweep.fitting import FEWEST_ROWS, Effort, Knowledge, Pick, Searches, Task, fit_table
from sweep.fitting.cautions import cautions
from sweep.fitting.predicting import Predictor
from sweep.fitting.task import LOSSES, Positions, settings_with
from sweep.forms.reading import named_target
from sweep.formula import Formula

try:
    from joblib import effective_n_jobs
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils import check_array, check_consistent_length, check_random_state
    from sklearn.utils._param_validation import Interval, StrOptions
    from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "SymbolicRegressor needs scikit-learn: pip install 'scikit-learn>=1.6'"
    ) from error


class SymbolicRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds a short formula for a table, as `symsweep fit` does. It is a scikit-learn regressor.

    Parameters
    ----------
    seconds : float or None
        How long to search, by the clock on the wall. The answer then depends on the machine.
        Without this and `budget`, a small table takes about 15 seconds on one core.
    budget : int or None
        About how many evaluations all searches together may make. None means 4,000,000, or no
        limit if `seconds` is given.
    functions : sequence of str or None
        What a formula may have, such as ["sin", "exp", "**"]. A list with none of + - * / gets
        those four too. None means all: + - * / ** sqrt sin cos exp log abs tanh tan atan asin erf
        min max.
    loss : {"squared", "relative", "robust", "poisson"}
        Errors are squared as they are, or first taken as shares of the target. Under "robust", rows
        that are far off count for little. "poisson" is for counts.
    n_jobs : int or None
        How many cores search. None means 1, unless joblib is told otherwise. -1 means one for
        each core, -2 one fewer, and so on.
    random_state : int, RandomState or None
        The seed, or a generator that draws one. With None, NumPy's global generator draws it.
    form : str or None
        The formula, or its known part, such as "a*f(x0)*exp(-k*x1)". Names that are no column are
        constants, and functions that it does not know are searched for.
    guess : str, Formula, a sequence of these, or None
        Formulas that the search starts from, and is compared with.
    define : str, sequence of str or None
        Functions of your own, such as "softplus(u) = log(1 + exp(u))".
    per : str, int or None
        The name or the position of a column of X, which may be text. Constants may differ between
        its values. It is no input of the formula.
    pick : int, str or None
        The size of a formula of the front, or a rival such as "r2", to take in place of the
        search's choice.

    Attributes
    ----------
    formula_ : Formula
        The chosen formula. `str` gives it in the names of a frame's columns, and it has `to_sympy`
        and `to_latex`. Constants that differ between the values of `per` are further inputs of it.
    form_ : str
        The same, with a name for each constant.
    size_ : int
        Its number of nodes, as SRBench counts them.
    constants_ : list
        Each has a `name`, a `value`, a `standard_error`, and the ends `low` and `high` of its 95%
        interval. Its sign is as `form_` has it. An offset or a phase that the formula lacks comes
        last, with the value 0. One that differs is there once for each `experiment`.
    front_ : list
        The formulas that fit better than smaller ones, the smallest first. Each has `formula`,
        `size`, `errors`, and the errors on `held_out` rows.
    rivals_ : list
        Up to five other formulas that the rows cannot tell from the chosen one, as in `front_`.
    partings_ : list
        For each rival, None or the `inputs` at which one measurement would tell it from `formula_`.
    guesses_ : list
        The errors of each guess.
    validation_ : object
        The cross-validated errors of the `search`, and of a `linear` model. Each has `rms`, `nmse`
        and `r2`. They count all rows. With outliers, `without_outliers` has those of the others.
        Under a drift, `without_ends` leaves out the first and the last run of rows too.
    may_blow_up_ : bool
        Whether the data demanded a pole, or very fast growth, near the rows.
    outliers_ : array of int
        The positions of the rows that were far off, and were left out of the fit.
    dependence_ : object or None
        None if the rows seem independent. Otherwise it has their `kind`, "clusters" or "drift",
        each fitted row's group in `groups`, and `effective_rows`.
    warnings_ : list of str
        What to know before trusting the fit. `fit` also gives each as a `UserWarning`.

    Examples
    --------
    >>> import numpy as np
    >>> from sweep import SymbolicRegressor
    >>> s = np.linspace(0.5, 20, 40)
    >>> model = SymbolicRegressor(budget=20_000).fit(s[:, None], 8.3 * s / (2.4 + s))
    >>> print(model.formula_)
    8.3*x0/(2.4 + x0)
    >>> model.predict([[2.4]]).round(2).tolist()
    [4.15]
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "seconds": [Interval(Real, 0, 1e6, closed="right"), None],
        "budget": [Interval(Real, 1, engine.BUDGET_LIMIT, closed="both"), None],
        "functions": [str, list, tuple, None],
        "loss": [StrOptions(set(LOSSES))],
        "n_jobs": [Integral, None],  # joblib refuses 0.
        "random_state": ["random_state"],
        "form": [str, None],
        "guess": [str, Formula, list, tuple, None],
        "define": [str, list, tuple, None],
        "per": [str, Integral, None],
        "pick": [Interval(Integral, 1, None, closed="left"), str, None],
    }

    def __init__(
        self,
        seconds: float | None = None,
        budget: int | None = None,
        functions: Sequence[str] | None = None,
        loss: str = "squared",
        n_jobs: int | None = None,
        random_state: Any = 0,
        form: str | None = None,
        guess: Any = None,
        define: str | Sequence[str] | None = None,
        per: str | int | None = None,
        pick: int | str | None = None,
    ) -> None:
        self.seconds = seconds
        self.budget = budget
        self.functions = functions
        self.loss = loss
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.form = form
        self.guess = guess
        self.define = define
        self.per = per
        self.pick = pick

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, sigma: Any = None, groups: Any = None
    ) -> Self:
        """Find the formula.

        `sample_weight` multiplies each row's squared error, and 0 leaves the row out. `sigma` is
        the target's error bar, or one for each row. Each of the `groups` stays in one fold.
        """
        self._validate_params()
        task, weighed = self._task(X, y, sample_weight, sigma, groups)
        guesses = [_as_guess(each) for each in _as_list(self.guess)]
        others = [task.per.name] if task.per else []
        if not isinstance(getattr(y, "name", None), str):  # Any name on a left side will do.
            task = replace(task, target=_name_on_the_left(self.form) or task.target)
        knowledge = Knowledge.read(task, self.form, _as_list(self.define), guesses, others)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        effort = Effort(self.budget, self.seconds, effective_n_jobs(self.n_jobs))
        settings = settings_with(self.functions)
        if not knowledge.is_complete:
            engine.warm_up(settings)
        searches = Searches(task, settings, effort, int(seed), knowledge=knowledge)
        fit = fit_table(searches, None if self.pick is None else Pick.read(str(self.pick)))

        self.formula_ = fit.chosen.formula
        self.form_ = fit.chosen.form
        self.size_ = fit.chosen.size
        self.constants_ = fit.chosen.constants
        self.front_ = fit.front
        self.rivals_ = fit.rivals
        self.partings_ = fit.partings
        self.guesses_ = fit.guesses
        self._predictor = Predictor.of(fit)
        self.validation_ = fit.validation
        self.may_blow_up_ = fit.chosen.may_blow_up
        self.outliers_ = np.sort(weighed[fit.set_aside.positions])
        self.dependence_ = fit.dependence
        self.warnings_ = cautions(fit)
        for caution in self.warnings_:
            warnings.warn(caution, stacklevel=2)
        return self

    def _task(
        self, X: Any, y: Any, sample_weight: Any, sigma: Any, groups: Any
    ) -> tuple[Task, Positions]:
        """The task of the rows that have any weight, and their positions."""
        name = getattr(y, "name", None)
        X, per, position = _without_labels(X, self.per)
        X, y = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=FEWEST_ROWS
        )
        check_size("X with y", len(X), X.shape[1] + 1)
        shares = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        weighed = np.flatnonzero(shares)
        if len(weighed) < FEWEST_ROWS:
            raise InputError(f"sample_weight is zero in too many rows. {FEWEST_ROWS} must be left.")
        if isinstance(sigma, Real):
            sigma = np.full(len(y), sigma)
        if sigma is not None:
            sigma = check_array(sigma, dtype=np.float64, ensure_2d=False, input_name="sigma")
            check_consistent_length(y, sigma.ravel())
            sigma = sigma.ravel()[weighed]
        check_consistent_length(y, groups)
        folds_by = None if groups is None else _labels("groups", groups)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        self._columns = [at for at in range(X.shape[1]) if at != position]
        x, y = (np.array(each[weighed], np.float64, order="C") for each in (X[:, self._columns], y))
        task = Task(
            *(
                x,
                y,
                tuple(names[at] for at in self._columns),
                name if isinstance(name, str) else "y",
            ),
            *(self.loss, sigma, shares[weighed]),
            per=per and per.take(weighed).compact(),
            folds_by=folds_by and folds_by.take(weighed).compact(),
        )
        return task, weighed

    def predict(self, X: Any) -> engine.Floats:
        """The chosen formula's value on each row."""
        x, experiments = self._rows(X)
        if self.form is not None:  # A found formula protects its roots and logarithms. Yours not.
            return self._predictor.values(x, experiments)
        return self.formula_.predict(np.hstack([x, self._predictor.differing[experiments]]))

    def predict_interval(self, X: Any, sigma: Any = None) -> engine.Floats:
        """For each row, the two ends between which a new measurement lies 19 times in 20.

        After a fit with error bars, `sigma` has those of the new measurements. Rows beyond the
        fitted ones give a `UserWarning`.
        """
        x, experiments = self._rows(X)
        bars = None if sigma is None else np.broadcast_to(np.asarray(sigma, float), len(x))
        _, low, high, sentences = self._predictor.predict(x, experiments, bars)
        for sentence in sentences:
            warnings.warn(sentence, stacklevel=2)
        return np.column_stack([low, high])

    def _rows(self, X: Any) -> tuple[engine.Floats, Positions]:
        """The inputs, and each row's experiment."""
        check_is_fitted(self)
        X, per, _ = _without_labels(X, self.per)
        x = validate_data(self, X, dtype=np.float64, reset=False)[:, self._columns]
        if per and self._predictor.needs_labels:
            return x, self._predictor.experiments_of(per)
        return x, np.zeros(len(x), np.int64)


def _without_labels(X: Any, column: str | int | None) -> tuple[Any, Labels | None, int | None]:
    """X with 0 in place of a column of labels, and then those labels and their position."""
    if column is None:
        return X, None, None
    is_frame = hasattr(X, "iloc")
    X = X.copy() if is_frame else np.array(X, object, ndmin=2)
    names = [*map(str, X.columns)] if is_frame else [f"x{at}" for at in range(X.shape[1])]
    if column not in (*names, *range(-len(names), len(names))) or len(names) < 2:
        raise InputError(f"per must be a column of X, beside at least one input: {names[:20]}.")
    position = names.index(column) if isinstance(column, str) else column % len(names)
    place = X.columns[position] if is_frame else (slice(None), position)
    labels = _labels(names[position], X[place])
    X[place] = 0
    return X, labels, position


def _labels(name: str, column: Any) -> Labels:
    labels = Labels.of(name, np.asarray(column).ravel().tolist())
    if missing := np.count_nonzero(labels.codes < 0):
        raise InputError(f"{name!r} lacks a value in {missing:,} rows. Fill them in, or drop them.")
    return labels


def _name_on_the_left(form: str | None) -> str | None:
    name = named_target(form or "", ())
    return name if name and name.isidentifier() else None


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _as_guess(guess: Any) -> str:
    """A formula's own text names its inputs, and any constants that differed."""
    return guess.to_text(17) if isinstance(guess, Formula) else str(guess)
