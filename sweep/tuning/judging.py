"""The phases on fresh seeds: confirmation, ablation, and the comparison of entries.

Each verdict has its own runs up to the first look at which it is settled. So the figures of one
entry, or of one pair, never depend on what else is in the sweep.
"""

import itertools
import json

import numpy as np

from sweep.analysis import verdicts
from sweep.analysis.scores import side_by_side
from sweep.spec import Configuration, Sweep
from sweep.spec.ablation import reversions
from sweep.spec.plan import MOST_ON_A_FRONT
from sweep.store.records import Compared, Tested
from sweep.surface.trade_off import spread_over_the_front
from sweep.tuning.track import Scheduler, Track, Waiting, together


def confirm(track: Track) -> Waiting:
    """Run winner and baseline until their verdict is settled."""
    winner, baseline, objective = track.winner, track.entry.baseline, track.sweep.objective
    assert baseline is not None
    roles = [(winner, "winner"), (baseline, "baseline")]
    if winner.id == baseline.id:
        roles = [(winner, "both")]
    for look in track.sweep.looks["confirm"]:
        yield from track.run_up_to(look, "confirm", roles)
        first, second = (track.scores(each, "confirm", look) for each in (winner, baseline))
        if len(roles) == 1 or verdicts.is_settled(first - second, objective):
            break
    first, second = side_by_side([first, second])
    role = verdicts.contender(first.mean(), second.mean(), objective)
    track.contender = winner if role == "winner" else baseline
    track.confirmed = look
    track.note({"confirmed": look})
    if len(track.sweep.scoring.objectives) > 1:
        yield from _confirm_front(track)


def _confirm_front(track: Track) -> Waiting:
    """Run a few more trials, which give up some of the first objective for the second."""
    costs = np.column_stack([track.sampler.expected_costs({}, index) for index in (0, 1)])
    configurations = [trial.configuration for trial in track.trials]
    winner = [each.id for each in configurations].index(track.winner.id)
    costs[track.sampler.broken()] = np.inf
    others = spread_over_the_front(costs, winner, MOST_ON_A_FRONT - 1)
    front = [configurations[n] for n in (winner, *others)]
    look = track.confirmed
    yield from track.run_up_to(look, "confirm", [(each, "front") for each in front])
    track.note({"front": [_tested(each, look) for each in front]})


def ablate(track: Track) -> Waiting:
    """Run the winner beside itself with each setting put back, on seeds that nothing has seen.

    Where that can only give the baseline, confirmation has made the comparison already.
    """
    winner, objective = track.winner, track.sweep.objective
    reverted = reversions(track.entry, winner)
    unsettled = {each.id: each for each in reverted.values()}
    repetitions = dict.fromkeys(unsettled, 0)
    if all(map(track.entry.is_baseline, reverted.values())):
        unsettled = {}
    for look in track.sweep.looks["ablation"]:
        if not unsettled:
            break
        running = [(each, None) for each in (winner, *unsettled.values())]
        yield from track.run_up_to(look, "ablation", running)
        repetitions |= dict.fromkeys(unsettled, look)
        own = track.scores(winner, "ablation", look)
        unsettled = {
            each.id: each
            for each in unsettled.values()
            if not verdicts.is_settled(own - track.scores(each, "ablation", look), objective)
        }
    tested = {key: _tested(each, repetitions[each.id]) for key, each in reverted.items()}
    track.note({"ablation": {"winner_id": winner.id, "reverted": tested}})


def compare(sweep: Sweep, tracks: dict[str, list[Track]], scheduler: Scheduler) -> Waiting:
    """Give each pair of entries further seeds until its verdict is settled, at each budget."""
    compared: list[Compared] = []
    for position, budget in enumerate(sweep.budgets):
        # An entry with a budget of its own meets the others at each of theirs.
        here = [own[min(position, len(own) - 1)] for own in tracks.values()]
        names = dict(zip(here, tracks, strict=True))
        unsettled = list(itertools.combinations(here, 2))
        repetitions: dict[tuple[Track, Track], int] = {}
        for seen, look in itertools.pairwise(sweep.looks["confirm"]):
            unsettled = [pair for pair in unsettled if not _is_settled(*pair, seen)]
            yield from together(
                track.run_up_to(look, "confirm", [(track.contender, "contender")])
                for track in dict.fromkeys(itertools.chain(*unsettled))
            )
            repetitions |= dict.fromkeys(unsettled, look)
        for pair, look in repetitions.items():
            entries = sorted(map(names.__getitem__, pair))
            compared.append({"entries": entries, "budget": budget, "repetitions": look})
    scheduler.note_comparisons(compared)


def most_to_compare(sweep: Sweep, tracks: list[Track]) -> int:
    """The runs that `compare` can ask of one entry, once that is confirmed."""
    if len(sweep.entries) == 1 or not sweep.keys.confirms:
        return 0
    seeds = sum(sweep.looks["confirm"][-1] - track.confirmed for track in tracks)
    return seeds * len(sweep.problems_of("confirm"))


def _is_settled(first: Track, second: Track, repetitions: int) -> bool:
    """A pair is first looked at on all the seeds that both have had for their own verdicts."""
    if repetitions < min(first.confirmed, second.confirmed):
        return False
    one, other = (each.scores(each.contender, "confirm", repetitions) for each in (first, second))
    return verdicts.is_settled(one - other, first.sweep.objective)


def _tested(configuration: Configuration, repetitions: int) -> Tested:
    varied = json.loads(json.dumps(configuration.varied))
    return {"config_id": configuration.id, "varied": varied, "repetitions": repetitions}
