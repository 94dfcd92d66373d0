"""Failed runs in words, for every verdict and recommendation that they bear on."""

from collections.abc import Iterable

from sweep.analysis.answer import EntryAnswer, Side
from sweep.analysis.fairness import Spendings
from sweep.text.phrases import count, listed

ALONE = "it"  # What a sentence calls a winner that is its own baseline.

_WHY_RECOMMENDED = {
    "better": "The winner, which is confirmed better than the baseline.",
    "same": "The baseline, which is also the winner.",
    "cannot tell": "The baseline, since the winner is not confirmed better.",
    "too small to matter": "The baseline, since the winner differs by too little to matter.",
    "worse": "The baseline, which is confirmed better than the winner.",
    "unconfirmed": "The baseline, since no winner is confirmed.",
}


def failed_confirmation(sides: Spendings) -> list[str]:
    return _failed(sides) + _undefined(sides)


def _undefined(sides: Spendings) -> list[str]:
    shares = [
        f"{side.undefined:,} of {count(side.runs, 'run')}"
        + ("" if name == ALONE else f" of {name}")
        for name, side in sides.items()
        if side.undefined
    ]
    text = "The test error was not finite, and took the worst score, in"
    return [f"{text} {listed(shares)}."] if shares else []


def _failed(sides: Spendings) -> list[str]:
    if not (total := sum(side.failed for side in sides.values())):
        return []
    text = f"{count(total, 'confirmation run')} failed and took the worst score"
    if list(sides) == [ALONE]:
        return [f"{text}, out of {sides[ALONE].runs:,}."]
    named = {name: side for name, side in sides.items() if side.failed or len(sides) == 2}
    shares = [f"{side.failed:,} of {side.runs:,} for {name}" for name, side in named.items()]
    return [f"{text}: {listed(shares)}."]


def failed_contenders(entries: Iterable[EntryAnswer]) -> list[str]:
    """For whatever sets these entries against each other."""
    return failed_confirmation(spendings_of(entries))


def spendings_of(entries: Iterable[EntryAnswer]) -> Spendings:
    return {entry.name: entry.contender.spending for entry in entries if entry.contender}


def why_recommended(entry: EntryAnswer) -> str:
    """Which side is recommended, if any, and for what reason."""
    side = entry.recommended
    if not entry.passed_over:
        why = _WHY_RECOMMENDED[entry.judgement.words]
    else:
        reasons = [f"the {each.role} {_record(each)}" for each in entry.passed_over]
        reasons += [] if entry.is_confirmed else ["no winner is confirmed"]
        why = f"{f'The {side.role}' if side else 'None'}, since {listed(reasons)}."
    return f"{why} It {_record(side)}." if side and side.reliability.failed else why


def _record(side: Side) -> str:
    runs = side.reliability
    if not runs.runs:
        return "has not run, while other settings have failed,"
    if side.spending.all_failed and runs.failed < runs.runs:
        return "failed in every run of confirmation"
    return f"failed in {runs.failed:,} of {count(runs.runs, 'run')}"
