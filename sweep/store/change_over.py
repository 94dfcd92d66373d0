"""Putting a changed sweep in the place of the former one, so that a kill loses nothing.

1. The changed sweep is written in full beside the former one, which is not touched.
2. One rename makes it `.next`. From then on it is the folder's sweep, and readers look there.
3. The former sweep's files move to `earlier/N`.
4. The files of `.next` are copied into the folder, and `.next` is deleted.

After a kill in step 1 the next driver starts again. After a later one, it finishes steps 3 and 4.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sweep.errors import InputError
from sweep.store.disk import has_content, move, write_atomically
from sweep.store.layout import EARLIER, MANIFEST, NEXT, OWN, as_run_twins, next_earlier_folder
from sweep.store.lock import check_still_held

_UNFINISHED = ".next.tmp"
_DESTINATION = ".former"  # Within `.next`: the N of step 3.


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yields an empty folder for the changed sweep, which then takes the former one's place."""
    draft = folder / _UNFINISHED
    draft.mkdir()
    try:
        yield draft
        write_atomically(draft / _DESTINATION, next_earlier_folder(folder).name.encode())
        check_still_held(folder)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    move(draft, folder / NEXT)
    finish_change_over(folder)


def finish_change_over(folder: Path) -> bool:
    """Do whatever is left of a change-over, and say whether one was begun. Hold the lock."""
    shutil.rmtree(folder / _UNFINISHED, ignore_errors=True)
    changed = folder / NEXT
    if not (changed / MANIFEST).exists():
        return False
    number = (changed / _DESTINATION).read_text("latin-1")
    if not number.isdecimal():
        raise InputError(f"{changed / _DESTINATION} is damaged: it must hold a number. Restore it.")
    former = folder / EARLIER / number
    if not former.exists():
        _put_away(folder, former)
    _copy_in(changed, folder)
    move(changed, folder / _UNFINISHED)
    shutil.rmtree(folder / _UNFINISHED)
    return True


def _put_away(folder: Path, former: Path) -> None:
    """`former` appears only once it is whole."""
    gathering = former.with_name(f".{former.name}.tmp")
    gathering.mkdir(parents=True, exist_ok=True)
    for name in OWN:
        if (folder / name).exists():
            move(folder / name, gathering / name)
    for name, twin in as_run_twins(gathering).items():
        if not has_content(gathering / name, content := twin.read_bytes()):
            (gathering / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(gathering / name, content)
    move(gathering, former)


def _copy_in(changed: Path, folder: Path) -> None:
    """Copies, so that `.next` stays whole for its readers until the folder is."""
    for path in sorted(changed.rglob("*")):
        name = path.relative_to(changed)
        if name.parts[0] not in OWN or path.match(".*.tmp"):
            continue
        target = folder / name
        if path.is_dir():
            target.mkdir(exist_ok=True)
        else:
            write_atomically(target, path.read_bytes(), staging=changed)
