"""The ranking in words. What holds on these problems is kept apart from what may hold on others."""

from sweep.analysis import stats
from sweep.analysis.answer import Ranking
from sweep.analysis.ranks import FEWEST_PROBLEMS
from sweep.text.phrases import count, listed


def ranking_sentences(ranking: Ranking | None) -> list[str]:
    if ranking is None or ranking.problems == 1:
        return []
    ranks = [f"{name} {rank:.2f}" for name, rank in ranking.mean_ranks.items()]
    return [
        f"On these {ranking.problems:,} problems, the mean ranks are: {', '.join(ranks)}.",
        f"On problems like these, {_claim(ranking)}",
    ]


def why_no_claim(ranking: Ranking) -> str:
    """For a ranking that does not generalise."""
    reasons = []
    if ranking.independent_problems < FEWEST_PROBLEMS:
        reasons.append(
            f"that takes at least {FEWEST_PROBLEMS} different problems, and there "
            f"{'is' if ranking.independent_problems == 1 else 'are'} {ranking.independent_problems}"
        )
    if seen := len(ranking.seen_in_tuning):
        some = "them all" if seen == ranking.problems else f"{seen:,} of them"
        reasons.append(f"tuning has seen {some}, so judge on other confirm_problems")
    return "; and ".join(reasons)


def _claim(ranking: Ranking) -> str:
    if not ranking.generalises:
        return f"nothing is claimed: {why_no_claim(ranking)}."
    tests = f"Wilcoxon's test over {count(ranking.independent_problems, 'different problem')}"
    if ranking.friedman:
        tests = f"Friedman's p = {ranking.friedman.p:.2g}, then {tests} with Holm's correction"
        if ranking.friedman.p >= stats.ALPHA:
            return f"we cannot tell the entries apart (Friedman's p = {ranking.friedman.p:.2g})."
    beaten: dict[str, list[str]] = {name: [] for name in ranking.mean_ranks}
    for pair in ranking.pairs:
        if pair.verdict == "better":
            beaten[pair.first].append(pair.second)
        elif pair.verdict == "worse":
            beaten[pair.second].append(pair.first)
    wins = [f"{name} is better than {listed(others)}" for name, others in beaten.items() if others]
    if not wins:
        return f"we cannot tell any two entries apart ({tests})."
    undecided = any(pair.verdict == "cannot tell" for pair in ranking.pairs)
    rest = " The other pairs cannot be told apart." if undecided else ""
    return f"{'; '.join(wins)} ({tests}).{rest}"
