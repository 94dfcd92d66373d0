"""Each verdict in sentences, together with whatever could undo it."""

from typing import Any

from sweep.spec.objectives import OBJECTIVES
from sweep.text.phrases import LOST_TO_HOLM, count, figure, listed, settings_text

Record = dict[str, Any]

_ALONE = "it"  # What a sentence calls a winner that is its own baseline.
_SHORT_OF_BUDGET = 0.9  # A configuration that spends less of its budget than this is named.
_UNEQUAL_CPU = 2.0  # So is one that takes this many times the other's CPU time.


def headline(answer: Record) -> list[str]:
    """Every entry's sentence, then those that compare the leading entry with the others."""
    lines = [entry["sentence"] for entry in answer["algorithms"].values()]
    pairs = [pair for pair in answer["comparisons"] if pair["verdict"] != "unconfirmed"]
    lines += [pair["sentence"] for pair in pairs if pair["first"] == pairs[0]["first"]]
    if not answer["finished"]:
        total = f", of at most {answer['planned_runs']:,}" if answer["planned_runs"] else ""
        lines.insert(0, f"Unfinished sweep: {count(answer['runs'], 'run')} so far{total}.")
    if answer["attempts"] > 1:
        lines.append(f"The sweep was extended: this is the last of {answer['attempts']} attempts.")
    return lines


def entry_sentence(answer: Record, name: str) -> str:
    entry = answer["algorithms"][name]
    if entry["winner"] is None:
        return f"{name}: no trial has finished yet."
    parts = [_entry_verdict(answer, entry)]
    if entry["verdict"] not in ("same", "unconfirmed"):
        parts += [*_by_problem(answer, entry), *_settle(entry)]
    if entry["verdict"] in ("worse", "cannot tell"):
        parts.append("Keep the baseline.")
    if ties := entry["tied_with"]:
        parts.append(f"It tied with {_first_of(ties)}; the earliest trial is named.")
    if entry["verdict"] != "unconfirmed":
        parts += spending(answer["budget"], _sides_of_entry(entry))
    return f"{name}: {' '.join([*parts, *_entry_failures(entry), *beyond_its_settings(entry)])}"


def comparison_sentence(answer: Record, pair: Record) -> str:
    first, second = pair["first"], pair["second"]
    if pair["verdict"] == "unconfirmed":
        return f"{first} and {second} are not compared until every entry is confirmed."
    if pair["verdict"] == "cannot tell":
        text = f"Cannot tell {first} from {second}: {pair['effect']}"
        if pair["difference"]["p"] and pair["difference"]["low"] * pair["difference"]["high"] > 0:
            text += LOST_TO_HOLM
    else:
        text = f"{first} is {pair['verdict']} than {second}: {pair['effect']}"
    parts = [f"{text}.", *_by_problem(answer, pair), *_settle(pair)]
    for name in (first, second):
        parts += _judged_by(name, answer["algorithms"][name])
    sides = _sides_of_pair(answer, pair)
    parts += spending(answer["budget"], sides)
    if any(side["failed"] for side in sides.values()):
        parts.append(f"{_failed_confirmation(sides)}.")
    if pair["unlike"]:
        parts.append(f"They also differ in {listed(pair['unlike'])}.")
    return " ".join(parts)


def unequal(answer: Record, pair: Record) -> list[str]:
    """In a word each, what a comparison's sentence says was unequal."""
    sides = _sides_of_pair(answer, pair)
    found = {
        "evaluations": _short_of_budget(answer["budget"], sides),
        "CPU time": _unequal_cpu(sides),
        "failed runs": any(side["failed"] for side in sides.values()),
    }
    return [name for name, holds in found.items() if holds] + list(pair["unlike"])


def spending(budget: int, sides: dict[str, Record]) -> list[str]:
    """Say so where the sides did not get equal effort out of the same budget."""
    clauses = _short_of_budget(budget, sides) + _unequal_cpu(sides)
    return [f"On average, {listed(clauses)}."] if clauses else []


def beyond_its_settings(entry: Record) -> list[str]:
    """Say so where an entry's formulas hold what its settings rule out."""
    found = []
    for role in ("winner", "baseline"):
        if given := entry[role]:
            task = entry[f"{role}_task"]
            found += [name for name in task["functions"] if name not in given["functions"]]
            if task["weighted_variables"] and not given["weighted_variables"]:
                found.append("weighted variables")
    if not found:
        return []
    return [f"Its formulas use {listed(list(dict.fromkeys(found)))}, which its settings leave out."]


def _entry_verdict(answer: Record, entry: Record) -> str:
    objective, winner = OBJECTIVES[answer["objective"]], settings_text(entry["winner_varied"])
    baseline = "the baseline"
    if entry["baseline_varied"]:
        baseline += f" ({settings_text(entry['baseline_varied'])})"
    match entry["verdict"]:
        case "unconfirmed":
            why = "confirmation is unfinished" if answer["confirm"] else "confirm = 0"
            score = f"{objective.label} {objective.show(entry['search_score'])}"
            text = f"{score} with {winner} in the search"
            if entry["raced"]:
                text = f"{winner} won the race, and had {score} in the search"
            text += f". Unconfirmed: {why}."
            if entry["trials"] > 1:
                text += " The best of several trials tends to look better than it is."
            return text
        case "same":
            score = f"{objective.label} {objective.show(entry['confirmed_score']['value'])}"
            found = f"the winner is {baseline}" if entry["winner_varied"] else "nothing was varied"
            return f"{found}, with {score}."
        case "cannot tell":
            return f"cannot tell {winner} from {baseline}: {entry['effect']}."
        case "better":
            return f"{winner} is better than {baseline}: {entry['effect']}."
    return f"the search's choice, {winner}, is worse than {baseline}: {entry['effect']}."


def _by_problem(answer: Record, judgement: Record) -> list[str]:
    problems, tally = len(answer["problems"]), judgement["by_problem"]
    if problems == 1:
        return []
    sentences = [
        f"Of {problems:,} problems it wins {tally['wins']:,}, ties {tally['ties']:,} and loses "
        f"{tally['losses']:,}."
    ]
    if tally["carried_by"]:
        sentences.append(
            f"The verdict rests on {tally['carried_by']}; without it: "
            f"{judgement['effect_without_carrier']}."
        )
    return sentences


def _settle(judgement: Record) -> list[str]:
    if judgement["verdict"] != "cannot tell":
        return []
    if needed := judgement["repetitions_needed"]:
        return [f"About confirm = {needed:_} would settle a difference of this size."]
    if judgement["difference"]["low"] == judgement["difference"]["high"]:
        return ["More repetitions are unlikely to separate them."]
    return ["Four times the repetitions would at least halve that interval."]


def _judged_by(name: str, entry: Record) -> list[str]:
    """Which settings stand for an entry, unless that is a winner which beat its baseline."""
    if entry["verdict"] in ("better", "same"):
        return []
    if entry["contender"] == "baseline":
        return [f"Here {name} is its baseline, which did better than its winner."]
    return [f"Here {name} is its winner, which is not confirmed better than its baseline."]


def _sides_of_entry(entry: Record) -> dict[str, Record]:
    """The spending of winner and baseline, by what a sentence calls them."""
    if entry["winner_id"] == entry["baseline_id"]:
        return {_ALONE: entry["winner_spending"]}
    return {f"the {role}": entry[f"{role}_spending"] for role in ("winner", "baseline")}


def _sides_of_pair(answer: Record, pair: Record) -> dict[str, Record]:
    entries = {name: answer["algorithms"][name] for name in (pair["first"], pair["second"])}
    return {name: entry[f"{entry['contender']}_spending"] for name, entry in entries.items()}


def _short_of_budget(budget: int, sides: dict[str, Record]) -> list[str]:
    shares = {name: (side["evaluations"] or budget) / budget for name, side in sides.items()}
    return [
        f"{name} spent only {figure(100 * share, 2)}% of the budget"
        for name, share in shares.items()
        if share < _SHORT_OF_BUDGET
    ]


def _unequal_cpu(sides: dict[str, Record]) -> list[str]:
    seconds = {name: side["cpu_seconds"] for name, side in sides.items() if side["cpu_seconds"]}
    if not seconds or max(seconds.values()) < _UNEQUAL_CPU * min(seconds.values()):
        return []
    fastest, *_, slowest = sorted(seconds, key=seconds.__getitem__)
    ratio = figure(seconds[slowest] / seconds[fastest], 2)
    return [f"{slowest} took {ratio} times the CPU time of {fastest}"]


def _entry_failures(entry: Record) -> list[str]:
    sentences = []
    if entry["failed_confirmation_runs"]:
        sides = {name: side for name, side in _sides_of_entry(entry).items() if side}
        sentences.append(f"{_failed_confirmation(sides)}.")
    if failed := entry["failed_tuning_runs"]:
        trials = [varied for varied in entry["trials_with_failures"] if varied]
        whose = f", with {_first_of(trials)}" if trials else ""
        sentences.append(
            f"In tuning, {count(failed, 'run')} failed and took the worst score{whose}."
        )
    return sentences


def _failed_confirmation(sides: dict[str, Record]) -> str:
    total = sum(side["failed"] for side in sides.values())
    text = f"{count(total, 'confirmation run')} failed and took the worst score"
    if list(sides) == [_ALONE]:
        return f"{text}, out of {sides[_ALONE]['runs']:,}"
    shares = [f"{side['failed']:,} of {side['runs']:,} for {name}" for name, side in sides.items()]
    return f"{text}: {listed(shares)}"


def _first_of(configurations: list[Record]) -> str:
    others = len(configurations) - 1
    return settings_text(configurations[0]) + (f" and {count(others, 'other')}" if others else "")
