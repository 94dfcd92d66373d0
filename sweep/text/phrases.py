"""Numbers, settings and differences as text, in the user's units."""

import json
import math
import re
import textwrap
from typing import Any

import tomli_w

from sweep.spec.objectives import Objective

LOST_TO_HOLM = ", which is too little once all the comparisons are allowed for"
_WHY_RECOMMENDED = {
    "better": "The winner, which is confirmed better than the baseline.",
    "same": "The baseline, which no trial beat.",
    "cannot tell": "The baseline, since the winner is not confirmed better.",
    "worse": "The baseline, which is confirmed better than the winner.",
    "unconfirmed": "The baseline, since no winner is confirmed.",
}


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def settings_text(settings: dict[str, Any]) -> str:
    pairs = (f"{key}={value_text(value)}" for key, value in settings.items())
    return ", ".join(pairs) or "its fixed settings"


def figure(number: float, digits: int) -> str:
    """With at least this many significant digits, and no exponent."""
    decimals = max(digits - 1 - math.floor(math.log10(number)), 0) if number > 0 else 0
    return f"{number:,.{min(decimals, 6)}f}"


def effect(objective: Objective, value: float, low: float, high: float) -> str:
    """Such as "training error 6.8 times lower (5.9 to 7.9)", or "success 12 points higher"."""
    ends = [end for end in (low, high) if math.isfinite(end)]
    # A ratio near 1 needs more digits, or an interval that leaves 1 out would seem to hold it.
    nearest = min(abs(x) for x in (value, *ends))
    digits = 2 if objective.is_rate or not 0 < nearest < 0.1 else 2 - int(math.log10(nearest))
    unit = "points" if objective.is_rate else "times"

    def size(x: float) -> str:
        return figure(100 * abs(x) if objective.is_rate else 10 ** abs(x), min(digits, 5))

    def side(x: float) -> str:
        return "higher" if x > 0 else "lower"

    tie = abs(value) < 1e-9
    text = f"{objective.label} " + ("tied" if tie else f"{size(value)} {unit} {side(value)}")
    if not ends or low == high:
        return text + (" (no interval from one run a problem)" if not ends else " on every seed")
    if low * high > 0:
        return f"{text} ({size(min(ends, key=abs))} to {size(max(ends, key=abs))})"
    return f"{text} (from {size(low)} {unit} {side(low)} to {size(high)} {unit} {side(high)})"


def scope(answer: dict[str, Any]) -> str:
    problems = answer["problems"]
    where = ", ".join(problems) if len(problems) <= 4 else count(len(problems), "problem")
    fresh = f", confirmed on {answer['confirm']:,} fresh seeds each" if answer["confirm"] else ""
    fresh = fresh if answer["finished"] else ""
    return f"At a budget of {count(answer['budget'], 'evaluation')} on {where}{fresh}"


def as_toml(name: str, entry: dict[str, Any]) -> str:
    """An entry's recommended settings, ready to paste into a sweep file."""
    table = ({} if entry["use"] == name else {"use": entry["use"]}) | entry["fixed"]
    text = tomli_w.dumps({"algorithms": {name: table | entry["recommended_varied"]}})
    text = re.sub(r",?\n\]", "]", re.sub(r"(?<=\[)\n    ", "", text).replace(",\n    ", ", "))
    return f"# {_WHY_RECOMMENDED[entry['verdict']]}\n{text}"


def study_note(answer: dict[str, Any], name: str) -> str:
    """Markdown. What the user named stands in an indented block, where nothing is markup."""
    entry = answer["algorithms"][name]
    lines = textwrap.wrap(f"{scope(answer)}:") + textwrap.wrap(entry["sentence"])
    if entry["recommended"]:
        lines += ["", *as_toml(name, entry).splitlines()]
    title = "No confirmed answer" if entry["verdict"] == "unconfirmed" else "Confirmed answer"
    leader = "the best trial" if entry["verdict"] == "unconfirmed" else "the winner"
    return (
        f"**{title}** ({leader} is number {entry['winner_trial']})\n\n"
        + "".join(f"    {line}\n" for line in lines)
        + "\nThe dashboard's own best trial is partly the luckiest, so its value flatters it."
    )
