"""Days since 1970-01-01, as people read them."""

import math
from datetime import UTC, datetime, timedelta

from sweep.text.phrases import without_small_power

ORIGIN = datetime(1970, 1, 1)
_SECONDS = 86_400
_MOST_DIGITS = 17


def date_text(days: float) -> str:
    """With the time of day, if it has one. A number that is no date stays a number."""
    try:
        moment = ORIGIN + timedelta(seconds=round(days * _SECONDS))
    except (OverflowError, ValueError):
        return f"{days:.6g}"
    return moment.isoformat(" ").removesuffix(":00").removesuffix(" 00:00")


def cell_text(value: float, is_date: bool, digits: int = 6, span: float = 0) -> str:
    """Far from 0, it takes more digits to place a value within the `span` of its column."""
    if is_date:
        return date_text(value)
    needed = math.ceil(math.log10(abs(value)) - math.log10(span)) + 3 if value and span else 0
    if needed > digits:
        whole = len(f"{abs(value):.0f}")  # With so many digits, it has no power of ten.
        digits = min(max(needed, whole), _MOST_DIGITS)
    return without_small_power(value, f"{value:.{digits}g}")


def days_of(text: str) -> float:
    """Of a date in ISO form, as `date_text` writes it."""
    return days_until(datetime.fromisoformat(text))


def days_until(moment: datetime) -> float:
    """A moment without a time zone is taken to be in UTC."""
    elapsed = moment.replace(tzinfo=moment.tzinfo or UTC) - ORIGIN.replace(tzinfo=UTC)
    return elapsed / timedelta(days=1)
