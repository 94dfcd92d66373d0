"""An entry's explanation in words, and as JSON."""

import decimal
import math
from dataclasses import asdict
from typing import Any

from sweep.analysis.answer import Ablated, EntryAnswer
from sweep.analysis.explanation.exploration import Alternative, Exploration
from sweep.analysis.fairness import budget_text
from sweep.spec.definition import DimensionDefinition
from sweep.text.phrases import count, listed, setting_text, settings_text, value_text

_MOST_PROBLEMS = 3
_MOST_REGIONS = 4
_MOST_CHOICES = 8


def ablation_sentences(entry: EntryAnswer) -> list[str]:
    """The settings that matter first. Those that change only together share a sentence."""
    if entry.awaits_ablation:
        return ["The ablation is unfinished, so no setting has a verdict yet."]
    tested = {key: each for key, each in entry.ablation.items() if each.judgement.difference}
    order = sorted(tested, key=lambda key: tested[key].judgement.verdict == "cannot tell")
    sentences = list(dict.fromkeys(ablation_sentence(key, tested[key]) for key in order))
    named = {*tested, *(key for each in tested.values() for key in each.together_with)}
    if tested and (untested := [key for key in entry.ablation if key not in named]):
        sentences.append(f"Not tested, as there is nothing to put back: {listed(untested)}.")
    return sentences


def ablation_sentence(key: str, ablated: Ablated) -> str:
    return " ".join([ablation_verdict(key, ablated), *ablation_doubts(ablated)])


def ablation_verdict(key: str, ablated: Ablated) -> str:
    judgement = ablated.judgement
    if judgement.difference is None:
        why = "is off in the winner" if not ablated.own else "has the baseline's value"
        return f"{key} {why}, so there is nothing to put back."
    if ablated.together_with:
        subject = f"{listed(sorted([key, *ablated.together_with]))}, changed together,"
        matters = "matter"
        own, back = settings_text(ablated.own), settings_text(ablated.back)
    else:
        subject = key
        matters = "matters"
        own, back = setting_text(ablated.own[key]), setting_text(ablated.back[key])
    evidence = f"with {own} in place of {back}, {judgement.effect}"
    difference = judgement.difference
    if judgement.verdict == "better":
        text = f"{subject} {matters}: {evidence}."
    elif judgement.verdict == "worse":
        text = f"{subject} {matters}, and the winner has it wrong: {evidence}."
    elif judgement.negligible:
        text = f"{subject} {matters} too little to count: {evidence}."
    elif judgement.has_failed_side:
        text = f"{subject} cannot be judged by scores: {evidence}."
    elif difference.p is None and difference.value == 0:
        text = f"{subject} made no difference on any seed, with {own} in place of {back}."
    else:
        text = f"We cannot tell whether {subject} {matters}: {evidence}."
    return text


def ablation_doubts(ablated: Ablated) -> list[str]:
    judgement = ablated.judgement
    doubts = []
    if judgement.by_problem and (carrier := judgement.by_problem.carried_by):
        doubts.append(f"That rests on {carrier}.")
    if ablated.failed and not judgement.has_failed_side:
        doubts.append(f"{count(ablated.failed, 'run')} failed and took the worst score.")
    return doubts


def setting_sentences(exploration: Exploration, space: dict[str, DimensionDefinition]) -> list[str]:
    """Importance and plateau, the most important setting first."""
    if not exploration.landscape.shows_an_effect:
        return []
    sentences = []
    for key in exploration.by_importance:
        plateau = plateau_text(exploration, key, space[key])
        parts = [f"no clear loss with {plateau}" if exploration.plateau[key] else plateau]
        if failing := failing_text(exploration, key):
            parts.append(f"runs fail with {failing}")
        if len(space) > 1:
            parts.insert(0, f"importance {exploration.importance[key]:.0%}")
        sentences.append(f"{key}: {'; '.join(parts)}.")
    return sentences


def plateau_text(exploration: Exploration, key: str, varies: DimensionDefinition) -> str:
    if (plateau := exploration.plateau[key]) is None:
        return "off in the winner"
    follow = ", if other settings follow" if key in exploration.if_others_follow else ""
    may_end_at_a_failure = any(key in each.where for each in exploration.failing)
    return _values_text(plateau, varies, inwards=may_end_at_a_failure) + follow


def failing_text(exploration: Exploration, key: str) -> str:
    """The regions of failed runs that this setting has a part in. It is empty without any."""
    regions = [each.words for each in exploration.failing if key in each.where]
    more = len(regions) - _MOST_REGIONS
    return ", or ".join(regions[:_MOST_REGIONS]) + (f", and {more:,} more" if more > 0 else "")


def failure_sentences(exploration: Exploration) -> list[str]:
    """Where runs failed, and what became of them."""
    sentences = [each.sentence for each in exploration.failing[:_MOST_REGIONS]]
    if others := exploration.failing[_MOST_REGIONS:]:
        sentences.append(f"Runs also failed in {count(len(others), 'more region')}.")
    if scattered := exploration.scattered_failures:
        runs = count(scattered, "other run" if sentences else "run")
        sentences.append(f"{runs} failed with no clear tie to a setting.")
    if sentences:
        sentences.append("The surface rests only on the runs that did not fail.")
    return sentences


def _values_text(plateau: list[Any], varies: DimensionDefinition, inwards: bool) -> str:
    if isinstance(varies, dict):
        low, high = plateau
        text = value_text(low) if low == high else _range_text(low, high, inwards)
        is_whole = low == varies["low"] and high + (varies["step"] or 0) > varies["high"]
        is_whole = is_whole or (low, high) == (varies["low"], varies["high"])
        return f"{text} (the whole range)" if is_whole else text
    if len(plateau) == len(varies) > 1:
        return "any choice"
    more = f" and {len(plateau) - _MOST_CHOICES:,} more" if len(plateau) > _MOST_CHOICES else ""
    return ", ".join(map(value_text, plateau[:_MOST_CHOICES])) + more


def remarks(exploration: Exploration) -> list[str]:
    """Whatever the surface suggests beyond importance and plateau."""
    found = failure_sentences(exploration)
    if not exploration.landscape.shows_an_effect:
        scope = "Among them," if found else "Within the searched ranges"
        found.append(f"{scope} no effect is clear: there is none, or too few runs.")
    found += [edge_sentence(key, end) for key, end in exploration.at_edge.items()]
    return found + _alternatives(exploration)


def edge_sentence(key: str, end: str) -> str:
    return f"The winner's {key} is at the {end} end of its range, so a wider one may do better."


def _alternatives(exploration: Exploration) -> list[str]:
    """The trials that look better at a smaller budget, or on one problem."""
    found = []
    budgets = {budget: each for budget, each in exploration.by_budget.items() if each.is_clear}
    for budget, each in budgets.items():
        found.append(f"At {budget_text(budget)}, {_looks_better(each)}.")
    if exploration.by_budget and exploration.landscape.shows_an_effect and not budgets:
        least = budget_text(next(iter(exploration.by_budget)))
        found.append(
            f"At smaller budgets, down to {least}, no trial stands out against the winner."
        )
    problems = sorted(exploration.disagreeing.items(), key=lambda item: -_gain(item[1]))
    for problem, each in problems[:_MOST_PROBLEMS]:
        found.append(f"On {problem} alone, {_looks_better(each)}.")
    if others := problems[_MOST_PROBLEMS:]:
        found.append(f"Other settings also look better on {count(len(others), 'more problem')}.")
    return found


def explanation_json(entry: EntryAnswer, exploration: Exploration | None) -> dict[str, Any]:
    """The keys that an entry's explanation adds to `summary.json`."""
    ablation = {
        key: {
            **asdict(each.judgement),
            "value": each.own.get(key),
            "put_back": each.back.get(key),
            "together_with": each.together_with,
            "failed_runs": each.failed,
            "sentence": ablation_sentence(key, each),
        }
        for key, each in entry.ablation.items()
    }
    if exploration is None:
        by_name: dict[str, Any] = {
            key: {} for key in ("importance", "plateau", "at_edge", "disagreeing_problems")
        }
        return {
            "ablation": ablation,
            **by_name,
            "if_others_follow": [],
            "failing": [],
            "by_budget": [],
            "exploratory_remarks": [],
        }
    budgets, problems = exploration.by_budget.items(), exploration.disagreeing.items()
    return {
        "ablation": ablation,
        "importance": exploration.importance,
        "plateau": {key: _plain(values) for key, values in exploration.plateau.items()},
        "if_others_follow": sorted(exploration.if_others_follow),
        "failing": [
            {
                "where": {key: _plain(values) for key, values in each.where.items()},
                "runs": each.runs,
                "failed_runs": each.failed,
            }
            for each in exploration.failing
        ],
        "at_edge": exploration.at_edge,
        "disagreeing_problems": {key: _alternative_json(each) for key, each in problems},
        "by_budget": [
            {"budget": key.evaluations, "seconds": key.seconds} | _alternative_json(each)
            for key, each in budgets
        ],
        "exploratory_remarks": remarks(exploration),
    }


def _alternative_json(alternative: Alternative) -> dict[str, Any]:
    return {
        "objective": alternative.objective.name,
        "best_varied": alternative.varied,
        "score": alternative.score,
        "winner_score": alternative.winner_score,
        "stands_out": alternative.is_clear,
    }


def _plain(values: list[Any] | None) -> list[Any] | None:
    return values and [list(value) if isinstance(value, tuple) else value for value in values]


def _gain(alternative: Alternative) -> float:
    return abs(alternative.score - alternative.winner_score)


def _looks_better(alternative: Alternative) -> str:
    objective = alternative.objective
    own, winners = map(objective.show, (alternative.score, alternative.winner_score))
    return (
        f"{settings_text(alternative.varied)} looks better than the winner: {objective.label} "
        f"about {own} against {winners}"
    )


def _range_text(low: float, high: float, inwards: bool) -> str:
    """`inwards` rounds each end towards the other, so that the text names no value beyond them."""
    if isinstance(low, int):
        return f"{low:,} to {high:,}"
    digits = max(2 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low))), 3)

    def rounded(end: float, towards: str) -> str:
        context = decimal.Context(digits, towards if inwards else decimal.ROUND_HALF_EVEN)
        return f"{float(context.create_decimal(str(end))):.15g}"

    return f"{rounded(low, decimal.ROUND_CEILING)} to {rounded(high, decimal.ROUND_FLOOR)}"
