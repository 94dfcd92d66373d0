"""What a sweep does for one entry: search, race, confirm, ablate.

The phases are generators that yield each block whose runs they must wait for. They depend on scores
alone, so resuming is no special case: they start over, and find the stored runs already made.
This file has the phases that choose, and `judging.py` those that judge.
"""

from collections import deque
from collections.abc import Iterator

from sweep.spec import Entry, Sweep
from sweep.tuning import judging
from sweep.tuning.blocks import Block, standing
from sweep.tuning.study.sampler import Past
from sweep.tuning.study.samplers import samplers_for
from sweep.tuning.track import Scheduler, Track, Waiting, together


def tracks_of(sweep: Sweep, entry: Entry, pasts: list[Past], scheduler: Scheduler) -> list[Track]:
    """One for each budget, as `pasts` has."""
    return [Track(sweep, entry, each, scheduler) for each in samplers_for(sweep, entry, pasts)]


def tune(tracks: list[Track]) -> Waiting:
    """Take one entry through its phases, at all of its budgets."""
    sweep, entry, scheduler = tracks[0].sweep, tracks[0].entry, tracks[0].scheduler
    yield from _search(tracks)
    scheduler.phase_ended(entry.name, "search")
    later = {"race": _race} if sweep.keys.confirms or entry.search.effort else {}
    if sweep.keys.confirms:
        later["confirm"] = judging.confirm
        if sweep.keys.ablation:
            later["ablation"] = judging.ablate
    for name, phase in later.items():
        yield from together(map(phase, tracks))
        scheduler.phase_ended(entry.name, name)


def _search(tracks: list[Track]) -> Waiting:
    """Trials are told in order, and asked for at fixed points of it: no worker shapes them."""
    flying: deque[tuple[Track, Block]] = deque()
    while True:
        for track in tracks:
            while trial := track.sampler.ask():
                flying.append((track, track.scheduler.request(trial)))
        if not flying:
            break
        track, trial = flying.popleft()
        yield trial
        track.sampler.tell(trial)
        track.scheduler.trial_ended(trial)
    for track in tracks:
        track.end_search()


def _race(track: Track) -> Waiting:
    """Halve the finalists, round by round, by what the sampler expects of each from all runs."""
    trials, sampler = track.trials, track.sampler
    # Of the trials with one configuration, the first stands for all.
    firsts = {trial.configuration.id: n for n, trial in reversed(list(enumerate(trials)))}
    leader, *others = sampler.ranked({}, sorted(firsts.values()))
    field = list(dict.fromkeys([leader, *_sure_places(track, firsts), *others]))
    raced: dict[int, list[Block]] = {}
    rounds = []
    plan = track.sweep.rounds(track.entry, len(firsts))
    for number, (runners, repetitions) in enumerate(plan, start=1):
        field = field[:runners]
        rounds.append(field)
        blocks = [
            track.request(trials[n].configuration, "race", repetitions, number) for n in field
        ]
        yield from track.wait_for(blocks)
        for trial, block in zip(field, blocks, strict=True):
            raced.setdefault(trial, []).append(block)
        field = sampler.ranked(raced, field)
    track.winner = trials[field[0]].configuration
    if track.entry.search.effort:
        score = track.sweep.objective.sign * float(sampler.expected_costs(raced)[field[0]])
        track.note({"favourite": {"trial": field[0], "score": score}})
    yield from _run_beside_the_race(track, [trials[n] for n in raced])
    track.note({"race": rounds})


def _sure_places(track: Track, firsts: dict[str, int]) -> Iterator[int]:
    """The trials that race in any case, so that neither luck nor a smooth surface hides them."""
    entry, trials = track.entry, track.trials
    # A single run says too little to earn a place, and under `effort` the places are few.
    chosen = entry.try_first if entry.search.effort else [entry.baseline, *entry.try_first]
    yield from (firsts[each.id] for each in chosen if each and each.id in firsts)
    if not entry.search.effort:
        yield min(range(len(trials)), key=lambda n: standing([trials[n]], track.sweep.objective))


def _run_beside_the_race(track: Track, finalists: list[Block]) -> Waiting:
    """Run winner and baseline on every problem if they have not, and a formula is wanted of them.

    That is so of a data file, where confirmation trains on the validation rows and leaves none to
    choose a formula by. And without confirmation, nothing else would run the winner.
    """
    sweep, entry = track.sweep, track.entry
    wanted = [] if sweep.keys.confirms else [track.winner]
    if sweep.validates_baselines and entry.baseline:
        wanted = [track.winner, entry.baseline]
    on_every_problem = finalists if entry.search.effort else track.trials
    have_run = {block.configuration.id for block in on_every_problem}
    repetitions = range(1 if entry.search.effort else entry.search.repetitions)
    lacking = {each.id: each for each in wanted if each.id not in have_run}
    yield from [track.request(each, "race", repetitions, 1) for each in lacking.values()]
