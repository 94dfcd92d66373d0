"""Where the lines of a written plug-in stand in the user's script or notebook.

A comment above each definition tells. It is no part of the digest, so a definition may move.
"""

import re

_COMMENT = re.compile(r"^# Copied by symsweep from (.*), lines (\d+) to (\d+)\.$", re.MULTILINE)


def comment(place: str, first: int, last: int) -> str:
    return f"# Copied by symsweep from {place}, lines {first} to {last}."


def without_places(text: str) -> str:
    return _COMMENT.sub("#", text)


def users_line(text: str, line: int) -> str | None:
    """Such as "cell 3, line 5", for a line of the file that was copied from there."""
    for found in _COMMENT.finditer(text):
        below = line - text.count("\n", 0, found.end()) - 2
        if 0 <= below <= int(found[3]) - int(found[2]):
            return f"{found[1]}, line {int(found[2]) + below}"
    return None
