"""Giving stored runs further figures. Parts are immutable, so that takes a change-over."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sweep.spec import Sweep
from sweep.store.change_over import replacing
from sweep.store.disk import is_plain_file, write_atomically
from sweep.store.edits import Say
from sweep.store.inputs import write_inputs
from sweep.store.layout import JOURNAL
from sweep.store.manifest import Manifest
from sweep.store.parts import Writer


@contextmanager
def rewriting(
    folder: Path, sweep: Sweep, manifest: Manifest, say: Say
) -> Iterator[Callable[[Any], None]]:
    """Yields a function that takes each table of rows. All else in the sweep stays as it is."""
    with replacing(folder) as draft:
        writer = Writer(draft, manifest.settings)
        yield writer.add_table
        writer.seal()
        write_inputs(draft, sweep, manifest, say)
        if is_plain_file(folder / JOURNAL):  # Only it has the times of the trials.
            write_atomically(draft / JOURNAL, (folder / JOURNAL).read_bytes())
        manifest.write(draft)
