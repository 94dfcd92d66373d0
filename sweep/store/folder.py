"""Taking charge of a results folder: a new one, one to go on with, or one whose sweep changed."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sweep.errors import InputError
from sweep.spec import Sweep
from sweep.spec.effort import how_to_add_trials
from sweep.store.attempts import apart_from
from sweep.store.change_over import finish_change_over, replacing
from sweep.store.changes import describe_changes, is_unchanged
from sweep.store.disk import refuse_links
from sweep.store.edits import Say
from sweep.store.former import Former, homes_of
from sweep.store.inputs import drop_outdated_twins, is_as_run, keep_edited_inputs, write_inputs
from sweep.store.keeping import Keeper
from sweep.store.layout import (
    EARLIER,
    EDITED,
    INPUTS,
    MANIFEST,
    NEXT,
    REPORT_FOLDERS,
    earlier_folders,
    holds_results,
    is_put_away,
    next_earlier_folder,
)
from sweep.store.lock import LEASE, LOCK, lock_folder
from sweep.store.manifest import Manifest
from sweep.store.method_outputs import drop_copied_outputs
from sweep.store.parts import Snapshot, Writer
from sweep.text.phrases import count

_HARMLESS = {LOCK, LEASE, f".{MANIFEST}.tmp", ".DS_Store", ".gitkeep", "lost+found"}
_UNWRITABLE = errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST


class Claim(NamedTuple):
    manifest: Manifest
    finished: Snapshot | None = None  # The rows of a sweep that stays as another release left it.


@contextmanager
def claim(folder: Path, sweep: Sweep, say: Say) -> Iterator[Claim]:
    """Lock the folder and make it this sweep's, or refuse it. The lock ends with the process."""
    _check_place(folder)
    refuse_links(_written_in(folder))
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
        if finish_change_over(folder):
            say("Finished the change-over that was interrupted. The former sweep is in earlier/.")
        manifest = Manifest.of(sweep)
        claimed = _go_on(folder, sweep, manifest, say) if holds_results(folder) else Claim(manifest)
        if not claimed.finished:
            manifest.write(folder)
        write_inputs(folder, sweep, claimed.manifest, say)
        yield claimed


def _check_place(folder: Path) -> None:
    if "working_dir_files" in folder.resolve().parts:
        raise InputError(
            f"{folder} is inside the Ray job's working folder, which is deleted when the job ends. "
            "Pass an absolute path on the head node, such as "
            f"--out {Path.home() / 'results' / folder.name}"
        )
    if is_put_away(folder):
        raise InputError(
            f"{folder} is a former sweep, which stays as it was. To go back to it, run it with "
            f"--out {folder.absolute().parent.parent}"
        )
    if folder.is_dir() and not holds_results(folder):
        others = sorted({path.name for path in folder.iterdir()} - _HARMLESS)
        if others:
            raise InputError(
                f"{folder} holds something else than a sweep's results ({others[0]}, for one). "
                "Pass --out with a new or empty folder."
            )


def _written_in(folder: Path) -> Iterator[Path]:
    """The locks, and all that is or could be a folder in which `run` writes or deletes."""
    for name in (LOCK, LEASE, "runs", "pending", EARLIER, *REPORT_FOLDERS):
        yield folder / name
    trees = [folder / name for name in (INPUTS, EDITED, NEXT, f"{NEXT}.tmp")]
    for tree in [*trees, *(folder / EARLIER).glob(".*.tmp")]:
        yield tree
        yield from (path for path in tree.rglob("*") if not path.is_file())


def _go_on(folder: Path, sweep: Sweep, new: Manifest, say: Say) -> Claim:
    """Bring what the folder holds into the sweep of the `new` manifest."""
    old = Manifest.read(folder)
    if any(revision > new.revisions.get(part, 0) for part, revision in old.revisions.items()):
        raise InputError(
            f"{folder} was written by a newer symsweep ({old.versions['symsweep']}), whose runs "
            "differ from this one's. Upgrade symsweep, or pass another --out."
        )
    rows = Snapshot.of(folder, old.settings, old.row_upgrades)
    held = rows.verify()
    is_as_it_was = is_unchanged(old, new) and not rows.edited_files(homes_of(sweep))
    if is_as_it_was and rows.has_todays_columns():
        new.attempt = old.attempt
        new.compared = old.compared
        new.finished_runs = old.finished_runs
        new.entries = old.entries
        new.settings = old.settings  # In the order of the parts that are there.
        new.tuned_on = old.tuned_on
        new.add_versions(old)
        return Claim(new)
    last = Former(old, rows, sweep, new)
    is_finished = old.finished_runs == held and not rows.upgraded  # A correction is to be stored.
    if is_finished and _asks_the_same(folder, sweep, old, new) and not last.entries_with_lost_runs:
        say("The sweep is finished and all its runs hold, so it stays as its release left it.")
        if old.sweep != new.sweep:
            say(f"To go on with today's defaults, name one of them: {describe_changes(last, new)}.")
        return Claim(old, rows)
    if held or old.finished_runs or earlier_folders(folder):
        _change_over(folder, sweep, last, held, new, say)
    else:  # Nothing ran, so there is nothing to keep.
        for empty_part in rows.parts:
            empty_part.unlink()
        drop_outdated_twins(folder)
        drop_copied_outputs(folder, sweep, new)
    return Claim(new)


def _asks_the_same(folder: Path, sweep: Sweep, old: Manifest, new: Manifest) -> bool:
    """Whether the user has changed nothing. A release may have changed how it would search."""
    left_to_us = {"sampler", "effort", "trials", "repetitions"} - sweep.keys.model_fields_set
    if sweep.keys.confirm is None:
        left_to_us |= {"confirm", "looks"}
    is_alike = apart_from(old.sweep, left_to_us) == apart_from(new.sweep, left_to_us)
    return is_alike and old.inputs == new.inputs and is_as_run(folder, sweep)


def _change_over(
    folder: Path, sweep: Sweep, last: Former, held: int, new: Manifest, say: Say
) -> None:
    """Put the former sweep under earlier/, and begin the new one with every run that holds."""
    old = last.manifest
    say(f"The sweep has changed: {describe_changes(last, new)}.")
    formers = [last, *_older_sweeps(folder, sweep, new, say)]
    keeper = Keeper(sweep, formers, new)
    # What was learnt from a problem lives on in kept trials, and in the user's own edits.
    new.tuned_on = sorted({*new.tuned_on, *old.tuned_on})
    for name, entry in new.entries.items():
        if new.sweep["algorithms"][name] == old.sweep["algorithms"].get(name):
            entry["repeats"] = old.entries[name]["repeats"]
        entry["runs"] = sum(track["head_start"] for track in entry["tracks"]) + (entry["runs"] or 0)
    keep_edited_inputs(folder, sweep, new, say)
    destination = next_earlier_folder(folder)
    with replacing(folder) as draft:
        writer = Writer(draft, new.settings)
        for table in keeper.copies():
            writer.add_table(table)
        writer.seal()
        for former in formers:
            if keeper.runs_kept[former]:
                new.add_versions(former.manifest)
        write_inputs(draft, sweep, new, say)
        new.write(draft)

    older = keeper.runs_kept.total() - keeper.runs_kept[last]
    more = f", and {older:,} from the sweeps before it" if older else ""
    say(f"Keeping {keeper.runs_kept[last]:,} of its {count(held, 'run')}{more}.")
    say(f"The former sweep stays whole in {destination}.")
    for name, entry in new.entries.items():
        if entry["only_former_space"]:
            search = sweep.entries[name].search
            advice = how_to_add_trials(search.repetitions)
            say(f"Earlier trials fill all {search.trials:,} of {name}. {advice}")


def _older_sweeps(folder: Path, sweep: Sweep, new: Manifest, say: Say) -> Iterator[Former]:
    for path in earlier_folders(folder):
        try:
            manifest = Manifest.read(path)
            rows = Snapshot.of(path, manifest.settings, manifest.row_upgrades)
            rows.verify()
        except InputError:
            say(f"{path} does not open, so no run is taken from there.")
        else:
            yield Former(manifest, rows, sweep, new)
