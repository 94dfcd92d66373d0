"""What a sweep does for one entry: search, race, confirm.

The phases are generators that yield each block whose runs they must wait for. They depend on scores
alone, so resuming is no special case: they start over, and find the stored runs already made.
"""

from collections import deque
from collections.abc import Generator
from typing import Protocol

from sweep.spec import Entry, Sweep
from sweep.tuning.blocks import Block, mean_score
from sweep.tuning.study.sampling import Sampler


class Scheduler(Protocol):
    """Whatever has the phases' runs made."""

    baseline_is_finalist: bool

    def request(self, block: Block) -> Block:
        """Have the block's runs made."""

    def trial_ended(self, block: Block) -> None: ...

    def race_ended(self, entry: str, rounds: list[list[int]]) -> None:
        """Note the trials that ran in each round."""

    def phase_ended(self, entry: str, phase: str) -> None: ...


def tune(
    sweep: Sweep, entry: Entry, sampler: Sampler, scheduler: Scheduler
) -> Generator[Block, None, None]:
    """Take one entry through its phases."""
    trials = yield from _search(sweep, entry, sampler, scheduler)
    scheduler.phase_ended(entry.name, "search")
    if sweep.keys.confirm:
        winner = yield from _race(sweep, entry, trials, scheduler)
        yield from _validate_baseline(sweep, entry, trials, scheduler)
        scheduler.phase_ended(entry.name, "race")
        yield from _confirm(sweep, entry, winner, trials, scheduler)
        scheduler.phase_ended(entry.name, "confirm")


def _search(
    sweep: Sweep, entry: Entry, sampler: Sampler, scheduler: Scheduler
) -> Generator[Block, None, list[Block]]:
    """Trials are told in order, with a fixed number in flight, so the workers cannot shape them.

    A grid's trials do not depend on each other, so they are all in flight from the start.
    """
    width = sweep.keys.parallel_trials if entry.grid is None else entry.trials
    repetitions = range(sweep.keys.repetitions)
    trials: list[Block] = []
    flying: deque[Block] = deque()
    while True:
        while len(flying) < width and (configuration := sampler.ask()):
            number = len(trials) + len(flying)
            flying.append(scheduler.request(Block(configuration, "search", repetitions, number)))
        if not flying:
            return trials
        yield flying[0]
        trials.append(flying.popleft())
        sampler.tell(len(trials) - 1, mean_score(trials[-1:]))
        scheduler.trial_ended(trials[-1])


def _race(
    sweep: Sweep, entry: Entry, trials: list[Block], scheduler: Scheduler
) -> Generator[Block, None, Block]:
    """Halve the finalists, round by round, on all the runs that each has had.

    A baseline among the trials is always a finalist, so that a few unlucky runs cannot hide it.
    """

    def standing(record: list[Block]) -> tuple[float, int | None]:
        return sweep.objective.rank(mean_score(record)), record[0].trial

    field = sorted(([trial] for trial in trials), key=standing)
    last_place = sweep.keys.finalists - 1
    if last_place > 0 and scheduler.baseline_is_finalist:
        field[last_place:] = sorted(
            field[last_place:], key=lambda r: not entry.is_baseline(r[0].configuration)
        )
    rounds = []
    for number, (runners, repetitions) in enumerate(sweep.rounds(len(trials)), start=1):
        field = field[:runners]
        rounds.append([record[0].trial or 0 for record in field])
        for record in field:
            block = Block(record[0].configuration, "race", repetitions, record[0].trial, number)
            record.append(scheduler.request(block))
        yield from (record[-1] for record in field)
        field.sort(key=standing)
    scheduler.race_ended(entry.name, rounds)
    return field[0][0]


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
        yield scheduler.request(
            Block(entry.baseline, "race", range(sweep.keys.repetitions), None, 1)
        )


def _confirm(
    sweep: Sweep, entry: Entry, winner: Block, trials: list[Block], scheduler: Scheduler
) -> Generator[Block, None, None]:
    assert entry.baseline is not None
    numbers = {trial.configuration.id: trial.trial for trial in trials}
    roles = {"winner": winner.configuration, "baseline": entry.baseline}
    if winner.configuration.id == entry.baseline.id:
        roles = {"both": winner.configuration}
    repetitions = range(sweep.keys.confirm)
    yield from [
        scheduler.request(Block(chosen, "confirm", repetitions, numbers.get(chosen.id), role=role))
        for role, chosen in roles.items()
    ]
