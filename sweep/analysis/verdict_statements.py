"""What the scores say of a winner, and how firm any one verdict is."""

from sweep.analysis.answer import Answer, EntryAnswer, Judgement, Side
from sweep.analysis.statements import Kind, Statement, cautions, verdicts
from sweep.spec.document import REPETITION_LIMIT
from sweep.text.phrases import settings_text

_NOTHING_WORKED = "No confirmation run did better than a constant, so all have the worst score."
_NO_SUCCESS = "No confirmation run succeeded, so all count as their whole budget."
_CLAIMS = {
    "better": "{winner} is better than {baseline}",
    "worse": "{winner} is worse than {baseline}",
    "cannot tell": "cannot tell {winner} from {baseline}",
    "too small to matter": "{winner} and {baseline} differ by too little to matter",
}


def entry_verdict(answer: Answer, entry: EntryAnswer) -> Statement:
    """Its shorter words stand below the recommended settings, and so leave those out."""
    if entry.winner is None or entry.search.winner_score is None:
        return Statement(Kind.VERDICT, "no trial has finished yet.", "No trial has finished yet.")
    objective = answer.objective
    winner = settings_text(entry.winner.varied)
    if entry.winner.score is None:
        score = f"{objective.label} {objective.show(entry.search.winner_score)}"
        text = f"{score} with {winner} in the search."
        opening = "" if entry.search.raced else "It had "
        if entry.search.raced:
            text = f"{winner} won the race, and had {score} in the search."
        why = "confirmation is unfinished" if answer.confirm else "confirm = 0"
        luck = " The best of several trials tends to look better than it is."
        text += f" Unconfirmed: {why}.{luck if entry.search.trials > 1 else ''}"
        return Statement(Kind.VERDICT, text, opening + text)

    baseline = "the baseline"
    if entry.baseline and entry.baseline.varied:
        baseline += f" ({settings_text(entry.baseline.varied)})"
    if entry.judgement.verdict == "same":
        found = f"the winner is {baseline}" if entry.winner.varied else "nothing was varied"
        if entry.winner.spending.all_failed:
            text = f"{found}, and every confirmation run failed."
            return Statement(Kind.CAUTION, text, "Every confirmation run failed.")
        score = f"{objective.label} {objective.show(entry.winner.score.value)}"
        shorter = (
            f"The winner is the baseline, with {score}." if entry.is_tuned else f"It has {score}."
        )
        kind = Kind.DETAIL if answer.ranking and not entry.is_tuned else Kind.VERDICT
        return Statement(kind, f"{found}, with {score}.", shorter)

    claim = _CLAIMS[entry.judgement.words] + ": {effect}."
    named = "the winner" if entry.winner.varied else winner
    if entry.judgement.verdict == "worse" and entry.winner.varied:
        winner = f"the search's choice, {winner},"
    elif entry.recommended is entry.winner and entry.judgement.verdict == "better":
        named = "it"
    effect = entry.judgement.effect
    shorter = claim.format(winner=named, baseline="the baseline", effect=effect)
    text = claim.format(winner=winner, baseline=baseline, effect=effect)
    return Statement(Kind.VERDICT, text, shorter[0].upper() + shorter[1:])


def qualifications(answer: Answer, judgement: Judgement, sides: list[Side]) -> list[Statement]:
    """How a verdict on these sides is spread over the problems, and what would settle it."""
    if nothing_worked := _nothing_worked(answer, sides):
        return nothing_worked
    if judgement.verdict == "same":
        return []
    return _by_problem(answer, judgement, sides) + verdicts(_settle(judgement))


def _nothing_worked(answer: Answer, sides: list[Side]) -> list[Statement]:
    """Say so if all errors were clipped at 1, which would otherwise read as a tie."""
    if any(side.spending.all_failed for side in sides):
        return []  # The verdict itself says so.
    at_worst = [side.scores and side.scores.share_at_worst == 1 for side in sides]
    may_have_come_late = answer.objective.figure == "trace" and answer.budget.seconds
    if not (sides and all(at_worst)) or answer.objective.is_rate or may_have_come_late:
        return []
    return cautions([_NO_SUCCESS if answer.objective.is_censored else _NOTHING_WORKED])


def is_disputed(judgement: Judgement) -> bool:
    """Whether a problem goes against the verdict or, without one, problems go both ways."""
    if (tally := judgement.by_problem) is None:
        return False
    against = {"better": tally.losses, "worse": tally.wins}
    return bool(against.get(judgement.verdict, tally.wins and tally.losses))


def _by_problem(answer: Answer, judgement: Judgement, sides: list[Side]) -> list[Statement]:
    tally = judgement.by_problem
    if tally is None or len(answer.problems) == 1:
        return []
    text = (
        f"Of {len(answer.problems):,} problems it wins {tally.wins:,}, ties {tally.ties:,} and "
        f"loses {tally.losses:,}."
    )
    found = [Statement(Kind.CAUTION if is_disputed(judgement) else Kind.DETAIL, text)]
    if tally.carried_by:
        rests = f"The verdict rests on {tally.carried_by}"
        there = (side.scores.on(tally.carried_by) for side in sides if side.scores)
        if answer.objective.is_error and any(each.share_at_worst > 0.5 for each in there):
            rests += ", where most runs of one side did no better than a constant"
        text = f"{rests}; without it: {judgement.effect_without_carrier}."
        found.append(Statement(Kind.CAUTION, text, f"{rests}."))
    return found


def _settle(judgement: Judgement) -> list[str]:
    if judgement.verdict != "cannot tell" or judgement.difference is None:
        return []
    if judgement.negligible or judgement.has_failed_side:
        return []
    if judgement.needs_more_rows:
        return [
            "A difference of this size is within the luck of the test rows, whatever the seeds."
        ]
    if needed := judgement.repetitions_needed:
        if needed > REPETITION_LIMIT:
            return ["No confirm within its limit would settle a difference as small as that seen."]
        return [f"About confirm = {needed:_} would settle a difference as large as the one seen."]
    if judgement.difference.low == judgement.difference.high:
        return ["More repetitions are unlikely to separate them."]
    return ["Four times the repetitions would at least halve that interval."]
