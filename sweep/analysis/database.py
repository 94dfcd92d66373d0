"""SQL over a results folder.

Users name the settings, and each setting is a column. Any name in a query of ours could be one of
theirs, so our own queries get views without those columns.
"""

import os
import tempfile
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import duckdb

from sweep.errors import InputError, SweepError
from sweep.methods.record import OUTCOME, PLACE
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot, counts_in
from sweep.system.interruption import on_signal, uninterrupted

_SHARED_SETTINGS = "fitness", "constants"  # Our queries read these, which the engine has named.

_TRACES = """
CREATE TEMP VIEW traces AS
SELECT run_id, config_id, algorithm, problem, repetition, phase, trial, role, attempt,
       unnest(trace, recursive := true), unnest(trace_seconds) AS cpu_seconds
FROM runs
"""
# No setting's name has a space.
_TRIALS = """
CREATE TEMP VIEW trials AS
SELECT algorithm, trial, config_id, varied, {settings}
       avg(score) AS score, sum(runs)::BIGINT AS runs, sum(failed)::BIGINT AS failed,
       sum(runs) = first("runs of a trial") AS complete,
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


class Views:
    """Has the views `runs`, `traces`, `trials`, and `counted`: the runs of this attempt."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._provided: set[str] = set()

    def provide_table(
        self, name: str, columns: dict[str, str], rows: Sequence[Sequence[Any]]
    ) -> None:
        """Make this table, unless that has been done."""
        if name in self._provided:
            return
        self._provided.add(name)
        declared = ", ".join(f"{quoted(column)} {kind}" for column, kind in columns.items())
        self._connection.execute(f"CREATE TEMP TABLE {quoted(name)} ({declared})")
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

    def _derive(self, manifest: Manifest, settings: Iterable[str]) -> None:
        """Make the views that follow from `runs`."""
        problems = len(manifest.problems_of("search"))
        entries = manifest.sweep["algorithms"]
        self.provide_table(
            "trial_sizes",
            {"algorithm": "VARCHAR", "runs of a trial": "BIGINT"},
            [(name, entry["repetitions"] * problems) for name, entry in entries.items()],
        )
        self._connection.execute(_TRACES)
        names = list(map(quoted, settings))
        self._connection.execute(
            _TRIALS.format(
                settings="".join(f"{name}, " for name in names),
                first_settings="".join(f"first({name}) AS {name}, " for name in names),
            )
        )


class Database(Views):
    """The views for our own queries, which have no columns of settings."""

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
        super().__init__(self._first_connection.cursor())
        self._manifest = manifest
        runs = snapshot.lazy()
        self._stored = {"runs": runs, "counted": runs.filter(counts_in(manifest.attempt))}
        shared = [name for name in _SHARED_SETTINGS if name in manifest.settings]
        own = ", ".join(map(quoted, [*PLACE, *OUTCOME, *shared]))
        for name, rows in self._stored.items():
            self._connection.register(f"stored_{name}", rows)
            self._connection.execute(f"CREATE TEMP VIEW {name} AS SELECT {own} FROM stored_{name}")
        self._derive(manifest, [])

    @cached_property
    def with_settings(self) -> Views:
        """The views as users know them. Our own queries take only whole rows from them."""
        connection = self._first_connection.cursor()
        for name, rows in self._stored.items():
            connection.register(name, rows)
        views = Views(connection)
        views._derive(self._manifest, self._manifest.settings)
        return views
