"""The names of a sheet's columns, and the column that a user's name or position means."""

import re
from itertools import takewhile

import engine
from sweep.datafile.cells import folded
from sweep.datafile.sheet import Sheet
from sweep.errors import InputError

# The second is what pandas calls a saved index once it has read it back.
_UNNAMED = re.compile(r"|Unnamed: 0(\.\d+)?")


class Names:
    def __init__(self, sheet: Sheet) -> None:
        self._file = sheet.name
        self.has_header = any(sheet.labels)
        self.all = [label or f"column_{position}" for position, label in enumerate(sheet.labels)]
        leading = list(takewhile(_UNNAMED.fullmatch, sheet.labels)) if self.has_header else []
        self.index = range(len(leading))
        """The positions of the unnamed first columns, where pandas and R write row labels."""

    def find(self, wanted: str | int, role: str) -> int:
        """The position of a column. `role` is "target" or "input", for messages."""
        if not isinstance(wanted, str):
            return self._at(wanted, role)
        if wanted in self.all:
            return self.all.index(wanted)
        alike = [n for n, name in enumerate(self.all) if folded(name) == folded(wanted)]
        if len(alike) == 1:
            return alike[0]
        if alike:
            options = " or ".join(repr(self.all[position]) for position in alike)
            raise InputError(
                f"{self._file}: the {role} {wanted!r} may mean {options}. Write it exactly."
            )
        if not self.has_header:
            raise InputError(
                f"{self._file} has no header, so it has no column {wanted!r}. Add a header, or "
                f"give the {role} by position: 0 is the first column and -1 the last."
            )
        raise InputError(
            f"{self._file} has no column {wanted!r} to be the {role}. "
            f"{engine.suggestion(wanted, self.all)}"
        )

    def check_unique(self, position: int) -> None:
        name = self.all[position]
        if self.all.count(name) > 1:
            twins = " and ".join(str(n) for n, other in enumerate(self.all) if other == name)
            raise InputError(
                f"{self._file}: columns {twins} (counting from 0) are all called {name!r}. "
                "Give each a name of its own."
            )

    def _at(self, position: int, role: str) -> int:
        count = len(self.all)
        if not -count <= position < count:
            raise InputError(
                f"{self._file} has {count} columns, so the {role} cannot be column {position}. "
                f"Give a name, or a position from 0 to {count - 1} (-1 is the last)."
            )
        position %= count
        if position in self.index:
            raise InputError(
                f"{self._file}: column {position} has no name and looks like a row index. Choose "
                f"another {role}, or name the column in the header."
            )
        return position
