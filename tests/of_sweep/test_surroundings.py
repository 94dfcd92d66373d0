"""The command where output is lost, folders are read-only or oddly named, or a cache is damaged."""

import errno
import io
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import engine
import sweep
from engine.compiler.cache import CACHE_FOLDER, fetch
from sweep import cli

from harness import (
    BLANK_FIGURES,
    COMMAND,
    NEW_PYTHON,
    SMALL,
    TRICKY,
    WITHOUT_REPORT,
    rows,
    run_here,
    symsweep,
    tricky,
    write,
)
from processes import drop_privileges

LATIN_1 = os.fsdecode(b"caf\xe9")
TINY = 'budget = 50\nproblems = ["nguyen-1"]\nconfirm = 0\n[algorithms.random]\n'


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return writer


def closed_terminal():
    window, terminal = pty.openpty()
    os.close(window)
    return terminal


@pytest.mark.slow
@pytest.mark.parametrize(
    ("closed", "workers"),
    [pytest.param(closed_pipe, 1, marks=pytest.mark.cluster), (closed_terminal, 0)],
)
def test_a_sweep_goes_on_when_nobody_reads_its_output(tmp_path, closed, workers):
    file = write(tmp_path, tricky(""))
    write(tmp_path, TRICKY.replace("time.sleep(self.pause)", "print(1, flush=True)"), "tricky.py")
    with open(closed(), "wb") as output:
        command = [COMMAND, "run", file, "--out", "out", "--workers", str(workers)]
        assert subprocess.call(command, cwd=tmp_path, stdout=output, stderr=output) == 0
    assert sweep.load(tmp_path / "out").runs["status"].to_pylist() == ["ok"] * 4
    assert (tmp_path / "out" / "report" / "index.html").exists()


def test_progress_to_a_full_disk_does_not_end_a_sweep_from_python(tmp_path, monkeypatch):
    with open("/dev/full", "wb", buffering=0) as full:
        monkeypatch.setattr(sys, "stderr", io.TextIOWrapper(full, write_through=True))
        assert run_here(write(tmp_path, TINY), tmp_path / "out", quiet=False).answer["finished"]


def test_an_answer_that_a_full_disk_refuses_is_an_error(copied):
    with open("/dev/full", "w") as full:
        done = subprocess.run([COMMAND, "report", copied], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode != 0
    assert b"Error: [Errno 28] No space left" in done.stderr


def unprivileged(*arguments, code):
    return symsweep(*arguments, code=code, program=BLANK_FIGURES, preexec_fn=drop_privileges)


@pytest.mark.slow
def test_a_read_only_folder_still_gives_its_answer(copied):
    for path in [copied, *copied.rglob("*")]:
        path.chmod(0o555)
    done = unprivileged("report", copied, "--details", code=1)
    assert sweep.load(copied).answer["headline"][0] in " ".join(done.stdout.split())
    assert "Report:" not in done.stdout
    assert done.stderr.startswith(f"Error: the report cannot be written in {copied}")
    assert "cannot be written: Permission denied" in unprivileged("run", copied, code=2).stderr


def test_runs_that_may_not_be_listed_are_not_taken_for_none(copied):
    (copied / "runs").chmod(0o300)
    done = unprivileged("query", copied, "SELECT count(*) FROM runs", code=1)
    (copied / "runs").chmod(0o700)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Permission denied" in done.stderr


def test_a_manifest_that_may_not_be_read_is_not_called_damaged(copied):
    (copied / "manifest.json").chmod(0)
    assert "Permission denied" in unprivileged("report", copied, code=1).stderr


@pytest.mark.slow
def test_paths_in_latin_1_work_throughout(tmp_path):
    home = tmp_path / LATIN_1
    write(home, "x,y\n" + "".join(f"{x},{x * x}\n" for x in range(40)), "data.csv")
    problems = '[{ file = "data.csv", target = "y" }]'
    file = write(home, TINY.replace('["nguyen-1"]', problems), f"{LATIN_1}.toml")
    # A fork's standard output refuses what is not UTF-8, as under most locales.
    options = {"cwd": home, "env": os.environ | {"TMPDIR": str(home)}}
    assert "(10 rows)" in symsweep("run", file, "--workers", 1, "--details", **options).stdout
    out = home / "results" / LATIN_1
    assert (out / "report" / "index.html").exists()
    query = "SELECT max(run_id) FROM runs"
    run_id = symsweep("query", out, query, "--format", "csv", **options).stdout.split()[-1]
    assert "matches its row" in symsweep("replay", out, run_id, **options).stdout
    assert len(run_here(out, out).studies["random"].trials) == 1


@pytest.mark.parametrize("code", [errno.EIO, errno.EMFILE, errno.ESTALE])
def test_a_disk_that_fails_to_read_is_not_called_damage(small, monkeypatch, code):
    read_bytes = Path.read_bytes

    def failing(path):
        if path.suffix == ".parquet":
            raise OSError(code, os.strerror(code))
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", failing)
    with pytest.raises(OSError, match=os.strerror(code)):
        sweep.load(small)


def test_a_lack_of_memory_is_not_called_damage(small, monkeypatch):
    monkeypatch.setattr(pq.ParquetFile, "read", Mock(side_effect=pa.ArrowMemoryError("malloc")))
    with pytest.raises(MemoryError):
        sweep.load(small)
    monkeypatch.setattr(sys, "argv", ["symsweep", "query", str(small), "FROM runs"])
    monkeypatch.setattr(sys, "stderr", sys.stderr)  # The command replaces it.
    with pytest.raises(SystemExit, match="memory ran out"):
        cli.main()


def test_polars_reads_the_runs_in_the_middle_of_every_write(small, tmp_path, monkeypatch):
    """A kill leaves the folder as it is at one of these moments."""
    runs, heights, fsync = tmp_path / "out" / "runs", [], os.fsync

    def reading(descriptor):
        if runs.exists() and any(runs.iterdir()):
            heights.append(pl.read_parquet(runs).height)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", reading)
    run_here(write(tmp_path, SMALL), tmp_path / "out")
    assert (heights[0], heights[-1]) == (0, len(rows(small)))


def test_the_finders_files_disturb_neither_symsweep_nor_polars_with_a_pattern(small, copied):
    for name in (".DS_Store", "._part-000001.parquet"):
        (copied / "runs" / name).write_bytes(b"\0\0\0\1Bud1")
    moved = copied.rename(copied.with_name("plain"))
    assert rows(run_here(moved, moved).folder) == rows(small)
    assert pl.read_parquet(moved / "runs" / "part-*.parquet").height == len(rows(small))


@pytest.mark.cluster
def test_two_workers_and_a_replay_heal_a_damaged_compile_cache(tmp_path):
    file = write(tmp_path, TINY.replace("confirm", "repetitions = 200\nconfirm"))
    expected = rows(run_here(file, tmp_path / "expected").folder)
    assert engine.is_compiled(engine.RandomSearch)
    unwanted = shutil.ignore_patterns(".*")
    cache = tmp_path / "cache" / CACHE_FOLDER.name
    shutil.copytree(CACHE_FOLDER, cache, ignore=unwanted, copy_function=os.symlink)
    options = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": str(cache.parent)}}

    # Every run needs these, and they compile fast.
    kernels = list(cache.glob("engine.evaluation.metrics.*"))
    for path in kernels:
        start = path.read_bytes()[:1000]
        path.unlink()
        path.write_bytes(start)
    symsweep("run", file, "--out", "out", "--workers", 2, program=WITHOUT_REPORT, **options)
    assert rows(tmp_path / "out") == expected
    assert any(map(fetch, kernels))

    for path in kernels:
        path.write_bytes(b"")
    replayed = symsweep("replay", "out", expected[0]["run_id"], program=NEW_PYTHON, **options)
    assert "matches its row" in replayed.stdout
    assert any(map(fetch, kernels))


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TABLE t (a INT PRIMARY KEY); INSERT INTO t VALUES (1), (1)",
        "SELECT * FROM runs a, LATERAL (SELECT 1) b JOIN runs c ON c.seed::INTERVAL = 1",
        "CREATE SEQUENCE s MAXVALUE 2; SELECT nextval('s') FROM range(5)",
        "SET enable_external_access = false; FROM 'elsewhere.csv'",
        "CREATE SCHEMA s; CREATE TABLE s.t (a INT); DROP SCHEMA s",
        "CREATE TABLE t (a INT); ALTER TABLE t ADD CHECK (a > 0) NOT VALID",
        "SELECT error('late') FROM range(3000000) WHERE range = 2999999",
        f"SELECT '{LATIN_1}'",
    ],
    ids=ascii,
)
def test_every_mistake_in_sql_is_refused_with_a_message(small, sql):
    with pytest.raises(sweep.InputError):
        sweep.load(small).sql(sql)


def test_a_date_beyond_pythons_range_is_refused_with_a_way_to_show_it(small):
    assert "VARCHAR" in symsweep("query", small, "SELECT 'infinity'::DATE", code=2).stderr


def test_windows_is_told_at_once_what_is_supported(tmp_path, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sweep.SweepError, match=r"does not run on Windows.*WSL"):
        cli.app(["init"])
    with pytest.raises(sweep.SweepError, match=r"does not run on Windows.*WSL"):
        run_here(write(tmp_path, TINY), "out")
    assert os.listdir() == ["study.toml"]
