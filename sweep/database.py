"""SQL over a results folder."""

import tempfile
from collections.abc import Sequence
from typing import Any

import duckdb

from sweep.errors import InputError
from sweep.interruption import uninterrupted
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot

_TRACES = """
CREATE VIEW traces AS
SELECT run_id, config_id, algorithm, problem, repetition, phase, trial, role, attempt,
       unnest(trace, recursive := true)
FROM runs
"""
_TRIALS = """
CREATE VIEW trials AS
SELECT algorithm, trial, config_id, varied, {settings},
       avg(score) AS score, sum(runs)::BIGINT AS runs, sum(failed)::BIGINT AS failed,
       sum(runs) = {expected} AS complete,
       avg(iterations) AS iterations, avg(cpu_seconds) AS cpu_seconds
FROM (
    SELECT algorithm, trial, config_id, varied, problem, {first_settings},
           favg(score) AS score, count(*) AS runs, count(failure) AS failed,
           avg(iterations) AS iterations, avg(cpu_seconds) AS cpu_seconds
    FROM runs WHERE phase = 'search' GROUP BY algorithm, trial, config_id, varied, problem
)
GROUP BY ALL ORDER BY algorithm, trial
"""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self, snapshot: Snapshot, manifest: Manifest) -> None:
        self._spill = tempfile.TemporaryDirectory(prefix="symsweep-sql-")
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": self._spill.name,
            }
        )
        self._connection.execute("SET enable_progress_bar = false")
        self._connection.register("runs", snapshot.lazy())
        names = [quoted(name) for name in manifest.settings]
        self._connection.execute(_TRACES)
        self._connection.execute(
            _TRIALS.format(
                settings=", ".join(names),
                first_settings=", ".join(f"first({name}) AS {name}" for name in names),
                expected=int(manifest.sweep["repetitions"]) * len(manifest.sweep["problems"]),
            )
        )

    def add_table(self, name: str, columns: dict[str, str], rows: Sequence[Sequence[Any]]) -> None:
        declared = ", ".join(f"{quoted(column)} {kind}" for column, kind in columns.items())
        self._connection.execute(f"CREATE TABLE {quoted(name)} ({declared})")
        marks = ", ".join("?" * len(columns))
        self._connection.executemany(f"INSERT INTO {quoted(name)} VALUES ({marks})", rows)

    def table(self, sql: str, parameters: Any = None) -> Any:
        """The result as an Arrow table."""
        try:
            # DuckDB would turn Ctrl-C into an error of its own, and leave its threads at work.
            with uninterrupted(self._connection.interrupt):
                result = self._connection.sql(sql, params=parameters)
                if result is None:  # A statement such as COPY or CREATE returns no rows.
                    result = self._connection.sql("SELECT true AS done")
                return result.to_arrow_table()
        except (duckdb.ProgrammingError, duckdb.DataError, duckdb.OperationalError) as error:
            raise InputError(f"{error}\nThe views are runs, traces, trials and summary.") from error

    def rows(self, sql: str, parameters: Any = None) -> list[dict[str, Any]]:
        return list(self.table(sql, parameters).to_pylist())
