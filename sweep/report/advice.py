"""What the page says first: which settings to use, and which entry."""

from typing import NamedTuple

from sweep.analysis.answer import Answer, Comparison, EntryAnswer
from sweep.analysis.failure_sentences import failed_contenders, why_recommended
from sweep.analysis.rank_sentences import by_rank, no_lead, relations
from sweep.analysis.sentences import leading_comparisons, repeated_inputs, what_was_unequal
from sweep.report.cells import MISSING
from sweep.text.phrases import listed, settings_text


class Advice(NamedTuple):
    entry: str
    settings: str
    why: str


def settings_advice(answer: Answer) -> list[Advice]:
    """For each entry that was tuned."""
    return [
        Advice(name, _recommended_settings(entry), why_recommended(entry))
        for name, entry in answer.entries.items()
        if entry.is_tuned and entry.baseline
    ]


def _recommended_settings(entry: EntryAnswer) -> str:
    return settings_text(entry.recommended.varied) if entry.recommended else MISSING


def entry_advice(answer: Answer) -> list[str]:
    """Which entry leads, and whom it is confirmed to beat at the same task."""
    if not (every := leading_comparisons(answer)):
        return []
    leader = every[0].first
    pairs = [pair for pair in every if not pair.given_unlike]
    sentences = [_lead(answer, pairs)] if pairs else []
    if apart := [pair for pair in every if pair.given_unlike]:
        settings = dict.fromkeys(key for pair in apart for key in pair.given_unlike)
        sentences.append(
            f"{leader.name} had another task than {listed([pair.second.name for pair in apart])}: "
            f"they differ in {listed(list(settings))}. Their scores are further down, and do not "
            "tell which method is better."
        )
    if pairs:
        sentences += [*by_rank(answer.ranking, leader.name), *_doubts(answer, pairs)]
    return sentences + failed_contenders(answer.entries.values()) + repeated_inputs(answer)


def _lead(answer: Answer, pairs: list[Comparison]) -> str:
    leader = pairs[0].first
    words = {pair.second.name: pair.judgement.words for pair in pairs}
    found = no_lead(leader.name, words) or f"{_name(leader)} {relations(words)}."
    return f"In {answer.objective.label} on these problems, {found}"


def _doubts(answer: Answer, pairs: list[Comparison]) -> list[str]:
    """What could undo those verdicts."""
    doubts = [
        f"The verdict against {pair.second.name} rests on {tally.carried_by}."
        for pair in pairs
        if (tally := pair.judgement.by_problem) and tally.carried_by
    ]
    unequal = [each for pair in pairs for each in what_was_unequal(answer, pair)]
    if unequal:
        doubts.append(f"The entries were not alike in {listed(list(dict.fromkeys(unequal)))}.")
    return doubts


def _name(entry: EntryAnswer) -> str:
    if entry.contender is None or entry.contender is entry.recommended or len(entry.sides) == 1:
        return entry.name
    return f"{entry.name} (with its {entry.contender.role}'s settings)"
