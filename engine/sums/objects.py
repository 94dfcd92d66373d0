"""A formula's parts as Python objects, for the steps that are too rare to be worth compiling."""

from __future__ import annotations

from dataclasses import dataclass, field
from operator import itemgetter

from engine.sums.parts import PART, Formula, NumberRole

_NAMES = "kind", "variable", "number", "role", "parent"
_linked_fields = itemgetter(*map((PART.names or ()).index, _NAMES))


@dataclass(eq=False, slots=True)
class LinkedPart:
    """A `parts.PART` that knows its parent and its children."""

    at: int
    kind: int
    variable: int
    number: float
    role: int
    children: list[LinkedPart]
    parent: LinkedPart = field(init=False, repr=False)  # The outermost bracket is its own.

    @property
    def is_fixed(self) -> bool:
        return self.role == NumberRole.FIXED


def as_objects(formula: Formula) -> list[LinkedPart]:
    """The parts of an arranged formula, in its order."""
    parts: list[LinkedPart] = []
    rows = formula[: formula["length"][0]].tolist()
    for kind, variable, number, role, parent in map(_linked_fields, rows):
        part = LinkedPart(len(parts), kind, variable, number, role, [])
        if parts:
            part.parent = parts[parent]
            part.parent.children.append(part)
        else:
            part.parent = part
        parts.append(part)
    return parts


def write_back(formula: Formula, parts: list[LinkedPart]) -> None:
    """Give a formula the numbers, roles, kinds and variables that its objects now have."""
    for name in ("number", "role", "kind", "variable"):
        formula[name][: len(parts)] = [getattr(part, name) for part in parts]
