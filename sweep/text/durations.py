"""Durations and times of day, which count in seconds."""

import re

# As spreadsheets, Python and pandas write them: 36:00:00, "1 day, 12:00:00", "1 days 12:00:00".
_DURATION = re.compile(r"(?:(-?\d{1,9}) days?,? )?([+-]?)(\d{1,9}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")


def seconds(text: str) -> float | None:
    """None if the text is no duration. 1:30 is none, since it may have minutes or hours."""
    found = _DURATION.fullmatch(text)
    if found is None:
        return None
    days, sign, hours, minutes, rest = found.groups()
    clock = 3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", "."))
    return 86_400 * int(days or 0) + (-clock if sign == "-" else clock)
