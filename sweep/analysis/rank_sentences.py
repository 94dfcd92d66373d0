"""The ranking in words. What holds on these problems is kept apart from what may hold on others."""

from sweep.analysis import stats
from sweep.analysis.answer import Comparison, Ranking
from sweep.analysis.failure_sentences import failed_contenders
from sweep.analysis.ranks import FEWEST_PROBLEMS
from sweep.text.phrases import count, listed, p_text

NO_CLAIM = f"that takes at least {FEWEST_PROBLEMS} different problems that tuning never saw"

_RELATIONS = {
    "better": "is better than",
    "worse": "is worse than",
    "too small to matter": "differs too little to matter from",
    "cannot tell": "cannot be told from",
}


def relations(verdicts: dict[str, str], most: int | None = None) -> str:
    """Such as "is better than a and b, and cannot be told from c", from the words for each.

    The largest group is only counted, if it has more than `most` names.
    """
    groups = {
        relation: names
        for words, relation in _RELATIONS.items()
        if (names := [name for name in verdicts if verdicts[name] == words])
    }
    largest = max(groups, key=lambda relation: len(groups[relation]))
    if most and len(groups[largest]) > most:
        groups[largest] = [f"the other {len(groups.pop(largest)):,}"]
    return ", and ".join(f"{relation} {listed(names)}" for relation, names in groups.items())


def no_lead(first: str, verdicts: dict[str, str], most: int | None = None) -> str | None:
    """Say so if the entry that is first beats no other. The rest is as for `relations`."""
    if "better" in verdicts.values():
        return None
    return f"no entry is confirmed to lead: {first} {relations(verdicts, most)}."


def by_rank(ranking: Ranking | None, leader: str) -> list[str]:
    """Say so if the entry with the best mean score has not the best mean rank."""
    ranks = ranking.mean_ranks if ranking else {}
    first = next(iter(ranks), leader)
    if first == leader or ranks[first] == ranks[leader]:
        return []
    return [f"Ranked problem by problem, however, {first} comes first."]


def ranking_sentences(ranking: Ranking | None, comparisons: list[Comparison]) -> list[str]:
    if ranking is None or ranking.problems == 1:
        return []
    ranks = [f"{name} {rank:.2f}" for name, rank in ranking.mean_ranks.items()]
    sentences = [
        f"On these {ranking.problems:,} problems, the mean ranks are: {', '.join(ranks)}.",
        f"On problems like these, {_claim(ranking)}",
    ]
    if _differs_from_a_verdict(ranking, comparisons):
        sentences[-1] += (
            " That can differ from a verdict, which is on the mean over the problems: one problem "
            "with wild seeds can blur or sway a mean, but hardly a rank."
        )
    with_a_verdict = -1 if ranking.generalises else 0
    sentences[with_a_verdict] = " ".join([sentences[with_a_verdict], *rank_doubts(comparisons)])
    return sentences


def rank_doubts(comparisons: list[Comparison]) -> list[str]:
    """What could undo any order of the entries."""
    entries = {entry.name: entry for pair in comparisons for entry in (pair.first, pair.second)}
    doubts = failed_contenders(entries.values())
    if unlike := dict.fromkeys(key for pair in comparisons for key in pair.given_unlike):
        doubts.append(f"The entries' tasks were unlike in {listed(list(unlike))}.")
    return doubts


def _why_no_claim(ranking: Ranking) -> str:
    """For a ranking that does not generalise."""
    text = f"that takes at least {FEWEST_PROBLEMS} different problems"
    if seen := len(ranking.seen_in_tuning):
        some = "them all" if seen == ranking.problems else f"{seen:,} of these, or their like"
        return f"{text} that tuning never saw, and it has seen {some}; give more confirm_problems"
    text += (
        f", and there {'is' if ranking.unseen_problems == 1 else 'are'} {ranking.unseen_problems}"
    )
    if ranking.alike:
        text += f", since such as {listed(ranking.alike[0][:3])} are one at heart"
    return text


def _differs_from_a_verdict(ranking: Ranking, comparisons: list[Comparison]) -> bool:
    """Whether the ranking puts an entry above another that it does not beat on these problems."""
    above = {
        (pair.first, pair.second) if pair.verdict == "better" else (pair.second, pair.first)
        for pair in ranking.pairs
        if pair.verdict != "cannot tell"
    }
    beating = [pair for pair in comparisons if pair.judgement.verdict == "better"]
    return bool(above - {(pair.first.name, pair.second.name) for pair in beating})


def _claim(ranking: Ranking) -> str:
    if not ranking.generalises:
        return f"nothing is claimed: {_why_no_claim(ranking)}."
    tests = f"Wilcoxon's test over {count(ranking.tested_problems, 'different problem')}"
    if ranking.seen_in_tuning:
        tests += " that tuning never saw"
    if ranking.friedman:
        tests = f"Friedman's {p_text(ranking.friedman.p)}, then {tests}, with Holm's correction"
        if ranking.friedman.p >= stats.ALPHA:
            return f"we cannot tell the entries apart (Friedman's {p_text(ranking.friedman.p)})."
    beaten: dict[str, list[str]] = {name: [] for name in ranking.mean_ranks}
    for pair in ranking.pairs:
        if pair.verdict == "better":
            beaten[pair.first].append(pair.second)
        elif pair.verdict == "worse":
            beaten[pair.second].append(pair.first)
    wins = [f"{name} is better than {listed(others)}" for name, others in beaten.items() if others]
    if all(pair.negligible for pair in ranking.pairs):
        return "no entry leads: on each of these, they differ by too little to matter."
    if not wins:
        return f"we cannot tell any two entries apart ({tests})."
    undecided = any(pair.verdict == "cannot tell" for pair in ranking.pairs)
    rest = " The other pairs cannot be told apart." if undecided else ""
    return f"{'; '.join(wins)} ({tests}).{rest}"
