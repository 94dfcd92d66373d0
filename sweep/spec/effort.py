"""How an entry's search spends its runs: its sampler, its trials and their repetitions."""

import math
from typing import Literal, NamedTuple, Self

from sweep.data.dataset import Dataset
from sweep.data.problem import Problem
from sweep.errors import InputError
from sweep.methods.adapting import Budget
from sweep.spec.document import SweepKeys
from sweep.spec.roles import Purpose, problems_of

SamplerName = Literal["grid", "model", "tpe"]

DEFAULT_TRIALS = 50
DEFAULT_REPETITIONS = 10
STARTUP_TRIALS = 10  # Neither TPE nor the model proposes anything until this many have ended.

_DEFAULT_EFFORT = 2000
_DEFAULT_EFFORT_OF_EACH_BUDGET = 1200  # Several budgets learn from each other, and so need less.
_RACE_SHARE = 0.15  # The most of an effort that goes to the race.
_FEWEST_FINALISTS = 4  # With fewer, its runs do more good in the search.
_WAVES = 10  # At most, after the opening. Each costs a fit, which more workers do not speed up.
_OPENING_SHARE = 0.2  # Of the model's trials, those that are spread over the whole space.


class Task(NamedTuple):
    """What the sweep's problems mean for a search."""

    problems: int  # Those of tuning.
    # Whether winner and baseline must run on every one of them before confirmation. A data file's
    # formula is chosen from such runs, since confirmation trains on the validation rows.
    needs_validation: bool

    @classmethod
    def of(cls, keys: SweepKeys, problems: dict[str, Problem], roles: dict[str, Purpose]) -> Self:
        tuning = [problems[name] for name in problems_of("search", problems, roles)]
        has_data = any(isinstance(problem, Dataset) for problem in tuning)
        return cls(len(tuning), keys.confirms and has_data)


class SearchPlan(NamedTuple):
    """An entry's search and race at each of its budgets."""

    sampler: SamplerName
    trials: int
    repetitions: int  # Of a trial on each problem, and of the race's first round.
    finalists: int
    effort: int | None = None  # With it a trial is one run on one problem, whatever `repetitions`.


def plan_search(keys: SweepKeys, task: Task, grid: int | None, budgets: list[Budget]) -> SearchPlan:
    """`grid` is the number of configurations, if they are enumerated."""
    finalists = keys.finalists if keys.confirms else 0
    repetitions = keys.repetitions or DEFAULT_REPETITIONS
    if grid is not None:
        if keys.effort:  # Nothing is varied.
            repetitions = min(repetitions, max(keys.effort // len(budgets) // task.problems, 1))
        return SearchPlan("grid", grid, repetitions, finalists)
    if keys.trials or keys.repetitions or keys.sampler == "tpe":
        trials = keys.trials or DEFAULT_TRIALS
        return SearchPlan(keys.sampler or "model", trials, repetitions, finalists)
    return _within_effort(keys.effort, task, finalists, len(budgets))


def _within_effort(named: int | None, task: Task, finalists: int, budgets: int) -> SearchPlan:
    """The race has as many finalists, and then as many repetitions, as its share pays for."""
    after_the_race = task.problems * (2 if task.needs_validation else 0 if finalists else 1)
    least = budgets * (max(task.problems, STARTUP_TRIALS) + after_the_race)
    if named is not None and named < least:
        raise InputError(f"effort = {named} does not reach every problem. Give at least {least:,}.")
    effort = named or max(_DEFAULT_EFFORT, budgets * _DEFAULT_EFFORT_OF_EACH_BUDGET, 2 * least)
    runs = effort // budgets - after_the_race
    of_each_problem = int(_RACE_SHARE * runs) // task.problems
    if race_runs(min(finalists, _FEWEST_FINALISTS), 1) > of_each_problem:
        finalists = 0
    while race_runs(finalists, 1) > of_each_problem:
        finalists -= 1
    race = race_runs(finalists, 1)
    repetitions = of_each_problem // race if race else 1
    trials = runs - race * repetitions * task.problems
    return SearchPlan("model", trials, repetitions, finalists, effort)


def race_rounds(finalists: int, repetitions: int) -> list[tuple[int, range]]:
    """For each round of a race, how many configurations run, and on which repetitions."""
    rounds = []
    runners = finalists
    each = range(repetitions)
    while runners > 1:
        rounds.append((runners, each))
        runners = (runners + 1) // 2
        each = range(each.stop, each.stop + 2 * len(each))
    return rounds


def race_runs(finalists: int, repetitions: int) -> int:
    """Per problem."""
    return sum(runners * len(each) for runners, each in race_rounds(finalists, repetitions))


def how_to_add_trials(repetitions: int) -> str:
    """Advice. Naming `trials` alone would set the repetitions to their own default."""
    if repetitions == DEFAULT_REPETITIONS:
        return "Raise trials to try new ones."
    return f"Raise trials, with repetitions = {repetitions}, to try new ones."


def wave_ends(trials: int, parallel_trials: int) -> list[int]:
    """How many of the model's trials have been asked for after each wave."""
    opening = max(math.ceil(_OPENING_SHARE * trials), STARTUP_TRIALS, parallel_trials)
    if opening >= trials:
        return [trials]
    waves = min(_WAVES, math.ceil((trials - opening) / parallel_trials))
    return [opening + (trials - opening) * wave // waves for wave in range(waves + 1)]


def trials_to_go_on(ends: list[int], wave: int) -> int:
    """How many trials must have ended before a wave is proposed.

    The last third of the wave before it still runs meanwhile, so that the workers need not wait.
    """
    if wave == 0:
        return 0
    start = ends[wave - 2] if wave > 1 else 0
    return max(ends[wave - 1] - (ends[wave - 1] - start) // 3, STARTUP_TRIALS)


def opening_trials(sampler: SamplerName, trials: int, parallel_trials: int) -> int:
    """How many of an entry's trials are asked for before its sampler has anything to go on."""
    if sampler == "model":
        return wave_ends(trials, parallel_trials)[0]
    return min(STARTUP_TRIALS + parallel_trials - 1, trials)
