"""The Parquet files of a folder.

New rows go to `pending/N-K.parquet` every few seconds. From time to time the same rows become the
immutable `runs/part-N.parquet`, and only then are their pending files deleted. So a pending file
whose part exists is a leftover, and a reader that looks at `pending/` first misses nothing.

Every file is first written under a temporary name in `pending/`. Polars refuses a folder that holds
anything but Parquet, so `runs/` only ever gets whole parts.
"""

import dataclasses
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sweep.errors import InputError
from sweep.methods.record import OUTCOME, PLACE
from sweep.methods.watch import has_changed
from sweep.spec.columns import BlockRows
from sweep.store.disk import write_atomically
from sweep.store.formats import RowUpgrade
from sweep.store.lock import check_still_held
from sweep.store.schema import conform, schema_for, to_table, trace_of

_FLUSH_SECONDS, _FLUSH_ROWS = 2.0, 10_000
_PART_SECONDS, _PART_BYTES = 300.0, 2**26
_SMALL_BYTES = 2**24  # Of all parts together.

# A pending file lasts minutes, and is written in half the time without these.
_PLAIN = {"use_dictionary": False, "write_statistics": False, "compression": "none"}
_OF_MANY_VALUES = "run_id", "seed", "expression"  # Apart from floats and lists.


def _read(path: Path, columns: list[str] | None = None) -> pa.Table:
    """A file's rows as they are stored. It need not have all these columns."""
    # Apart from parsing, so that no fault of the disk counts as damage.
    content = path.read_bytes()
    try:
        file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        table = file.read(columns, use_threads=False)
        if table.num_rows != file.metadata.num_rows:
            raise ValueError("some of its rows are missing")
    except MemoryError:  # Arrow's own is an ArrowException too.
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{path} is damaged ({str(error).strip().splitlines()[0]}). Restore it from a copy, "
            "or delete it and run the sweep again to remake the runs that the answer needs."
        ) from error
    return table


def _upgraded(table: pa.Table, upgrades: Sequence[RowUpgrade]) -> pa.Table:
    for upgrade in upgrades:
        table = upgrade(table)
    return table


def _has_few_values(field: pa.Field) -> bool:
    """Whether a dictionary pays for a column. Trying one on the others is slow."""
    is_figure = field.name in OUTCOME and (field.type == pa.float64() or field.type.num_fields)
    return not (is_figure or field.name in _OF_MANY_VALUES)


def _under(schema: pa.Schema, table: pa.Table, path: Path) -> pa.Table:
    """A file may lack columns that later releases added, but no setting, and may have no other."""
    found = table.schema
    expected = {field.name: field.type for field in schema}
    has_foreign = any(expected.get(field.name) != field.type for field in found)
    lacking = expected.keys() - set(found.names)
    if has_foreign or "run_id" in lacking or lacking - PLACE.keys() - OUTCOME.keys():
        raise InputError(
            f"{path} has other columns than this sweep. If a newer symsweep wrote it, upgrade. "
            "If it belongs to another sweep, move it out of the folder."
        )
    return conform(table, schema)


def _numbered(folder: Path, pattern: str) -> list[tuple[int, Path]]:
    found = []
    # `glob` would take a folder that may not be read for an empty one.
    for path in sorted(folder.iterdir() if folder.exists() else []):
        if not path.match("[!._]*.parquet"):
            continue
        if not (match := re.fullmatch(pattern, path.name)):
            raise InputError(f"{path} was not written by this sweep. Move it out of the folder.")
        found.append((int(match[1]), path))
    return found


def _parts(folder: Path) -> list[tuple[int, Path]]:
    return _numbered(folder / "runs", r"part-(\d+)\.parquet")


def _pending(folder: Path) -> list[tuple[int, Path]]:
    return _numbered(folder / "pending", r"(\d+)-\d+\.parquet")


def counts_in(attempt: int) -> Any:
    """Which rows count in an attempt: the search's from all attempts, and the others of its own."""
    return (pc.field("phase") == "search") | (pc.field("attempt") == attempt)


def at_budget(budget: int | None, with_several: list[str]) -> Any:
    """The rows at one budget, and those of the entries that have no more than one."""
    return (pc.field("budget") == budget) | ~pc.field("algorithm").isin(with_several)


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """Every row that was on disk at one moment, each once."""

    parts: list[Path]
    pending: pa.Table
    upgraded: dict[str, pa.Table]  # By name, the parts that read otherwise than they are stored.

    @classmethod
    def of(
        cls, folder: Path, settings: dict[str, str], upgrades: Sequence[RowUpgrade] = ()
    ) -> "Snapshot":
        schema = schema_for(settings)
        newest = []
        for number, path in _pending(folder):
            try:
                newest.append((number, _under(schema, _upgraded(_read(path), upgrades), path)))
            except FileNotFoundError:
                continue  # Its part was written meanwhile, and is listed below.
        parts = dict(_parts(folder))
        upgraded = {}
        for path in parts.values() if upgrades else []:
            stored = _read(path)
            if (table := _upgraded(stored, upgrades)) is not stored:
                upgraded[path.name] = _under(schema, table, path)
        pending = [schema.empty_table(), *(each for n, each in newest if n not in parts)]
        return cls(list(parts.values()), pa.concat_tables(pending), upgraded)

    def tables(self, columns: list[str] | None = None) -> Iterator[pa.Table]:
        """One part at a time, each checked for damage. A column that it lacks holds nulls."""
        schema = self.pending.schema
        for path in self.parts:
            if path.name in self.upgraded:
                yield self.upgraded[path.name]
            elif columns:
                yield conform(_read(path, columns), pa.schema(map(schema.field, columns)))
            else:
                yield _under(schema, _read(path), path)
        yield self.pending

    def verify(self) -> int:
        """The number of rows. Raises if a file is damaged, or a run is there twice."""
        ids = [np.array(list(map(hash, t["run_id"].to_pylist())), np.int64) for t in self.tables()]
        every = np.sort(np.concatenate(ids))
        if (doubled := every[1:][every[1:] == every[:-1]]).size:
            places = zip([*self.parts, "the files in pending/"], ids, strict=True)
            holders = [str(place) for place, held in places if doubled[0] in held]
            raise InputError(
                f"{doubled.size:,} runs would count twice: one is in {' and '.join(holders)}. "
                "Delete the file that was copied in or restored, then run the sweep again."
            )
        return every.size

    def count(self) -> int:
        """The number of rows, from the footers alone. `verify` also looks for damage."""
        rows: int = self.pending.num_rows
        for path in self.parts:
            with path.open("rb") as file:
                rows += pq.read_metadata(file).num_rows
        return rows

    def has_todays_columns(self) -> bool:
        """Whether new parts could join these, and plain pandas still read them all."""
        schemas = (pq.read_schema(pa.BufferReader(path.read_bytes())) for path in self.parts[:1])
        return not self.upgraded and all(schema.equals(self.pending.schema) for schema in schemas)

    def stamp(self, folder: Path) -> tuple[int, int] | None:
        """What tells the first part from one of its name in another sweep. A move keeps it."""
        try:
            status = (folder / "runs" / self.parts[0].name).stat()
        except (IndexError, FileNotFoundError):
            return None
        return status.st_size, status.st_mtime_ns

    def stored_bytes(self) -> Iterator[bytes]:
        """Each part, and then the pending rows."""
        yield from map(Path.read_bytes, self.parts)
        for batch in self.pending.to_batches():
            yield batch.serialize().to_pybytes()

    def moved_to(self, folder: Path) -> "Snapshot":
        return dataclasses.replace(self, parts=[folder / "runs" / path.name for path in self.parts])

    def configurations(self) -> Iterator[dict[str, Any]]:
        """One row of each configuration, without its outcome."""
        names = self.pending.schema.names
        columns = names[: names.index("status")]
        seen = set()
        for table in self.tables(columns):
            ids = table["config_id"].to_numpy(zero_copy_only=False)
            for row in table.take(np.unique(ids, return_index=True)[1]).select(columns).to_pylist():
                if row["config_id"] not in seen:
                    seen.add(row["config_id"])
                    yield row

    def edited_files(self, homes: dict[str, Path]) -> set[str]:
        """The files that a run has read, and that have changed. `homes` has each entry's folder."""
        read = set()
        for table in self.tables(["files_read", "node", "algorithm"]):
            lists = table["files_read"].combine_chunks()
            files = pa.Table.from_struct_array(lists.flatten())
            for name in "node", "algorithm":
                files = files.append_column(name, table[name].take(lists.value_parent_indices()))
            distinct = files.group_by(files.column_names, use_threads=False).aggregate([])
            read |= set(zip(*distinct.to_pydict().values(), strict=True))
        return {
            os.path.normpath(homes.get(entry, Path()) / path)
            for path, checksum, node, entry in read
            if has_changed(path, checksum, node, homes.get(entry))
        }

    def table(self) -> pa.Table:
        return pa.concat_tables(self.tables())

    def lazy(self) -> Any:
        """A table if the rows are few, and else a dataset. Paths are not taken for patterns."""
        import pyarrow.dataset as ds
        from pyarrow import fs

        # Every entry's every phase ends a part, and each query would open them all.
        if sum(path.stat().st_size for path in self.parts) < _SMALL_BYTES:
            return self.table().combine_chunks()
        # Only a file system's root can be given as bytes, which a name that is not UTF-8 needs.
        folder = self.parts[0].parent.absolute() if self.parts else Path("/")
        root = fs.SubTreeFileSystem(os.fsencode(folder), fs.LocalFileSystem())
        names = [path.name for path in self.parts if path.name not in self.upgraded]
        parts = ds.dataset(names, self.pending.schema, format="parquet", filesystem=root)
        return ds.dataset([parts, *map(ds.dataset, [*self.upgraded.values(), self.pending])])

    def search_traces(self) -> dict[tuple[str, int, int], bytes]:
        """By configuration, budget and trial: the trace of one of its runs."""
        keys = ["config_id", "budget", "trial"]
        traces: dict[Any, bytes] = {}
        for table in self.tables([*keys, "phase", "trace"]):
            rows = table.filter(pc.field("phase") == "search")
            places = zip(*rows.select(keys).to_pydict().values(), strict=True)
            traces |= dict(zip(places, map(trace_of, rows["trace"]), strict=True))
        return traces

    def counted(
        self, attempt: int, keys: list[str], values: list[str]
    ) -> Iterator[tuple[dict[str, Any], list[Any]]]:
        """For each group of a part's rows that count: its key, and its values as NumPy arrays."""
        for table in self.tables(list({"phase", "attempt", *keys, *values})):
            rows = table.filter(counts_in(attempt)).select(keys + values)
            groups = rows.group_by(keys, use_threads=False)
            lists = groups.aggregate([(name, "list") for name in values])
            for index, key in enumerate(lists.select(keys).to_pylist()):
                arrays = [lists[f"{name}_list"][index].values for name in values]
                yield key, [array.to_numpy(zero_copy_only=False).copy() for array in arrays]


class Writer:
    """Adds rows to a folder. There is only ever one.

    `save_first` writes whatever must be on disk before the rows that have been added.
    """

    def __init__(
        self, folder: Path, settings: dict[str, str], save_first: Callable[[], None] = lambda: None
    ) -> None:
        self._folder = folder
        self._save_first = save_first
        self._schema = schema_for(settings)
        self._of_few_values = [field.name for field in self._schema if _has_few_values(field)]
        self._rows: list[BlockRows] = []
        self._unsaved = 0  # How many rows those are.
        for name in ("runs", "pending"):
            (folder / name).mkdir(exist_ok=True)
            for leftover in (folder / name).glob(".*.tmp"):
                leftover.unlink()
        snapshot = Snapshot.of(folder, settings)
        numbers = dict(_parts(folder))
        self._tables = [snapshot.pending] if snapshot.pending.num_rows else []
        unsealed = [number for number, _ in _pending(folder) if number not in numbers]
        self._number = max([1, *unsealed, *(number + 1 for number in numbers)])
        self._flushed = self._sealed = time.monotonic()
        if 0 not in numbers:  # A part of no rows, so that the folder reads from the start.
            self._write(folder / "runs" / "part-000000.parquet", self._schema.empty_table())
        self.seal()

    def add(self, rows: BlockRows) -> None:
        self._rows.append(rows)
        self._unsaved += rows.size

    def add_table(self, table: pa.Table) -> None:
        """Add rows that are safe elsewhere until `seal` is called."""
        if table.num_rows:
            self._tables.append(table)
        if sum(table.nbytes for table in self._tables) >= _PART_BYTES:
            self.seal()

    @property
    def all_saved(self) -> bool:
        return not self._rows

    def keep_up(self) -> None:
        """Save what is due."""
        now = time.monotonic()
        if now - self._flushed >= _FLUSH_SECONDS or self._unsaved >= _FLUSH_ROWS:
            self.flush()
            held = sum(table.nbytes for table in self._tables)
            if now - self._sealed >= _PART_SECONDS or held >= _PART_BYTES:
                self.seal()

    def flush(self) -> None:
        self._flushed = time.monotonic()
        if self._rows:
            check_still_held(self._folder)
            self._save_first()
            table = to_table(self._rows, self._schema)
            name = f"{self._number:06}-{len(self._tables):06}.parquet"
            self._write(self._folder / "pending" / name, table, **_PLAIN)
            self._tables.append(table)
            self._rows = []
            self._unsaved = 0

    def seal(self) -> None:
        """Move all rows into a part."""
        check_still_held(self._folder)
        self._save_first()
        self._sealed = time.monotonic()
        tables = [*self._tables, *([to_table(self._rows, self._schema)] if self._rows else [])]
        if tables:
            part = self._folder / "runs" / f"part-{self._number:06}.parquet"
            self._write(part, pa.concat_tables(tables), use_dictionary=self._of_few_values)
            self._number += 1
            self._tables = []
            self._rows = []
            self._unsaved = 0
        for _, path in _pending(self._folder):
            path.unlink()

    def _write(self, path: Path, table: pa.Table, **encoding: object) -> None:
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, write_page_checksum=True, row_group_size=16_384, **encoding)
        write_atomically(path, memoryview(sink.getvalue()), staging=self._folder / "pending")
