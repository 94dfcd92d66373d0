"""At this evaluation budget, which settings are best, and how sure can I be?

Imports wait until they are needed, so that the command answers quickly and workers stay small.
"""

import os
from collections.abc import Iterable
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from sweep.errors import InputError, SweepError
from sweep.methods.adapting import Budget, Fitted, Step

if TYPE_CHECKING:
    from sweep.regressor import SymbolicRegressor as SymbolicRegressor
    from sweep.results import Results
    from sweep.spec import Sweep

# `SymbolicRegressor` is public too. Listing it would make `import *` need scikit-learn.
__all__ = [
    "Budget",
    "Fitted",
    "InputError",
    "Step",
    "SweepError",
    "check_algorithm",
    "load",
    "merge",
    "run",
]


def __getattr__(name: str) -> Any:
    if name != "SymbolicRegressor":
        raise AttributeError(f"module 'sweep' has no attribute {name!r}")
    from sweep.regressor import SymbolicRegressor

    return SymbolicRegressor


def run(
    file_or_dict: str | os.PathLike[str] | dict[str, Any],
    out: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = None,
    address: str | None = None,
    max_time: str | float | timedelta | None = None,
    report: bool = True,
    quiet: bool = False,
) -> "Results":
    """Run a sweep, or resume one that was stopped, as `symsweep run` does.

    A mistake in the sweep raises `InputError`. If this process has started Ray already, that Ray
    makes the runs, unless `workers` is 0.

    Parameters
    ----------
    file_or_dict : str, path or dict
        A sweep file, a dictionary with the same keys, or a results folder whose sweep is to go on.
        In a dictionary, an entry's `use` may be a class, also one from this script or notebook.
    out : str, path or None
        The results folder. Runs that it already holds are not made again. With None it is
        `results/<the file's stem>`, `results/sweep` for a dictionary, or the folder that was given.
    workers : int or None
        How many runs are made at a time. None means one for each core. With 0 they are made in
        this process and without Ray, which lets you print and debug.
    address : str or None
        The address of a Ray cluster, such as "auto". With None, the variable RAY_ADDRESS gives it,
        and without that a private Ray is started on this machine.
    max_time : str, float, timedelta or None
        How long this call may take, such as "2h" or "1h30m". A number counts seconds. The runs
        stop in time to write the report, and the same call goes on from there. If the time does
        not even suffice to open the results, that raises `SweepError`.
    report : bool
        Whether to write the report, into `report/` in the results folder.
    quiet : bool
        Whether to leave out the messages about progress.

    Returns
    -------
    Results
        The sweep. Its `is_finished` is False only if `max_time` has stopped it.

    Examples
    --------
    Two colony sizes with three repetitions each make six runs. `confirm` is 0 to keep this short,
    but a sweep needs confirmation runs to give a verdict.

    >>> import sweep
    >>> document = {
    ...     "budget": 200,
    ...     "problems": ["nguyen-1"],
    ...     "repetitions": 3,
    ...     "confirm": 0,
    ...     "algorithms": {"abcp": {"colony_size": [10, 20]}},
    ... }
    >>> results = sweep.run(document, "results/bees", workers=0, report=False, quiet=True)
    >>> results.runs.num_rows
    6
    """
    from sweep.system.machine_faults import stopping_for_faults
    from sweep.system.time_limit import OutOfTime, Stage, TimeLimit

    limit = TimeLimit(max_time)
    with stopping_for_faults("while the sweep was being read"), limit.within(Stage.REPORT):
        from sweep.spec.files import output_folder
        from sweep.store.inputs import open_sweep

        sweep = open_sweep(file_or_dict)

    folder = sweep.default_out if out is None else output_folder(out)
    with stopping_for_faults(f"in the process that writes {folder}"):
        with limit.within(Stage.REPORT):
            from sweep.report.head_start import import_ahead
            from sweep.results import Results
            from sweep.store.method_outputs import without_outputs
            from sweep.tuning.driver import completed
            from sweep.tuning.progress import Progress

            progress = Progress(quiet)
            chore = import_ahead if report else None

            def complete(sweep: "Sweep") -> Results:
                try:
                    shown = Progress(quiet)
                    with completed(sweep, folder, workers, address, shown, limit, chore) as journal:
                        results = Results(folder)
                        journal.conclude(results)
                except OutOfTime:
                    progress.say("The time is nearly up, so the runs stop here.")
                    return Results(folder)
                return results

            results = without_outputs(
                complete, sweep, lambda: open_sweep(file_or_dict), progress.say, folder
            )
        if report:
            progress.say("Writing the report.")
            try:
                with limit.within(Stage.REPORT):
                    results.report()
            except OutOfTime:
                progress.say(f"No time is left for that. Write it with: symsweep report {folder}")
    return results


def merge(
    folders: Iterable[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    *,
    report: bool = True,
    quiet: bool = False,
) -> "Results":
    """Join results folders into a new one, as `symsweep merge` does.

    They may differ in their entries, in their problems, and in how far they have come. Any other
    difference raises `InputError`. They stay as they are, and no code from them is run.

    Parameters
    ----------
    folders : list of str or path
        Two or more results folders.
    out : str or path
        A new or empty folder.
    report : bool
        Whether to write the report, into `report/` in that folder.
    quiet : bool
        Whether to leave out the messages about what was taken.

    Returns
    -------
    Results
        The merged sweep. Unless it `is_finished`, `sweep.run(out)` makes the runs that it lacks.

    Examples
    --------
    >>> import sweep
    >>> document = {"budget": 200, "problems": ["nguyen-1"], "repetitions": 2, "confirm": 0}
    >>> for name in "abcp", "random":
    ...     document["algorithms"] = {name: {}}
    ...     _ = sweep.run(document, name, workers=0, report=False, quiet=True)
    >>> sweep.merge(["abcp", "random"], "both", report=False, quiet=True).runs.num_rows
    4
    """
    from sweep.analysis.settled_pairs import settled_pairs
    from sweep.results import Results
    from sweep.spec.files import expanded, output_folder
    from sweep.store.merging import merge_folders
    from sweep.tuning.progress import Progress

    if isinstance(folders, str | os.PathLike):
        raise InputError('give the folders as a list, as in: sweep.merge(["a", "b"], "both")')
    folder = output_folder(out)
    merge_folders(list(map(expanded, folders)), folder, settled_pairs, Progress(quiet).say)
    results = Results(folder)
    if report:
        results.report()
    return results


def check_algorithm(algorithm: Any) -> None:
    """Check that an algorithm of your own keeps the contract that sweeps rely on.

    Call it from your tests. It checks the names and types of the settings, and makes a few short
    runs: the same seed must give the same run, and a run must be the start of one with twice the
    budget. A breach raises `InputError`, and the algorithm's own exceptions pass through.

    Parameters
    ----------
    algorithm : object or class
        A frozen dataclass of settings with the method `search(rng, evaluator)`. A class is checked
        with its defaults. One from a script or a notebook is checked as the copy that a sweep would
        run, and refused if a sweep could not copy what it needs.

    Examples
    --------
    It returns nothing if all is well.

    >>> from dataclasses import dataclass
    >>> import engine
    >>> import sweep
    >>> @dataclass(frozen=True)
    ... class Guess:
    ...     depth: int = 4
    ...
    ...     def search(self, rng, evaluator):
    ...         tree = evaluator.grammar.blank()
    ...         while True:
    ...             engine.grow(rng, evaluator.grammar, tree, self.depth)
    ...             evaluator.evaluate(tree)
    >>> sweep.check_algorithm(Guess(depth=3))
    """
    from sweep.spec.contract import check_contract

    check_contract(algorithm)


def load(folder: str | os.PathLike[str]) -> "Results":
    """Open a results folder for reading, whether or not its sweep has finished.

    No code from the folder is run. A folder that holds no sweep raises `InputError`.

    Parameters
    ----------
    folder : str or path
        The folder that `sweep.run` or `symsweep run` wrote.

    Returns
    -------
    Results
        The sweep as it is now. Load it again to see runs that finish later.

    Examples
    --------
    >>> import sweep
    >>> document = {"budget": 200, "problems": ["nguyen-1"], "repetitions": 2, "confirm": 0}
    >>> document["algorithms"] = {"random": {}}
    >>> _ = sweep.run(document, "results/floor", workers=0, report=False, quiet=True)
    >>> sweep.load("results/floor").runs["evaluations"].to_pylist()
    [200, 200]
    """
    from sweep.results import Results

    return Results(folder)
