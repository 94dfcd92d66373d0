"""Taking charge of a results folder: a new one, or one to go on with."""

import copy
import errno
import json
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path, PurePath
from typing import Any

from sweep.errors import InputError
from sweep.spec import Sweep
from sweep.store.disk import write_atomically
from sweep.store.lock import LEASE, LOCK, lock_folder
from sweep.store.manifest import Manifest, holds_results
from sweep.store.parts import Snapshot
from sweep.store.splits import split_file

_PACKAGES = "symsweep", "numpy", "numba", "optuna", "ray", "pyarrow", "duckdb", "scipy"
_HARMLESS = {LOCK, LEASE, ".manifest.json.tmp", ".DS_Store", ".gitkeep", "lost+found"}
_UNWRITABLE = errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST


@contextmanager
def claim(folder: Path, sweep: Sweep) -> Iterator[Manifest]:
    """Lock the folder for this sweep, or refuse it. The lock ends with the process."""
    _check_place(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = lock_folder(folder)
    except OSError as error:
        if error.errno not in _UNWRITABLE:
            raise
        raise InputError(
            f"{folder} cannot be written: {error.strerror}. Pass another --out."
        ) from None
    with lock:
        manifest = _describe(sweep)
        if holds_results(folder):
            _continue(folder, Manifest.read(folder), manifest)
        manifest.write(folder)
        _copy_inputs(folder, sweep, manifest)
        yield manifest


def _check_place(folder: Path) -> None:
    if "working_dir_files" in folder.resolve().parts:
        raise InputError(
            f"{folder} is inside the Ray job's working folder, which is deleted when the job ends. "
            "Pass an absolute path on the head node, such as "
            f"--out {Path.home() / 'results' / folder.name}"
        )
    if folder.is_dir() and not holds_results(folder):
        others = sorted({path.name for path in folder.iterdir()} - _HARMLESS)
        if others:
            raise InputError(
                f"{folder} holds something else than a sweep's results ({others[0]}, for one). "
                "Pass --out with a new or empty folder."
            )


def _describe(sweep: Sweep) -> Manifest:
    inputs: dict[str, str] = {}
    for given in sorted(sweep.files):
        inputs[given] = _free_name(PurePath(given).name, inputs.values())
    data: dict[str, dict[str, str]] = {}
    for name, dataset in sorted(sweep.datasets.items()):
        stem = "".join(letter if letter.isalnum() else "-" for letter in name)[:50]
        taken = [*inputs.values(), *(other["split"] for other in data.values())]
        data[name] = {"split": _free_name(f"split-{stem}.parquet", taken), "read": dataset.read}
    entries = {
        name: {
            "settings": list(entry.settings),
            "sampler": "TPE" if entry.grid is None else "grid",
            "baseline": entry.baseline and entry.baseline.settings,
            "baseline_id": entry.baseline and entry.baseline.id,
            "runs": sum(sweep.runs(entry).values()),
        }
        for name, entry in sweep.entries.items()
    }
    versions = {"python": platform.python_version()} | {p: metadata.version(p) for p in _PACKAGES}
    return Manifest(sweep.definition(), entries, sweep.setting_kinds(), inputs, data, versions)


def _free_name(name: str, taken: Any) -> str:
    while f"inputs/{name}".lower() in map(str.lower, taken):
        name = f"_{name}"
    return f"inputs/{name}"


def _copy_inputs(folder: Path, sweep: Sweep, manifest: Manifest) -> None:
    files = {manifest.inputs[given]: content for given, content in sweep.files.items()}
    for name, data in sweep.datasets.items():
        files[manifest.data[name]["split"]] = split_file(data.x, data.y, data.rows, data.parts())
    (folder / "inputs").mkdir(exist_ok=True)
    for name, content in (files | {"sweep.toml": sweep.content}).items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            write_atomically(path, content)


def _continue(folder: Path, old: Manifest, new: Manifest) -> None:
    """Carry the attempt over to the `new` manifest, if its runs can join the `old` ones."""
    stored = Snapshot.of(folder, old.settings)
    if not stored.verify():  # Nothing ran, so nothing can be mixed.
        shutil.rmtree(folder / "runs", ignore_errors=True)
        return
    made = [key for key, _ in stored.grouped(["algorithm", "phase", "attempt", "trial"], [])]
    fits_columns = new.settings.items() <= old.settings.items()
    before = copy.deepcopy(old.sweep)
    entries, wanted = before["algorithms"], new.sweep["algorithms"]
    for name in entries.keys() - {key["algorithm"] for key in made} if fits_columns else ():
        del entries[name]  # An entry that never ran may be mended or dropped.
        entries |= {name: wanted[name]} if name in wanted else {}
    new.settings = old.settings if fits_columns else new.settings

    # Raising either number extends the sweep. A mistyped one can be taken back: confirm until the
    # attempt has ended, and trials until a run depends on it.
    raced = {k["algorithm"] for k in made if k["attempt"] == old.attempt and k["phase"] != "search"}
    raised = new.sweep["confirm"] > before["confirm"]
    lowered = new.sweep["confirm"] < before["confirm"] and not old.finished_runs
    extended = raised or (lowered and bool(raced))
    if raised or lowered:
        before["confirm"] = new.sweep["confirm"]
    for name in entries.keys() & wanted.keys():
        was, now = entries[name], wanted[name]
        tried = [key["trial"] or 0 for key in made if key["algorithm"] == name]
        extended |= now["trials"] > was["trials"]
        unused = max(tried, default=0) < now["trials"] and name not in raced
        if now["trials"] > was["trials"] or unused:
            was["trials"] = now["trials"]
        if old.sweep["confirm"] == 0 < new.sweep["confirm"]:
            was["baseline"] = now["baseline"]
    if changes := list(_changes(before, new.sweep, ())):
        raise InputError(
            f"{folder} holds runs of a different sweep: {'; '.join(changes[:5])}. Undo that, or "
            "pass another --out. Only trials and confirm can be raised in place."
        )
    new.attempt = old.attempt + extended
    new.finished_runs = old.finished_runs if new.sweep == old.sweep else None
    for package, version in old.versions.items():  # Every version that has made rows stays named.
        known = version.split(", ")
        new.versions[package] = ", ".join(dict.fromkeys([*known, new.versions[package]]))


def _changes(old: Any, new: Any, place: tuple[str, ...]) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(old.get(key), new.get(key), (*place, key))
    elif old != new:
        name = ".".join(key for key in place if key not in ("fixed", "space"))
        was, now = ("not given" if v is None else json.dumps(v)[:120] for v in (old, new))
        yield f"{name} was {was} and is now {now}"
