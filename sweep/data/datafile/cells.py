"""What one cell says: a number, a boolean, a date, nothing, or a word."""

import re
import unicodedata
from datetime import datetime

from dateutil import parser

from sweep.text.dates import ORIGIN, days_until

MARKS = (".", ",")
BOOLEANS = {"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0}

MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", ".", "?", "\\n", "missing", "none", "null", "(null)"}
    | {"na", "n/a", "n.a.", "<na>", "#na", "#n/a", "nan", "-nan", "+nan", "nat"}
)
_CURRENCY = re.compile(r"^([+-]?)[$€£¥₹] ?|(?<=\d) ?[$€£¥₹]$")
_TO_ASCII = str.maketrans("−–\uff0d\uff0e\u00a0\u2009\u202f\u2019dD", "---.   'ee")


def _spelling(mark: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<by>[{grouping} '])(?:\d{{3}}(?P=by))*\d{{3}}"
    digits = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"[+-]?(?:{grouped}(?:[{mark}]\d*)?|{digits}|(?ai:inf|infinity))")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
PLAIN = {mark: re.compile(rf"-?\d+(?:[{mark}]\d+)?(?:[eE][+-]?\d+)?") for mark in MARKS}
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
# Fortran signs its exponents (1.5D+03), which sets them apart from labels such as 3D2.
_UNSIGNED_D = re.compile(r"^\d+[dD]\d")

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-(0[1-9]|1[0-2])"
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_SHORT_YEAR = re.compile(rf"\d\d?[-/.](\d\d?|{_MONTH})[-/.]\d\d\b", re.IGNORECASE)
_SPELLED = rf"(\d\d?[- ]{_MONTH}[- ]|{_MONTH} \d\d?,? )\d{{4}}"
_TIME = r"[T ]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?( ?(Z|UTC|[+-]\d\d(:?\d\d)?))?"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.]+)?")
_DAY = "|".join([_YEAR_FIRST, _YEAR_LAST.pattern, _SHORT_YEAR.pattern, _SPELLED])
DATE = re.compile(f"({_DAY})({_TIME})?", re.IGNORECASE)


def number(cell: str, mark: str) -> float | None:
    """The cell's value if `mark` is the decimal mark, or None if it is then no number."""
    if PLAIN[mark].fullmatch(cell):  # Most cells are, and this is several times quicker.
        return float(cell.replace(mark, "."))
    plain = _CURRENCY.sub(r"\1", cell.translate(_TO_ASCII), count=1)
    if _SPELLINGS[mark].fullmatch(plain) and not _UNSIGNED_D.match(cell):
        return float(plain.translate(_TO_PYTHON[mark]))
    return None


def days(cell: str, day_first: bool) -> float | None:
    """The days since the origin, or None if the cell is no date or leaves its century open."""
    if not DATE.fullmatch(cell) or _SHORT_YEAR.match(cell):
        return None
    # With the year in front, the parser cannot swap day and month to make a date fit.
    cell = _YEAR_LAST.sub(r"\3-\2-\1" if day_first else r"\3-\1-\2", cell)
    try:
        # Most dates are in ISO form, which is far quicker to read.
        is_iso = _ISO.fullmatch(cell)
        moment = datetime.fromisoformat(cell) if is_iso else parser.parse(cell, default=ORIGIN)
        return days_until(moment)
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    return any(number(cell, mark) is not None for mark in MARKS)


def is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in BOOLEANS or bool(DATE.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_value(cell)


def folded(name: str) -> str:
    """A name without the differences of case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
