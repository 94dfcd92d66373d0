"""Which of an entry's settings matter, in a few lines."""

from collections import defaultdict

from sweep.analysis.answer import Ablated, EntryAnswer
from sweep.analysis.explanation.exploration import Exploration
from sweep.analysis.explanation.sentences import (
    ablation_doubts,
    ablation_sentences,
    ablation_verdict,
    edge_sentence,
    failure_sentences,
)
from sweep.analysis.statements import Statement, cautions, verdicts
from sweep.text.phrases import listed, setting_text

_NAMED = {
    "better": "Also confirmed to matter: {}.",
    "cannot tell": "We cannot tell the effect of {}.",
    "too small to matter": "Too little to count: {}.",
}
_NOTABLE = 0.1  # An importance below this is not named.


def confirmed_settings(entry: EntryAnswer, most: int) -> list[list[Statement]]:
    """The `most` largest gains have their figures, as has any effect that is in doubt or a loss."""
    tested = {key: each for key, each in entry.ablation.items() if each.judgement.difference}
    if not tested:
        return [verdicts(ablation_sentences(entry))]
    shown: list[list[Statement]] = []
    rest = defaultdict(list)
    gains = 0
    # Settings that change only together have one verdict.
    by_name = {" with ".join(sorted([key, *tested[key].together_with])): key for key in tested}
    for name, key in sorted(by_name.items(), key=lambda item: -_size(tested[item[1]])):
        ablated = tested[key]
        words, doubts = ablated.judgement.words, ablation_doubts(ablated)
        gains += words == "better"
        is_large = words == "better" and gains <= most
        if is_large or words == "worse" or ablated.failed or doubts:
            shown.append([*verdicts([_effect_text(key, ablated)]), *cautions(doubts)])
        else:
            rest[words].append(name)
    named = (text.format(listed(rest[words])) for words, text in _NAMED.items() if rest[words])
    return [*shown, verdicts(named)]


def _effect_text(key: str, ablated: Ablated) -> str:
    """In a list of what matters, a plain gain needs no words but its figures."""
    if ablated.judgement.verdict != "better" or ablated.together_with:
        return ablation_verdict(key, ablated)
    own, back = (setting_text(each[key]) for each in (ablated.own, ablated.back))
    return f"{key}={own} in place of {back}: {ablated.judgement.effect}."


def suggested_settings(entry: EntryAnswer, exploration: Exploration) -> list[Statement]:
    """What the search suggests. Of the settings' effects, it speaks only if none is confirmed."""
    words = {key: each.judgement.verdict for key, each in entry.ablation.items()}
    found = [] if {"better", "worse"} & {*words.values()} else [_likely_effects(exploration)]
    if entry.recommended is entry.winner or not entry.is_confirmed:
        edges = exploration.at_edge.items()
        found += [edge_sentence(key, end) for key, end in edges if words.get(key) != "worse"]
    return verdicts(found) + cautions(failure_sentences(exploration))


def _likely_effects(exploration: Exploration) -> str:
    if not exploration.landscape.shows_an_effect:
        return "The search shows no clear effect: there is none, or too few runs."
    most, *others = exploration.by_importance
    notable = [most, *(key for key in others if exploration.importance[key] >= _NOTABLE)]
    return f"The search suggests an effect of {listed(notable)}. That is not confirmed."


def _size(ablated: Ablated) -> float:
    difference = ablated.judgement.difference
    return abs(difference.value) if difference else 0
