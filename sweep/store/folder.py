"""Taking charge of a results folder: a new one, one to go on with, or one whose sweep changed."""

import errno
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sweep.errors import InputError
from sweep.spec import Sweep
from sweep.store.change_over import finish_change_over, replacing
from sweep.store.changes import describe_changes, is_extension, is_unchanged
from sweep.store.inputs import write_inputs
from sweep.store.keeping import Former, Keeper
from sweep.store.layout import MANIFEST, earlier_folders, holds_results, next_earlier_folder
from sweep.store.lock import LEASE, LOCK, lock_folder
from sweep.store.manifest import Manifest
from sweep.store.parts import Snapshot, Writer
from sweep.store.schema import schema_for
from sweep.text.phrases import count

_HARMLESS = {LOCK, LEASE, f".{MANIFEST}.tmp", ".DS_Store", ".gitkeep", "lost+found"}
_UNWRITABLE = errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST
_MOST_CHANGES_TOLD = 8

Say = Callable[[str], None]


@contextmanager
def claim(folder: Path, sweep: Sweep, say: Say) -> Iterator[Manifest]:
    """Lock the folder and make it this sweep's, or refuse it. The lock ends with the process."""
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
        finish_change_over(folder)
        manifest = Manifest.of(sweep)
        if holds_results(folder):
            _go_on(folder, sweep, manifest, say)
        manifest.write(folder)
        write_inputs(folder, sweep, manifest)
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


def _go_on(folder: Path, sweep: Sweep, new: Manifest, say: Say) -> None:
    """Bring what the folder holds into the sweep of the `new` manifest."""
    old = Manifest.read(folder)
    if any(revision > new.revisions.get(part, 0) for part, revision in old.revisions.items()):
        raise InputError(
            f"{folder} was written by a newer symsweep ({old.versions['symsweep']}), whose runs "
            "differ from this one's. Upgrade symsweep, or pass another --out."
        )
    rows = Snapshot.of(folder, old.settings)
    held = rows.verify()
    if is_unchanged(old, new) and rows.has_todays_columns():
        new.attempt = old.attempt
        new.race_attempt = old.race_attempt
        new.finished_runs = old.finished_runs
        new.add_versions(old)
        for name, entry in new.entries.items():
            entry["kept_trials"] = old.entries[name]["kept_trials"]
    elif held or earlier_folders(folder):
        _change_over(folder, sweep, Former(old, rows, sweep, new), held, new, say)
    else:  # Nothing ran, so there is nothing to keep.
        shutil.rmtree(folder / "runs", ignore_errors=True)


def _change_over(
    folder: Path, sweep: Sweep, last: Former, held: int, new: Manifest, say: Say
) -> None:
    """Put the former sweep under earlier/, and begin the new one with every run that holds."""
    formers = [last]
    for path in filter(holds_results, earlier_folders(folder)):
        manifest = Manifest.read(path)
        formers.append(Former(manifest, Snapshot.of(path, manifest.settings), sweep, new))
    _count_attempt(last, held, new)
    keeper = Keeper(sweep, formers)
    for name, entry in new.entries.items():
        entry["kept_trials"] = keeper.trials_kept[name]
    kept: Counter[Former] = Counter()
    destination = next_earlier_folder(folder)
    with replacing(folder) as draft:
        writer = Writer(draft, new.settings)
        for former, table in keeper.copies(new, schema_for(new.settings)):
            writer.add_table(table)
            kept[former] += table.num_rows
        writer.seal()
        for former in +kept:
            new.add_versions(former.manifest)
        write_inputs(draft, sweep, new)
        new.write(draft)

    changes = describe_changes(last.manifest, new, last.revised)
    if (untold := len(changes) - _MOST_CHANGES_TOLD) > 0:
        changes[_MOST_CHANGES_TOLD:] = [f"and {count(untold, 'more change')}"]
    say(f"The sweep has changed: {'; '.join(changes)}.")
    older = kept.total() - kept[last]
    more = f", and {older:,} from the sweeps before it" if older else ""
    say(f"Keeping {kept[last]:,} of its {count(held, 'run')}{more}.")
    say(f"The former sweep stays whole in {destination}.")
    for name, record in new.entries.items():
        was = last.manifest.sweep["algorithms"].get(name)
        has_new_space = was and was["space"] != new.sweep["algorithms"][name]["space"]
        if has_new_space and (trials := record["kept_trials"]) == sweep.entries[name].trials:
            say(f"Earlier trials fill all {trials:,} of {name}. Raise trials to try new ones.")


def _count_attempt(last: Former, held: int, new: Manifest) -> None:
    """Confirmation runs that the user may have seen must not judge a sweep that changed since."""
    old = last.manifest
    new.attempt = old.attempt
    new.race_attempt = old.race_attempt
    if is_extension(old.sweep, new.sweep):
        new.attempt += 1
        new.race_attempt = new.attempt
        return
    has_confirmed = any(
        key["phase"] == "confirm" for key, _ in last.rows.counted(old.attempt, ["phase"], [])
    )
    if has_confirmed and (old.sweep != new.sweep or last.count_holding() < held):
        new.attempt += 1
