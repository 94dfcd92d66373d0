"""What a sweep does for one entry: search, race, confirm, ablate.

The phases are generators that yield each block whose runs they must wait for. They depend on scores
alone, so resuming is no special case: they start over, and find the stored runs already made.
"""

from collections import deque
from collections.abc import Generator, Iterator
from typing import Protocol

from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.ablation import reversions
from sweep.tuning.blocks import Block, standing
from sweep.tuning.study.sampler import Sampler


class Scheduler(Protocol):
    """Whatever has the phases' runs made."""

    def request(self, block: Block) -> Block:
        """Have the block's runs made."""

    def trial_ended(self, block: Block) -> None: ...

    def race_ended(self, entry: str, rounds: list[list[int]]) -> None:
        """Note the trials that ran in each round."""

    def ablation_begins(self, winner: Configuration, reverted: dict[str, Configuration]) -> None:
        """Note, for each setting, the winner with that setting put back."""

    def phase_ended(self, entry: str, phase: str) -> None: ...


def tune(
    sweep: Sweep, entry: Entry, sampler: Sampler, scheduler: Scheduler
) -> Generator[Block, None, None]:
    """Take one entry through its phases."""
    trials = yield from _search(entry, sampler, scheduler)
    scheduler.phase_ended(entry.name, "search")
    if sweep.keys.confirm:
        winner = yield from _race(sweep, entry, trials, sampler, scheduler)
        yield from _validate_baseline(sweep, entry, trials, scheduler)
        scheduler.phase_ended(entry.name, "race")
        yield from _confirm(sweep, entry, winner, trials, scheduler)
        scheduler.phase_ended(entry.name, "confirm")
        if sweep.keys.ablation:
            yield from _ablate(sweep, entry, winner.configuration, trials, scheduler)
            scheduler.phase_ended(entry.name, "ablation")


def _search(
    entry: Entry, sampler: Sampler, scheduler: Scheduler
) -> Generator[Block, None, list[Block]]:
    """Trials are told in order, and asked for at fixed points of it, so workers cannot shape them.

    The model's trials have seeds of their own, or its surface would learn one draw of the data.
    """
    repetitions = range(entry.repetitions)
    trials: list[Block] = []
    flying: deque[Block] = deque()
    while True:
        while configuration := sampler.ask():
            number = len(trials) + len(flying)
            block = Block(configuration, entry.budget, "search", repetitions, number)
            block.has_own_seeds = entry.sampler == "model"
            flying.append(scheduler.request(block))
        if not flying:
            return trials
        yield flying[0]
        trials.append(flying.popleft())
        sampler.tell(trials[-1])
        scheduler.trial_ended(trials[-1])


def _race(
    sweep: Sweep, entry: Entry, trials: list[Block], sampler: Sampler, scheduler: Scheduler
) -> Generator[Block, None, Block]:
    """Halve the finalists, round by round, by what the sampler expects of each from all runs."""
    records = [[trial] for trial in trials]
    leader, *others = sampler.ranked(records, list(range(len(trials))))
    field = list(dict.fromkeys([leader, *_sure_places(sweep, entry, trials), *others]))
    rounds = []
    for number, (runners, repetitions) in enumerate(sweep.rounds(entry, len(trials)), start=1):
        field = field[:runners]
        rounds.append(field)
        for trial in field:
            finalist = trials[trial].configuration
            block = Block(finalist, entry.budget, "race", repetitions, trial, number)
            records[trial].append(scheduler.request(block))
        yield from (records[trial][-1] for trial in field)
        field = sampler.ranked(records, field)
    scheduler.race_ended(entry.name, rounds)
    return trials[field[0]]


def _sure_places(sweep: Sweep, entry: Entry, trials: list[Block]) -> Iterator[int]:
    """The trials that race in any case, so that neither luck nor a smooth surface hides them."""
    yield from (n for n, trial in enumerate(trials) if entry.is_baseline(trial.configuration))
    yield min(range(len(trials)), key=lambda n: standing([trials[n]], sweep.objective))


def _validate_baseline(
    sweep: Sweep, entry: Entry, trials: list[Block], scheduler: Scheduler
) -> Generator[Block, None, None]:
    """Run a baseline that was no trial beside the race's first round, where it cannot win.

    Should it be recommended, a data file's formula is chosen from these runs: confirmation trains
    on the validation rows, and so leaves none to choose by.
    """
    assert entry.baseline is not None
    if sweep.validates_baselines and not any(
        entry.is_baseline(trial.configuration) for trial in trials
    ):
        repetitions = range(entry.repetitions)
        yield scheduler.request(Block(entry.baseline, entry.budget, "race", repetitions, None, 1))


def _confirm(
    sweep: Sweep, entry: Entry, winner: Block, trials: list[Block], scheduler: Scheduler
) -> Generator[Block, None, None]:
    assert entry.baseline is not None
    numbers = {trial.configuration.id: trial.trial for trial in trials}
    roles = {"winner": winner.configuration, "baseline": entry.baseline}
    if winner.configuration.id == entry.baseline.id:
        roles = {"both": winner.configuration}
    repetitions = range(sweep.keys.confirm)
    blocks = [
        Block(chosen, entry.budget, "confirm", repetitions, numbers.get(chosen.id), role=role)
        for role, chosen in roles.items()
    ]
    yield from [scheduler.request(block) for block in blocks]


def _ablate(
    sweep: Sweep, entry: Entry, winner: Configuration, trials: list[Block], scheduler: Scheduler
) -> Generator[Block, None, None]:
    """Run the winner beside itself with each setting put back, on seeds that nothing has seen.

    Where that can only give the baseline, confirmation has made the comparison already.
    """
    reverted = reversions(entry, winner)
    scheduler.ablation_begins(winner, reverted)
    if all(entry.is_baseline(each) for each in reverted.values()):
        return
    numbers = {trial.configuration.id: trial.trial for trial in trials}
    distinct = {each.id: each for each in (winner, *reverted.values())}
    repetitions = range(sweep.keys.confirm)
    yield from [
        scheduler.request(Block(each, entry.budget, "ablation", repetitions, numbers.get(each.id)))
        for each in distinct.values()
    ]
