"""`symsweep fit` as a scikit-learn regressor."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np

import engine
from sweep.data.datafile import check_size
from sweep.errors import InputError
from sweep.fitting import FEWEST_ROWS, Effort, Searches, Task, fit_table
from sweep.fitting.cautions import cautions
from sweep.fitting.task import LOSSES, Positions, settings_with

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
        those four too. None means + - * / ** sqrt sin cos exp log abs tanh. There are also tan,
        atan, asin, erf, min and max.
    loss : {"squared", "relative"}
        Whether errors are squared as they are, or first taken as shares of the target.
    n_jobs : int or None
        How many threads search. None means 1, unless joblib is told otherwise. -1 means one for
        each core, -2 one fewer, and so on.
    random_state : int, RandomState or None
        The seed, or a generator that draws one. With None, NumPy's global generator draws it.

    Attributes
    ----------
    formula_ : Formula
        The chosen formula. `str` gives it in the names of a frame's columns, and it has `to_sympy`
        and `to_latex`.
    size_ : int
        Its number of nodes, as SRBench counts them.
    constants_ : list
        Its numbers without their signs, each with `value` and `standard_error`, and the ends `low`
        and `high` of its 95% interval. An offset or a phase that it lacks comes last, with the
        value 0.
    front_ : list
        The formulas that fit better than smaller ones, the smallest first. Each has `formula`,
        `size` and `errors`.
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
    }

    def __init__(
        self,
        seconds: float | None = None,
        budget: int | None = None,
        functions: Sequence[str] | None = None,
        loss: str = "squared",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.seconds = seconds
        self.budget = budget
        self.functions = functions
        self.loss = loss
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, sigma: Any = None) -> Self:
        """Find the formula.

        `sample_weight` multiplies each row's squared error, and 0 leaves the row out. `sigma` is
        the target's error bar, or one for each row.
        """
        self._validate_params()
        task, weighed = self._task(X, y, sample_weight, sigma)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        effort = Effort(self.budget, self.seconds, effective_n_jobs(self.n_jobs))
        settings = settings_with(self.functions)
        engine.warm_up(settings)
        fit = fit_table(Searches(task, settings, effort, int(seed)))

        self.formula_ = fit.chosen.formula
        self.size_ = fit.chosen.size
        self.constants_ = fit.chosen.constants
        self.front_ = fit.front
        self.validation_ = fit.validation
        self.may_blow_up_ = fit.may_blow_up
        self.outliers_ = np.sort(weighed[fit.set_aside.positions])
        self.dependence_ = fit.dependence
        self.warnings_ = cautions(fit)
        for caution in self.warnings_:
            warnings.warn(caution, stacklevel=2)
        return self

    def _task(self, X: Any, y: Any, sample_weight: Any, sigma: Any) -> tuple[Task, Positions]:
        """The task of the rows that have any weight, and their positions."""
        name = getattr(y, "name", None)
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
        inputs = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        x, y = (np.array(each[weighed], np.float64, order="C") for each in (X, y))
        target = name if isinstance(name, str) else "y"
        return Task(x, y, tuple(inputs), target, self.loss, sigma, shares[weighed]), weighed

    def predict(self, X: Any) -> engine.Floats:
        check_is_fitted(self)
        return self.formula_.predict(validate_data(self, X, dtype=np.float64, reset=False))
