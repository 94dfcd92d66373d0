"""Where the copies of the user's code lie in `inputs/`.

A plug-in's own modules lie beside it there, wherever they came from, so the copy finds them as any
plug-in does. Plug-ins from different folders stay apart, since each may have a `helpers.py`.
"""

import itertools
from pathlib import Path, PurePath

from sweep.methods.source import Source
from sweep.spec import Sweep
from sweep.store.layout import INPUTS, SWEEP_FILE

_RESERVED = f"{INPUTS}/{SWEEP_FILE}"  # Its twin in `.as-run` would be that of the sweep file.


class CodeCopies:
    """The first folder's code goes straight into `inputs/`, the next into `inputs/code-2/`."""

    def __init__(self, sweep: Sweep) -> None:
        self.files: dict[str, bytes] = {}  # By their paths in the results folder.
        self.origins: dict[str, str] = {}  # The place of each file or module that a `use` names.
        self._homes: dict[str, Path] = {}  # The folder that each place stands for.
        # Those in a results folder's own `inputs/` come first, and so stay where they are.
        for source in sorted(sweep.sources, key=lambda each: (each.folder, each.origin)):
            if source.files:
                self._add(source)

    def taken(self) -> list[str]:
        """The paths straight in `inputs/` that no other file may have."""
        tops = {"/".join(PurePath(path).parts[:2]) for path in self.files}
        return [_RESERVED, *tops]

    def _add(self, source: Source) -> None:
        further = (f"{INPUTS}/code-{number}" for number in itertools.count(2))
        # A pattern such as "*.csv" would take in the copies of the data.
        takes_all = any(file.pattern.startswith("*") for file in source.files.values())
        for place in itertools.chain([] if takes_all else [INPUTS], further):
            files = {f"{place}/{name}": file.content for name, file in source.files.items()}
            if self._homes.get(place, source.folder) == source.folder and self._has_room(files):
                break
        self._homes[place] = source.folder
        self.files |= files
        name = source.plug_in.path.name if source.plug_in else source.origin
        self.origins[source.origin] = f"{place}/{name}"

    def _has_room(self, files: dict[str, bytes]) -> bool:
        agrees = all(self.files.get(path, content) == content for path, content in files.items())
        return agrees and _RESERVED not in files
