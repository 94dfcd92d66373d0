"""The pairs of entries that a reader would ask for, and what holds for the others in few words."""

from collections import defaultdict

from sweep.analysis.answer import Answer, Comparison, EntryAnswer, Judgement, Ranking
from sweep.analysis.rank_sentences import by_rank, no_lead, rank_doubts, relations
from sweep.analysis.sentences import judged_by, leading_comparisons, what_was_unequal
from sweep.analysis.statements import Statement, cautions, verdicts
from sweep.analysis.verdict_statements import is_disputed
from sweep.methods.launch import COMMAND
from sweep.text.phrases import listed

_FEW = 3  # Of so many entries, a reader asks for every pair.
_NAMED = 5  # A longer list of entries is cut short.
_REVERSED = {"better": "worse", "worse": "better"}


def subjects(answer: Answer) -> list[EntryAnswer]:
    """Whom a reader asks about: all of a few, and else the leader and the best of their own."""
    if not (leading := leading_comparisons(answer)):
        return []
    leader, *others = leading[0].first, *(pair.second for pair in leading)
    if len(answer.entries) <= _FEW:
        return [leader, *others[:-1]]
    return [leader] if _is_own(leader) else [leader, *[e for e in others if _is_own(e)][:1]]


def asked_pairs(answer: Answer) -> list[Comparison]:
    """Each subject against the best of the other entries, and against the best that it beats."""
    found = []
    for subject, pairs in _by_subject(answer):
        beaten = [pair for pair in pairs if _words(pair, subject) == "better"]
        wanted = pairs if len(answer.entries) <= _FEW else pairs[:1] + beaten[:1]
        found += [pair for pair in pairs if any(pair is each for each in wanted)]
    return found


def overviews(answer: Answer) -> list[list[Statement]]:
    """Among many entries, each subject's verdicts without figures, and what could undo them."""
    if len(answer.entries) <= _FEW:
        return []
    found = [_overview(answer, subject) for subject in subjects(answer)]
    stand_ins = [each for entry in answer.entries.values() for each in judged_by(entry)]
    return [*found, stand_ins] if found else []


def order_statements(answer: Answer) -> list[list[Statement]]:
    """The order by rank, and what holds on other problems than these."""
    ranking, asked = answer.ranking, [entry.name for entry in subjects(answer)]
    if ranking is None or not asked:
        return []
    has_order = ranking.problems > 1 and len(answer.entries) > 2
    lines = [_mean_ranks(ranking, asked)] if has_order else []
    if ranking.generalises:
        lines.append(f"On problems like these, {_claims(ranking, asked)}.")
    doubts = by_rank(ranking, asked[0]) + (rank_doubts(answer.comparisons) if lines else [])
    return [*(verdicts([line]) for line in lines[:-1]), verdicts(lines[-1:]) + cautions(doubts)]


def _is_own(entry: EntryAnswer) -> bool:
    return ".py:" in entry.use or COMMAND in entry.launch


def _by_subject(answer: Answer) -> list[tuple[EntryAnswer, list[Comparison]]]:
    """Each pair goes to the first subject that is in it. The better opponents come first."""
    found, left = [], answer.comparisons
    for subject in subjects(answer):
        found.append((subject, [pair for pair in left if _has(pair, subject)]))
        left = [pair for pair in left if not _has(pair, subject)]
    return found


def _has(pair: Comparison, entry: EntryAnswer) -> bool:
    return entry.name in (pair.first.name, pair.second.name)


def _opponent(pair: Comparison, subject: EntryAnswer) -> EntryAnswer:
    return pair.second if pair.first.name == subject.name else pair.first


def _words(pair: Comparison, subject: EntryAnswer) -> str:
    """The verdict from the subject's side."""
    words = pair.judgement.words
    return words if pair.first.name == subject.name else _REVERSED.get(words, words)


def _overview(answer: Answer, subject: EntryAnswer) -> list[Statement]:
    pairs = [pair for pair in answer.comparisons if _has(pair, subject)]
    opponents = {_opponent(pair, subject).name: pair for pair in pairs}
    against = defaultdict(list)
    for name, pair in opponents.items():
        if (tally := pair.judgement.by_problem) and tally.carried_by:
            against[f"the verdict rests on {tally.carried_by}"].append(name)
        if is_disputed(pair.judgement):
            against["some problems go the other way"].append(name)
        if unequal := what_was_unequal(answer, pair):
            unfair = ", so the scores do not tell which method is better" * bool(pair.given_unlike)
            against[f"it differs in {listed(unequal)}{unfair}"].append(name)
    doubts = [
        f"Against {'all' if len(names) == len(pairs) else listed(names)}, {doubt}."
        for doubt, names in against.items()
    ]
    alike = {
        name: _words(pair, subject) for name, pair in opponents.items() if not pair.given_unlike
    }
    return verdicts([_standing(answer, subject, alike)]) + cautions(doubts)


def _standing(answer: Answer, subject: EntryAnswer, words: dict[str, str]) -> str:
    """From its verdict against each entry that had the same task."""
    if not words:
        return f"{subject.name} had another task than all other entries."
    found = relations(words, _NAMED)
    if subject is not subjects(answer)[0]:
        return f"{subject.name} {found}."
    if text := no_lead(subject.name, words, _NAMED):
        return text[0].upper() + text[1:]
    return f"{subject.name} is first in mean {answer.objective.label}. It {found}."


def _mean_ranks(ranking: Ranking, asked: list[str]) -> str:
    ranks = [
        f"{name} {rank:.2f}"
        for place, (name, rank) in enumerate(ranking.mean_ranks.items())
        if place < _NAMED or name in asked
    ]
    more = len(ranking.mean_ranks) - len(ranks)
    return f"Mean ranks: {', '.join(ranks)}{f', and {more:,} more' if more else ''}."


def _claims(ranking: Ranking, names: list[str]) -> str:
    """The tests across problems, for each pair that has one of these entries."""
    words: dict[str, dict[str, str]] = {name: {} for name in names}
    for pair in ranking.pairs:
        found = Judgement(pair.verdict, negligible=pair.negligible).words
        subject = next((name for name in names if name in (pair.first, pair.second)), None)
        if subject == pair.first:
            words[subject][pair.second] = found
        elif subject == pair.second:
            words[subject][pair.first] = _REVERSED.get(found, found)
    return "; ".join(f"{name} {relations(each, _NAMED)}" for name, each in words.items())
