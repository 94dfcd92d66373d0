"""Sentences on what runs were given and what they spent, wherever that was not alike."""

from sweep.analysis.answer import Answer, EntryAnswer, Spending
from sweep.analysis.conditions import OVERRUN
from sweep.methods.adapting import Budget
from sweep.text.phrases import count, figure, listed

Spendings = dict[str, Spending]  # By what a sentence calls each side.

_SHORT_OF_BUDGET = 0.9  # A configuration that spends less of its budget than this is named.
# So is one that takes this many times the other's CPU time. On short runs, twice can be noise.
_UNEQUAL_CPU = 3.0


def budget_text(budget: Budget) -> str:
    """Such as "10,000 evaluations or 2 CPU seconds"."""
    limits = [count(budget.evaluations, "evaluation")] if budget.evaluations else []
    if budget.seconds:
        limits.append(f"{budget.seconds:g} CPU second{'' if budget.seconds == 1 else 's'}")
    return " or ".join(limits)


def unequal_spending(budget: Budget, sides: Spendings) -> list[str]:
    """Say so where the sides did not get equal effort out of the same budget."""
    clauses = off_budget(budget, sides) + unequal_cpu(budget, sides)
    sentences = [f"On average, {listed(clauses)}."] if clauses else []
    if names := uncounted(budget, sides):
        counts, them = ("counts", "it") if len(names) == 1 else ("count", "them")
        bound = "only the seconds bind" if budget.seconds else "the budget does not bind"
        sentences.append(f"As {listed(names)} {counts} no evaluations, {bound} {them}.")
    return sentences


def uncounted(budget: Budget, sides: Spendings) -> list[str]:
    """The sides that a budget of evaluations means nothing to."""
    ran = {name: side for name, side in sides.items() if side.failed < side.runs}
    return [name for name, side in ran.items() if budget.evaluations and side.evaluations is None]


def off_budget(budget: Budget, sides: Spendings) -> list[str]:
    """Of two limits, the one that a side came nearer to counts."""
    clauses = []
    for name, side in sides.items():
        shares = {}
        if budget.evaluations and side.evaluations:
            shares["the budget"] = side.evaluations / (side.budget or budget.evaluations)
        if budget.seconds and side.cpu_seconds:
            shares["its time"] = side.cpu_seconds / budget.seconds
        for limit, share in shares.items():
            if share > OVERRUN:
                clauses.append(f"{name} spent {100 * share:,.0f}% of {limit}")
            elif share == max(shares.values()) < _SHORT_OF_BUDGET:
                clauses.append(f"{name} spent only {figure(100 * share, 2)}% of {limit}")
    return clauses


def unequal_cpu(budget: Budget, sides: Spendings) -> list[str]:
    """With time as the only limit, `off_budget` has said it all."""
    seconds = {name: side.cpu_seconds for name, side in sides.items() if side.cpu_seconds}
    if not (seconds and budget.evaluations):
        return []
    if max(seconds.values()) < _UNEQUAL_CPU * min(seconds.values()):
        return []
    fastest, *_, slowest = sorted(seconds, key=seconds.__getitem__)
    ratio = figure(seconds[slowest] / seconds[fastest], 2)
    return [f"{slowest} took {ratio} times the CPU time of {fastest}"]


def conduct_sentences(answer: Answer, entry: EntryAnswer, with_example: bool = True) -> list[str]:
    """What an entry's runs did amiss, in any phase."""
    conduct = entry.conduct
    sentences = []
    if conduct.overruns:
        sentences.append(
            f"{conduct.overruns:,} of its {count(conduct.runs, 'run')} took over 10% more than "
            f"their time, the longest {conduct.longest_seconds:.3g} s."
        )
    if conduct.formula_faults:
        example = f" For one: {conduct.formula_fault}" if with_example else ""
        sentences.append(
            f"In {count(conduct.formula_faults, 'run')} its formula is not stored, and so not "
            f"recovered.{example}"
        )
    shows_progress = entry.can.show_progress or conduct.shows_progress
    if answer.objective.figure == "trace" and not shows_progress:
        sentences.append("It shows no progress, so it counts as having no model until it ends.")
    if entry.repeats is False:
        sentences.append("It does not repeat under a seed.")
    return sentences


def timing_sentences(answer: Answer) -> list[str]:
    if not (answer.budget.seconds or answer.cpus):
        return []
    what = "Timed runs do" if answer.budget.seconds else "CPU times do"
    sentences = [f"{what} not repeat: they depend on the machine and on its load."]
    if len(answer.cpus) > 1:
        kinds = [f"{name} ({count(runs, 'run')})" for name, runs in answer.cpus.items()]
        sentences.append(f"The runs had unlike CPUs, so their time was not equal: {listed(kinds)}.")
    return sentences
