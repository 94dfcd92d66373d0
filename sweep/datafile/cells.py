"""What one cell says: a number, nothing, or a word."""

import math
import re
import unicodedata

MARKS = (".", ",")

_MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", ".", "?", "\\n", "missing", "none", "null", "(null)"}
    | {"na", "n/a", "n.a.", "<na>", "#na", "#n/a", "nan", "-nan", "+nan", "nat"}
)
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_CURRENCY = re.compile(r"^([+-]?)[$€£¥₹] ?|(?<=\d) ?[$€£¥₹]$")
_TO_ASCII = str.maketrans("−–\uff0d\uff0e\u00a0\u2009\u202f\u2019dD", "---.   'ee")


def _spelling(mark: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<by>[{grouping} '])(?:\d{{3}}(?P=by))*\d{{3}}"
    digits = rf"(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[+-]?(?:{digits})(?:[eE][+-]?\d+)?")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
# Fortran signs its exponents (1.5D+03), which sets them apart from labels such as 3D2.
_UNSIGNED_D = re.compile(r"^\d+[dD]\d")


def number(cell: str, mark: str) -> float | None:
    """The cell's value if `mark` is the decimal mark, or None if it is then no number."""
    cell = cell.strip()
    plain = _CURRENCY.sub(r"\1", cell.translate(_TO_ASCII), count=1)
    if _SPELLINGS[mark].fullmatch(plain) and not _UNSIGNED_D.match(cell):
        return float(plain.translate(_TO_PYTHON[mark]))
    if _INFINITE.fullmatch(plain):
        return -math.inf if plain.startswith("-") else math.inf
    return None


def is_number(cell: str) -> bool:
    return any(number(cell, mark) is not None for mark in MARKS)


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def folded(name: str) -> str:
    """A name without the differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
