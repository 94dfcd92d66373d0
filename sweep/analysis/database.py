"""SQL over a results folder."""

import os
import tempfile
from collections.abc import Sequence
from typing import Any

import duckdb

from sweep.errors import InputError, SweepError
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot, counts_in
from sweep.system.interruption import on_signal, uninterrupted

_TRACES = """
CREATE VIEW traces AS
SELECT run_id, config_id, algorithm, problem, repetition, phase, trial, role, attempt,
       unnest(trace, recursive := true), unnest({seconds}) AS cpu_seconds
FROM runs
"""
_TRIALS = """
CREATE VIEW trials AS
SELECT algorithm, trial, config_id, varied, {settings}
       avg(score) AS score, sum(runs)::BIGINT AS runs, sum(failed)::BIGINT AS failed,
       sum(runs) = first(runs_of_a_trial) AS complete,
       avg(iterations) AS iterations, avg(cpu_seconds) AS cpu_seconds
FROM (
    SELECT algorithm, trial, config_id, varied, problem, {first_settings}
           favg(score) AS score, count(*) AS runs, count(failure) AS failed,
           avg(iterations) AS iterations, avg(cpu_seconds) AS cpu_seconds
    FROM runs WHERE phase = 'search' GROUP BY algorithm, trial, config_id, varied, problem
) JOIN trial_sizes USING (algorithm)
GROUP BY ALL ORDER BY algorithm, trial
"""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database:
    """Has the views `runs`, `traces`, `trials`, and `counted`: the runs of this attempt."""

    def __init__(self, snapshot: Snapshot, manifest: Manifest) -> None:
        self._spill = tempfile.TemporaryDirectory(prefix="symsweep-sql-")
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": os.fsencode(self._spill.name),
        }
        # In a notebook the first connection has a progress bar, and switching that off needs
        # ipywidgets. A cursor is a second connection, which starts without one.
        self._first_connection = duckdb.connect(config=config)
        self._connection = self._first_connection.cursor()
        self._provided: set[str] = set()
        runs = snapshot.lazy()
        self._connection.register("runs", runs)
        self._connection.register("counted", runs.filter(counts_in(manifest.attempt)))
        names = [quoted(name) for name in manifest.settings]
        problems = len(manifest.problems_of("search"))
        self.provide_table(
            "trial_sizes",
            {"algorithm": "VARCHAR", "runs_of_a_trial": "BIGINT"},
            [
                (name, e["repetitions"] * problems)
                for name, e in manifest.sweep["algorithms"].items()
            ],
        )
        seconds = "trace_seconds" if manifest.has_measures else "NULL::DOUBLE[]"
        self._connection.execute(_TRACES.format(seconds=seconds))
        self._connection.execute(
            _TRIALS.format(
                settings="".join(f"{name}, " for name in names),
                first_settings="".join(f"first({name}) AS {name}, " for name in names),
            )
        )

    def provide_table(
        self, name: str, columns: dict[str, str], rows: Sequence[Sequence[Any]]
    ) -> None:
        """Make this table, unless that has been done."""
        if name in self._provided:
            return
        self._provided.add(name)
        declared = ", ".join(f"{quoted(column)} {kind}" for column, kind in columns.items())
        self._connection.execute(f"CREATE TABLE {quoted(name)} ({declared})")
        marks = ", ".join("?" * len(columns))
        self._connection.executemany(f"INSERT INTO {quoted(name)} VALUES ({marks})", rows)

    def table(self, sql: str, parameters: Any = None) -> Any:
        """The result as an Arrow table."""
        try:
            # DuckDB would turn Ctrl-C into an error of its own, and leave its threads at work.
            with on_signal(self._connection.interrupt), uninterrupted():
                result = self._connection.sql(sql, params=parameters)
                if result is None:  # A statement such as COPY or CREATE returns no rows.
                    result = self._connection.sql("SELECT true AS done")
                return result.to_arrow_table()
        except duckdb.InterruptException:
            # The signal's usual handler has not raised. In a shell's background job there is none.
            raise KeyboardInterrupt from None
        except (duckdb.OutOfMemoryException, duckdb.InternalError, duckdb.FatalException) as error:
            raise SweepError(f"DuckDB could not finish the query: {error}") from error
        except duckdb.Error as error:
            raise InputError(f"{error}\nThe views are runs, traces, trials and summary.") from error

    def rows(self, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
        return list(self.table(sql, parameters).to_pylist())
