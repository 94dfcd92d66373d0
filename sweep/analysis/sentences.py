"""Each verdict in sentences, together with whatever could undo it."""

from sweep.analysis import fairness
from sweep.analysis.answer import Answer, Comparison, EntryAnswer
from sweep.analysis.conditions import OTHER_CONSTANTS
from sweep.analysis.failure_sentences import (
    ALONE,
    failed_confirmation,
    spendings_of,
    why_recommended,
)
from sweep.analysis.fairness import unequal_spending
from sweep.analysis.rank_sentences import ranking_sentences
from sweep.analysis.statements import Kind, Statement, cautions, details, in_full, verdicts
from sweep.analysis.verdict_statements import entry_verdict, qualifications
from sweep.methods.method import Settings
from sweep.spec.effort import how_to_add_trials
from sweep.text.phrases import count, listed, settings_text

_MOST_NAMED = 4  # Problems.
_AGAINST_BASELINE = {
    "better": "better than the baseline",
    "worse": "worse than the baseline",
    "cannot tell": "cannot be told from the baseline",
    "too small to matter": "as the baseline, or nearly",
}


def scope(answer: Answer) -> str:
    """What the claims are about."""
    return f"At a budget of {fairness.budget_text(answer.budget)} on {grounds(answer)}"


def grounds(*answers: Answer) -> str:
    """The problems and the seeds, of a sweep at one or more of its budgets."""
    answer = answers[0]
    text = _problems_text(answer, answer.problems)
    if answer.tuning_problems != answer.problems and any(
        e.is_tuned for e in answer.entries.values()
    ):
        text += f", tuned on {_problems_text(answer, answer.tuning_problems)}"
    if answer.confirm and all(each.finished for each in answers):
        text += f", confirmed on {repetitions_text(*answers)} fresh seeds each"
    return text


def repetitions_text(*answers: Answer) -> str:
    """Such as "50", or "20 to 100" where some verdicts took more than others."""
    counts = [each for answer in answers for each in answer.repetitions or [answer.confirm]]
    return " to ".join(f"{each:,}" for each in sorted({min(counts), max(counts)}))


def _problems_text(answer: Answer, problems: list[str]) -> str:
    noise = {name: answer.noise.get(name, 0) for name in problems}
    levels = sorted(set(noise.values()))
    are_named = len(problems) <= _MOST_NAMED
    if are_named and len(levels) > 1:
        return ", ".join(name + f" (noise {n:g})" * (n > 0) for name, n in noise.items())
    text = ", ".join(problems) if are_named else count(len(problems), "problem")
    return text if levels == [0] else f"{text} with noise {listed([f'{n:g}' for n in levels])}"


def headline(answer: Answer) -> list[str]:
    """Every entry's sentence, then those that compare the leading entry with the others."""
    lines = [entry_sentence(answer, entry) for entry in answer.entries.values()]
    lines += [comparison_sentence(answer, pair) for pair in leading_comparisons(answer)]
    lines += ranking_sentences(answer.ranking, answer.comparisons)
    return [*unfinished(answer), *lines, *caveats(answer)]


def leading_comparisons(answer: Answer) -> list[Comparison]:
    """The entry with the best mean score against each of the others, once all are confirmed."""
    pairs = [pair for pair in answer.comparisons if pair.judgement.verdict != "unconfirmed"]
    return [pair for pair in pairs if pair.first is pairs[0].first]


def unfinished(answer: Answer) -> list[str]:
    if answer.finished:
        return []
    total = f", of at most {answer.planned_runs:,}" if answer.planned_runs else ""
    return [f"Unfinished sweep: {count(answer.runs, 'run')} so far{total}."]


def caveats(answer: Answer) -> list[str]:
    """What bears on all verdicts alike."""
    lines = fairness.timing_sentences(answer)
    lines += repeated_inputs(answer)
    lines += _about_the_objectives(answer)
    return lines + attempts(answer)


def attempts(answer: Answer) -> list[str]:
    changed = {name: each.attempts for name, each in answer.entries.items() if each.attempts > 1}
    if list(changed.values()) == [answer.attempts] * len(answer.entries):
        return [f"The sweep was changed: this is the last of {answer.attempts} attempts."]
    return [
        f"{name} was changed: this is the last of its {n} attempts." for name, n in changed.items()
    ]


def front_sentences(answer: Answer, entry: EntryAnswer) -> list[str]:
    """A line for each of the settings that trade one objective against the other."""
    lines = []
    for member in entry.front:
        clauses = []
        for objective in answer.objectives:
            judgement = member.against_baseline.get(objective.name)
            verdict = f" ({_AGAINST_BASELINE[judgement.words]})" if judgement else ""
            score = objective.show(member.scores[objective.name].value)
            clauses.append(f"{objective.label} {score}{verdict}")
        role = "" if member.against_baseline else " (the baseline)"
        lines.append(f"{settings_text(member.varied)}{role}: {', '.join(clauses)}.")
    if lines and entry.winner and all(m.config_id != entry.winner.config_id for m in entry.front):
        lines.append("The winner is not among these: it often fails, or is beaten in both means.")
    return lines


def _about_the_objectives(answer: Answer) -> list[str]:
    lines = []
    if any(objective.is_censored for objective in answer.objectives):
        lines.append("A run without success counts as its budget, so a true gap can be wider.")
    if answer.tables and any(objective.figure is None for objective in answer.objectives):
        lines.append("By your own function, a verdict on a data file is about those very rows.")
    return lines


def repeated_inputs(answer: Answer) -> list[str]:
    if not answer.with_repeated_inputs:
        return []
    return [
        f"On {_problems_text(answer, answer.with_repeated_inputs)}, test rows have the inputs of "
        "training rows, or nearly, so no figure tells how a method does on other inputs."
    ]


def verdict_text(entry: EntryAnswer) -> str:
    """An entry's verdict for a reader, who would take `same` for "no difference"."""
    if entry.judgement.verdict != "same":
        return entry.judgement.words
    return "baseline won" if entry.winner and entry.winner.varied else "not tuned"


def entry_sentence(answer: Answer, entry: EntryAnswer) -> str:
    return f"{entry.name}: {' '.join(in_full(entry_statements(answer, entry)))}"


def entry_statements(answer: Answer, entry: EntryAnswer) -> list[Statement]:
    judgement = entry.judgement
    parts = [entry_verdict(answer, entry), *qualifications(answer, judgement, entry.sides)]
    # The short answer begins such an entry with its recommendation, and need not repeat that.
    advice = details if entry.is_tuned and entry.is_confirmed else cautions
    if entry.is_tuned and entry.passed_over:
        why = why_recommended(entry)
        parts += advice([f"Recommended: {why[0].lower()}{why[1:]}"])
    elif judgement.verdict in ("worse", "cannot tell"):
        parts += advice(["Keep the baseline."])
    if ties := entry.search.tied_with:
        parts += cautions([f"It tied with {_first_of(ties)}; the earliest trial is named."])
    return parts + cautions(_about_its_runs(answer, entry))


def _about_its_runs(answer: Answer, entry: EntryAnswer) -> list[str]:
    parts = []
    if entry.search.only_former_space:
        advice = how_to_add_trials(entry.search.repetitions)
        parts.append(f"All trials are from before the space or the sampler changed. {advice}")
    sides = {f"the {side.role}": side.spending for side in entry.sides}
    if len(sides) == 1:
        sides = {ALONE: entry.sides[0].spending}
    if entry.budget != answer.budget:
        parts.append(f"It had a budget of its own: {fairness.budget_text(entry.budget)}.")
    if entry.is_confirmed:
        parts += unequal_spending(entry.budget, sides)
    parts += [*failed_confirmation(sides), *_failed_tuning(entry), *beyond_its_settings(entry)]
    return parts + fairness.conduct_sentences(answer, entry)


def comparison_sentence(answer: Answer, pair: Comparison) -> str:
    return " ".join(in_full(comparison_statements(answer, pair)))


def comparison_statements(answer: Answer, pair: Comparison) -> list[Statement]:
    first, second = pair.first.name, pair.second.name
    judgement = pair.judgement
    if judgement.difference is None:
        return verdicts([f"{first} and {second} are not compared until every entry is confirmed."])
    if judgement.negligible:
        text = f"{first} and {second} differ by too little to matter"
    elif judgement.verdict == "cannot tell":
        text = f"{'we cannot' if pair.given_unlike else 'Cannot'} tell {first} from {second}"
    else:
        text = f"{first} is {judgement.verdict} than {second}"
    if pair.given_unlike:
        text = f"On unlike tasks, {text}"
    if pair.first.budget != pair.second.budget:
        own, other = (fairness.budget_text(each.budget) for each in (pair.first, pair.second))
        text = f"With {own} for {first} against {other} for {second}: {text}"
    sides = spendings_of([pair.first, pair.second])
    whose = f"{first} has " if judgement.verdict == "cannot tell" else ""
    full, shorter = (f"{text}: {each}{judgement.effect}." for each in ("", whose))
    parts = [Statement(Kind.VERDICT, full, shorter)]
    parts += qualifications(answer, judgement, [*pair.first.sides, *pair.second.sides])
    parts += [*judged_by(pair.first), *judged_by(pair.second)]
    doubts = [*unequal_spending(answer.budget, sides), *failed_confirmation(sides)]
    if pair.unlike:
        doubts.append(f"They also differ in {listed(pair.unlike)}.")
    return parts + cautions(doubts)


def what_was_unequal(answer: Answer, pair: Comparison) -> list[str]:
    """In a word each, what a comparison's sentence says was unequal."""
    sides = spendings_of([pair.first, pair.second])
    budget = answer.budget
    off_budget = fairness.off_budget(budget, sides)
    found = {
        "budget": pair.first.budget != pair.second.budget,
        "evaluations": fairness.uncounted(budget, sides) + ([] if budget.seconds else off_budget),
        "CPU time": fairness.unequal_cpu(budget, sides) + (off_budget if budget.seconds else []),
        "failed runs": failed_confirmation(sides),
    }
    return [name for name, clauses in found.items() if clauses] + pair.unlike


def beyond_its_settings(entry: EntryAnswer) -> list[str]:
    """Say so where an entry's formulas hold what its settings rule out."""
    if not entry.can.take_a_task:
        return []
    found = []
    for side in entry.sides:
        allowed = side.settings["functions"] or side.task["functions"]  # It may be off.
        found += [name for name in side.task["functions"] if name not in allowed]
        if side.task["weighted_variables"] and side.settings["weighted_variables"] is False:
            found.append("weighted variables")
        if OTHER_CONSTANTS in side.task["constants"]:
            found.append("constants")
    if not found:
        return []
    return [f"Its formulas use {listed(list(dict.fromkeys(found)))}, which its settings leave out."]


def judged_by(entry: EntryAnswer) -> list[Statement]:
    """Which settings stand for an entry, unless that is a winner which is recommended."""
    verdict, opening = entry.judgement.verdict, f"For {entry.name}, this takes"
    if verdict == "better" and entry.recommended is not entry.winner:
        return cautions([f"{opening} the winner, which fails too often to be recommended."])
    if verdict in ("better", "same"):
        return []
    if entry.contender is not entry.baseline:
        return cautions([f"{opening} the winner, which is not confirmed better than the baseline."])
    as_kind = details if entry.recommended is entry.baseline else cautions
    return as_kind([f"{opening} the baseline, whose mean score beat the winner's."])


def _failed_tuning(entry: EntryAnswer) -> list[str]:
    if not (failed := entry.search.failed_runs):
        return []
    trials = [varied for varied in entry.search.trials_with_failures if varied]
    whose = f", with {_first_of(trials)}" if trials else ""
    return [f"In tuning, {count(failed, 'run')} failed and took the worst score{whose}."]


def _first_of(configurations: list[Settings]) -> str:
    others = len(set(map(repr, configurations))) - 1
    return settings_text(configurations[0]) + (f" and {count(others, 'other')}" if others else "")
