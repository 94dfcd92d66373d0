"""Making one run: the method fits the training rows, and the worker scores it on the others."""

import math
import platform
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress

import engine
from sweep.data.dataset import Dataset
from sweep.data.jackknife import errors_without
from sweep.data.measures import measure_expression
from sweep.methods.loading import load_method
from sweep.methods.record import NO_HITS, Outcome
from sweep.methods.workplace import FilesMoved
from sweep.spec.scoring import Unscorable
from sweep.system.cgroups import OomKills
from sweep.system.leftovers import ending_leftovers
from sweep.system.machine_faults import NO_MEMORY, OOM_KILL, stop_if_fault
from sweep.system.platforms import cpu_model
from sweep.system.session import Hung, Killed
from sweep.workers.jobs import Context, Job, failed, granted, hung, place_of, storable, timed_out
from sweep.workers.measures import measure_front

NO_FORMULA = "no valid formula: each candidate may have a pole, or is not finite on a training row"
_MOST_TRIES = 3  # Of a run that something else disturbs.

OnError = Callable[[BaseException], None]


class Worker:
    """Holds a sweep's methods and problems within one process."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.methods = {name: load_method(source) for name, source in context.sources.items()}
        self._node = platform.node()
        self._oom_kills = OomKills()

    def needs_compiling(self) -> bool:
        return not all(map(engine.is_compiled, self.context.warm_ups))

    def warm_up(self) -> None:
        if self.context.warm_ups:
            engine.warm_up(*self.context.warm_ups)

    def perform(self, job: Job, on_error: OnError | None = None) -> Outcome:
        """Make one run. Its own failure is an outcome; a fault of the machine is raised."""
        earlier = sys.exception()
        # A plug-in may start processes, and then fail because the kernel has ended one of them.
        oom_kills = None if self.context.sources[job.entry].built_in else self._oom_kills.count()
        try:
            outcome = self._undisturbed(job)
        except (Exception, SystemExit) as error:
            place = place_of(job, self._node)
            stop_if_fault(error, place, earlier)
            if oom_kills is not None and self._oom_kills.count() > oom_kills:
                raise NO_MEMORY.error(place, OOM_KILL) from error
            if on_error:
                on_error(error)
            outcome = failed(self.methods[job.entry].describe(error))
        outcome["node"] = self._node
        if self.context.diagnostics and self.methods[job.entry].can.take_a_task:
            outcome["diagnostics"] = True  # Also where it has failed, for its replay.
        if files := self.context.sources[job.entry].files_read():
            outcome["files_read"] = files
        if job.budget.seconds or "cpu_seconds" in self.context.scoring.figures:
            outcome["cpu_model"] = cpu_model()
        return outcome

    def close(self) -> None:
        for method in self.methods.values():
            method.close()

    def _undisturbed(self, job: Job) -> Outcome:
        """A kill from outside, or a rebuild in mid-run, says nothing about the run's settings."""
        for _ in range(_MOST_TRIES - 1):
            with suppress(Killed, FilesMoved):
                return self._attempt(job)
        return self._attempt(job)

    def _attempt(self, job: Job) -> Outcome:
        source, limits = self.context.sources[job.entry], self.context.time_limits[job.entry]
        try:
            with nullcontext() if source.built_in or source.is_apart else ending_leftovers():
                return self._fit_and_score(job)
        except Hung as error:
            return timed_out(limits.timeout) if error.hang == "timeout" else hung(limits.patience)
        finally:  # Also after a failure, which an edit may have caused.
            self.methods[job.entry].after_run()
            source.check_files_unchanged()

    def _fit_and_score(self, job: Job) -> Outcome:
        context = self.context
        limits = context.time_limits[job.entry]
        problem = context.problems[job.problem]
        rows = problem.sample(job.confirming, job.seed)
        training = rows.train_x, rows.train_y
        fit = self.methods[job.entry].fit(
            job.settings,
            training,
            job.budget,
            job.seed,
            context.tolerance,
            context.diagnostics,
            limits,
        )
        predicted = fit.predict(rows.test_x)  # This can add to its `cpu_seconds`.
        run = fit.outcome
        if limits.timeout is not None and run["cpu_seconds"] > limits.timeout:
            return timed_out(limits.timeout)
        if run["train_nmse"] is None:
            return failed(NO_FORMULA)

        test_nmse, largest_error = engine.prediction_errors(predicted, rows.test_y)
        run["status"] = "ok"
        run["train_r2"] = 1 - run["train_nmse"]
        run["test_nmse"] = test_nmse
        run["test_r2"] = None if test_nmse is None else 1 - test_nmse
        run["test_success"] = largest_error <= context.tolerance
        run["size"], run["recovered"] = measure_expression(run["expression"], problem, test_nmse)
        run["stop_reason"] = storable(run["stop_reason"])
        if fault := run.get("formula_fault"):
            run["formula_fault"] = storable(fault)
        if job.confirming and isinstance(problem, Dataset):
            errors = errors_without(problem.test_blocks, predicted, rows.test_y).tolist()
            run["test_nmse_without"] = [error if math.isfinite(error) else None for error in errors]
        if fit.front:
            run["front"] = measure_front(fit.front, rows)
        run |= granted(job.budget, run)
        # An objective sees only what the row will hold, so that it can score the row anew.
        if problem.has_own_units and not context.has_success_on_data:
            run |= NO_HITS
        if problem.truth is None:
            run["recovered"] = None
        try:
            return run | context.scoring.scored(run)
        except Unscorable as error:
            return failed(error.failure)
