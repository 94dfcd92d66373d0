"""Which of an entry's settings matter, in a few lines."""

from collections import defaultdict

from sweep.analysis.answer import Ablated, EntryAnswer
from sweep.analysis.explanation.exploration import Exploration
from sweep.analysis.explanation.sentences import (
    ablation_doubts,
    ablation_sentences,
    ablation_verdict,
    exploratory_statements,
)
from sweep.analysis.statements import Kind, Statement, cautions, in_short, verdicts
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
    """What the search suggests. Of the settings' effects, it speaks only if no ablation does."""
    found = exploratory_statements(exploration)
    doubts = [each for each in found if each.kind is Kind.CAUTION]
    if any(each.judgement.difference for each in entry.ablation.values()):
        return doubts
    if in_short(found, Kind.VERDICT):
        text = "The search shows no clear effect: there is none, or too few runs."
    else:
        shares = exploration.importance
        notable = [key for key in exploration.by_importance if shares[key] >= _NOTABLE]
        named = listed(notable or exploration.by_importance[:1])
        text = f"The search suggests {named}, which is not confirmed."
    return verdicts([text]) + doubts


def _size(ablated: Ablated) -> float:
    difference = ablated.judgement.difference
    return abs(difference.value) if difference else 0
