"""The answer in sentences, in the user's units."""

import json
import math
import re
import textwrap
from typing import Any

import tomli_w

from sweep.objectives import OBJECTIVES, Objective

# Shared settings that change the task itself: a comparison across them is not like for like.
TASK_SETTINGS = "functions", "constants", "weighted_variables", "fitness", "reject_poles"


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def value_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def settings_text(settings: dict[str, Any]) -> str:
    pairs = (f"{key}={value_text(value)}" for key, value in settings.items())
    return ", ".join(pairs) or "its fixed settings"


def _figure(number: float, digits: int) -> str:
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
        return _figure(100 * abs(x) if objective.is_rate else 10 ** abs(x), min(digits, 5))

    def side(x: float) -> str:
        return "higher" if x > 0 else "lower"

    tie = abs(value) < 1e-9
    text = f"{objective.label} " + ("tied" if tie else f"{size(value)} {unit} {side(value)}")
    if not ends or low == high:
        return text + (" (no interval from one run a problem)" if not ends else " on every seed")
    if low * high > 0:
        return f"{text} ({size(min(ends, key=abs))} to {size(max(ends, key=abs))})"
    return f"{text} (from {size(low)} {unit} {side(low)} to {size(high)} {unit} {side(high)})"


def _settle(judgement: dict[str, Any]) -> str:
    needed = judgement["repetitions_needed"]
    if needed:
        return f"About confirm = {needed:_} would settle a difference of this size."
    if judgement["difference"]["low"] == judgement["difference"]["high"]:
        return "More repetitions are unlikely to separate them."
    return "Four times the repetitions would at least halve that interval."


def entry_sentence(answer: dict[str, Any], name: str) -> str:
    entry, objective = answer["algorithms"][name], OBJECTIVES[answer["objective"]]
    if entry["winner"] is None:
        return f"{name}: no trial has finished yet."
    winner = settings_text(entry["winner_varied"])
    baseline = "the baseline"
    if entry["baseline_varied"]:
        baseline += f" ({settings_text(entry['baseline_varied'])})"
    match entry["verdict"]:
        case "unconfirmed":
            why = "confirmation is unfinished" if answer["confirm"] else "confirm = 0"
            figure = f"{objective.label} {objective.show(entry['search_score'])}"
            text = f"{figure} with {winner} in the search. Unconfirmed: {why}."
            if entry["trials"] > 1:
                text += " The best of several trials tends to look better than it is."
        case "same":
            figure = f"{objective.label} {objective.show(entry['confirmed_score']['value'])}"
            found = f"the winner is {baseline}" if entry["winner_varied"] else "nothing was varied"
            text = f"{found}, with {figure}."
        case "cannot tell":
            text = f"cannot tell {winner} from {baseline}: {entry['effect']}. {_settle(entry)}"
        case verdict:
            subject = winner if verdict == "better" else f"the search's choice, {winner},"
            text = f"{subject} is {verdict} than {baseline}: {entry['effect']}."
    if ties := entry["tied_with"]:
        others = f" and {count(len(ties) - 1, 'other')}" if len(ties) > 1 else ""
        text += f" It tied with {settings_text(ties[0])}{others}; the earliest trial is named."
    if failed := entry["failed_confirmation_runs"]:
        text += f" {count(failed, 'confirmation run')} failed and took the worst score."
    return f"{name}: {text}"


def comparison_sentence(comparison: dict[str, Any]) -> str:
    first, second = comparison["first"], comparison["second"]
    if comparison["verdict"] == "cannot tell":
        text = f"Cannot tell {first} from {second}: {comparison['effect']}"
        if comparison["difference"]["low"] * comparison["difference"]["high"] > 0:
            text += ", which is too little once all the comparisons are allowed for"
        text += f". {_settle(comparison)}"
    else:
        text = f"{first} is {comparison['verdict']} than {second}: {comparison['effect']}."
    if comparison["unlike"]:
        text += f" They also differ in {', '.join(comparison['unlike'])}."
    return text


def headline(answer: dict[str, Any]) -> list[str]:
    lines = [entry_sentence(answer, name) for name in answer["algorithms"]]
    comparisons = [c for c in answer["comparisons"] if c["verdict"] != "unconfirmed"]
    lines += [comparison_sentence(c) for c in comparisons if c["first"] == comparisons[0]["first"]]
    if not answer["finished"]:
        lines.insert(0, f"Unfinished sweep: {count(answer['runs'], 'run')} so far.")
    if answer["attempts"] > 1:
        lines.append(f"The sweep was extended: this is the last of {answer['attempts']} attempts.")
    return lines


def scope(answer: dict[str, Any]) -> str:
    problems = answer["problems"]
    where = ", ".join(problems) if len(problems) <= 4 else count(len(problems), "problem")
    fresh = f", confirmed on {answer['confirm']:,} fresh seeds each" if answer["confirm"] else ""
    fresh = fresh if answer["finished"] else ""
    return f"At {count(answer['budget'], 'evaluation')} on {where}{fresh}"


def as_toml(name: str, entry: dict[str, Any]) -> str:
    """The winner, ready to paste into a sweep file."""
    table = ({} if entry["use"] == name else {"use": entry["use"]}) | entry["fixed"]
    text = tomli_w.dumps({"algorithms": {name: table | entry["winner_varied"]}})
    return re.sub(r",?\n\]", "]", re.sub(r"(?<=\[)\n    ", "", text).replace(",\n    ", ", "))


def study_note(answer: dict[str, Any], name: str) -> str:
    """Markdown. What the user named stands in an indented block, where nothing is markup."""

    entry = answer["algorithms"][name]
    lines = textwrap.wrap(f"{scope(answer)}:") + textwrap.wrap(entry_sentence(answer, name))
    if entry["winner"]:
        lines += ["", *as_toml(name, entry).splitlines()]
    title = "No confirmed answer" if entry["verdict"] == "unconfirmed" else "Confirmed answer"
    return (
        f"**{title}** (trial {entry['winner_trial']})\n\n"
        + "".join(f"    {line}\n" for line in lines)
        + "\nThe dashboard's own best trial is partly the luckiest, so its value flatters it."
    )
