"""Keeping the user's edit of a file that symsweep is about to write anew."""

import itertools
from collections.abc import Callable
from pathlib import Path, PurePath

from sweep.store.disk import has_content, refuse_links, write_atomically
from sweep.store.layout import EDITED

Say = Callable[[str], None]


def keep_edit(folder: Path, name: str, say: Say) -> None:
    """Copy the file to `edited/N/name`, with the first N that holds no other edit of it."""
    content = (folder / name).read_bytes()
    places = (PurePath(EDITED, str(number), name) for number in itertools.count(1))
    place = next(
        each
        for each in places
        if not (folder / each).exists() or has_content(folder / each, content)
    )
    refuse_links(folder / parent for parent in place.parents[:-1])
    (folder / place).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / place, content)
    say(f"{folder / name} was edited, and is written anew. Your version is in {folder / place}.")
