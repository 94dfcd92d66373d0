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
from sweep.spec.columns import SCORE_COLUMNS
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot, at_budget, counts_in
from sweep.system.interruption import on_signal, uninterrupted

_SHARED_SETTINGS = "fitness", "constants"  # Our queries read these, which the engine has named.

_TRACES = """
CREATE TEMP VIEW traces AS
SELECT run_id, config_id, algorithm, problem, repetition, phase, trial, role, attempt,
       unnest(trace, recursive := true), unnest(trace_seconds) AS cpu_seconds
FROM runs
"""
_OF_A_RUN = """
run_id, config_id, algorithm, problem, repetition, phase, trial, role, attempt, budget, varied
"""
_RECORDED = f"""
CREATE TEMP VIEW metrics AS SELECT {_OF_A_RUN}, unnest(metrics, recursive := true) FROM runs;
CREATE TEMP VIEW series AS
SELECT {_OF_A_RUN}, named.name AS name, unnest(named.points, recursive := true)
FROM (SELECT {_OF_A_RUN}, unnest(series) AS named FROM runs)
"""
_VIEWS = "The views are runs, traces, trials and summary, as well as metrics and series."
# No setting's name has a space. A trial of one run is taken against its problem's level.
_TRIALS = """
CREATE TEMP VIEW trials AS
SELECT algorithm, trial, config_id, varied, {settings}
       favg(score + "to one level") AS score, sum(runs)::BIGINT AS runs,
       sum(failed)::BIGINT AS failed, sum(runs) = first("runs of a trial") AS complete,
       avg(iterations) AS iterations, avg(cpu_seconds) AS cpu_seconds, budget
FROM (
    SELECT *, CASE WHEN "is one run" THEN favg(score) OVER (PARTITION BY algorithm, budget)
                   - favg(score) OVER (PARTITION BY algorithm, budget, problem)
              ELSE 0 END AS "to one level"
    FROM (
        SELECT algorithm, trial, config_id, varied, problem, "runs of a trial", "is one run",
               coalesce("only budget", budget) AS budget, {first_settings}
               favg(score) AS score, count(*) AS runs, count(failure) AS failed,
               avg(iterations) AS iterations, avg(cpu_seconds) AS cpu_seconds
        FROM runs JOIN trial_sizes USING (algorithm) WHERE phase = 'search' GROUP BY ALL
    )
)
GROUP BY ALL ORDER BY algorithm, budget, trial
"""
# Where an objective has no worst score, a failed run has that of its entry's search.
_WITH_WORST = """
SELECT own.* REPLACE ({replaced}) FROM ({rows}) AS own LEFT JOIN (
    SELECT algorithm, {worst} FROM stored_runs WHERE phase = 'search' GROUP BY algorithm
) AS worst USING (algorithm)
"""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Views:
    """Has the views that the docs list, and `counted`: the runs of this attempt."""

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
            raise InputError(f"{error}\n{_VIEWS}") from error

    def rows(self, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
        return list(self.table(sql, parameters).to_pylist())

    def _derive(self, manifest: Manifest, settings: Iterable[str]) -> None:
        """Make the views that follow from `runs`."""
        problems = len(manifest.problems_of("search"))
        entries = manifest.sweep["algorithms"]
        self.provide_table(
            "trial_sizes",
            {
                "algorithm": "VARCHAR",
                "runs of a trial": "BIGINT",
                "is one run": "BOOLEAN",
                "only budget": "BIGINT",
            },
            [
                (
                    name,
                    1 if entry["effort"] else entry["repetitions"] * problems,
                    bool(entry["effort"]),
                    entry["budget"][0] if len(entry["budget"]) == 1 else None,
                )
                for name, entry in entries.items()
            ],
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
    """The views for our own queries: of the budget in view, and without columns of settings.

    `counted` leaves out the runs that only a comparison with another entry has asked for, so that
    an entry's own figures do not depend on the others. `confirmation` has them too.
    """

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
        several = [name for name in manifest.entries if len(manifest.budgets_of(name)) > 1]
        for name, rows in self._stored.items():
            in_view = (
                rows.filter(at_budget(manifest.budget.evaluations, several)) if several else rows
            )
            self._connection.register(f"stored_{name}", in_view)
        for name, source in {
            "runs": "stored_runs",
            "counted": "stored_counted WHERE role IS DISTINCT FROM 'contender'",
            "confirmation": "stored_counted WHERE phase = 'confirm'",
        }.items():
            query = _with_worst(f"SELECT {own} FROM {source}", manifest)
            self._connection.execute(f"CREATE TEMP VIEW {name} AS {query}")
        self._derive(manifest, [])

    def counted_runs(self) -> int:
        """At all budgets."""
        return int(self.with_settings.rows("SELECT count(*) AS runs FROM counted")[0]["runs"])

    def trials(self) -> list[dict[str, Any]]:
        """Those at the budget in view, with their settings."""
        manifest = self._manifest
        budgets = {name: manifest.budget_of(name).evaluations for name in manifest.entries}
        own = self.rows("FROM trials")
        rows = self.with_settings.rows("FROM trials")
        in_view = [row for row in rows if row["budget"] == budgets[row["algorithm"]]]
        return [row | {"score": each["score"]} for row, each in zip(in_view, own, strict=True)]

    @cached_property
    def with_settings(self) -> Views:
        """The views as users know them. Our own queries take only whole rows from them."""
        connection = self._first_connection.cursor()
        for name, rows in self._stored.items():
            connection.register(name, rows)
        views = Views(connection)
        views._derive(self._manifest, self._manifest.settings)
        connection.execute(_RECORDED)
        return views


def _with_worst(rows: str, manifest: Manifest) -> str:
    """The query, with a score for every failed run."""
    lacking = {
        column: "min" if objective.is_maximised else "max"
        for column, objective in zip(SCORE_COLUMNS, manifest.objectives, strict=False)
        if objective.worst(manifest.budget) is None
    }
    replaced = (f"coalesce(own.{column}, worst.{column}, 0) AS {column}" for column in lacking)
    worst = (f"{function}({column}) AS {column}" for column, function in lacking.items())
    filled = _WITH_WORST.format(replaced=", ".join(replaced), rows=rows, worst=", ".join(worst))
    return filled if lacking else rows
