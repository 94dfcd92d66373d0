"""Which former trials a changed sweep takes over, and under which numbers.

- A grid's trials have their places in it.
- Under `trials`, former trials that lie in the space come first, as many as it allows.
- Under `effort`, each run of a search is a trial. A search for the same thing goes on where it was,
  also after an edit is undone. It takes no runs of the searches between, so its winner comes back.
  Any other begins anew, with all former runs as a head start that costs no effort.
"""

from collections import Counter
from collections.abc import Iterator

from sweep.methods.adapting import Budget
from sweep.spec import Configuration, Entry, Sweep
from sweep.spec.columns import Row
from sweep.spec.definition import EntryDefinition
from sweep.store.former import Former, HoldingRun, code_of, trial_key
from sweep.store.manifest import Manifest

_FormerRun = tuple[Manifest, HoldingRun]


class KeptTrials:
    """Numbers the trials, and notes in the `new` manifest how many are kept."""

    def __init__(self, sweep: Sweep, formers: list[Former], new: Manifest) -> None:
        self._new = new
        self._numbers: dict[str, int] = {}  # By `trial_key`.
        self._first: dict[tuple[str, Budget], int] = {}  # Of each configuration's trials.
        problems = set(sweep.problems_of("search"))
        runs: dict[str, list[_FormerRun]] = {name: [] for name in sweep.entries}
        for former in formers:
            for run in former.search_runs():
                entry = sweep.entries[run.configuration.entry]
                if run.row["problem"] in problems or not entry.search.effort:
                    runs[entry.name].append((former.manifest, run))
        for name, entry in sweep.entries.items():
            if entry.grid is not None:
                self._number_grid(entry, entry.grid)
            elif entry.search.effort:
                self._keep_runs(entry, runs[name])
            else:
                self._keep_whole_trials(entry, runs[name])

    def number(self, entry: Entry, run: HoldingRun) -> int | None:
        """Of the run's trial. After the search, that is the first one with its configuration."""
        if entry.search.effort and run.row["phase"] == "search":
            return self._numbers.get(trial_key(entry, run.configuration, run.budget, run.row))
        return self._first.get((run.configuration.id, run.budget))

    def _number_grid(self, entry: Entry, grid: list[Configuration]) -> None:
        for budget in entry.budgets:
            self._first |= {(each.id, budget): number for number, each in enumerate(grid)}

    def _keep_whole_trials(self, entry: Entry, runs: list[_FormerRun]) -> None:
        record = self._new.entries[entry.name]
        is_from_other_space = False
        for old, (_, row, configuration, budget) in runs:
            was = old.sweep["algorithms"][row["algorithm"]]
            has_room = self._new.track(entry.name, budget)["kept_trials"] < entry.search.trials
            is_new = (configuration.id, budget) not in self._first
            if has_room and is_new and _can_be_trial(configuration, entry, was):
                self._take(entry, configuration, budget, row)
                is_from_other_space |= not self._searched_same_space(old, row["algorithm"], entry)
        kept = [track["kept_trials"] for track in record["tracks"]]
        record["only_former_space"] = is_from_other_space and min(kept) == entry.search.trials
        for budget, taken in zip(entry.budgets, kept, strict=True):
            # The sampler will give these the next numbers.
            coming = [
                each for each in entry.first_proposals if (each.id, budget) not in self._first
            ]
            for number, each in zip(range(taken, entry.search.trials), coming, strict=False):
                self._first[each.id, budget] = number

    def _keep_runs(self, entry: Entry, runs: list[_FormerRun]) -> None:
        same_search = list(self._of_the_same_search(entry, runs))
        spent: Counter[Budget] = Counter()
        for old, (_, row, configuration, budget) in same_search or runs:
            is_free = not same_search or row["trial"] < _head_start(old, row, budget)
            has_room = is_free or spent[budget] < entry.search.trials
            if not has_room and _effort(old, row) <= (entry.search.effort or 0):
                is_free = has_room = True  # The race has a larger part of the effort now.
            is_new = trial_key(entry, configuration, budget, row) not in self._numbers
            if has_room and is_new and entry.as_trial(configuration):
                self._take(entry, configuration, budget, row)
                self._new.track(entry.name, budget)["head_start"] += is_free
                spent[budget] += not is_free

    def _of_the_same_search(self, entry: Entry, runs: list[_FormerRun]) -> Iterator[_FormerRun]:
        """Its own runs, also under a former name, from when it sought just what it does now."""
        wanted = _sought(self._new, entry.name)
        is_same: dict[tuple[int, str], bool] = {}
        for old, run in runs:
            name = run.row["algorithm"]
            if (id(old), name) not in is_same:
                is_own = name == entry.name or name not in self._new.entries
                is_same[id(old), name] = is_own and _sought(old, name) == wanted
            if is_same[id(old), name]:
                yield old, run

    def _take(self, entry: Entry, configuration: Configuration, budget: Budget, row: Row) -> None:
        track = self._new.track(entry.name, budget)
        self._numbers[trial_key(entry, configuration, budget, row)] = track["kept_trials"]
        self._first.setdefault((configuration.id, budget), track["kept_trials"])
        track["kept_trials"] += 1

    def _searched_same_space(self, old: Manifest, name: str, entry: Entry) -> bool:
        was = old.sweep["algorithms"][name]
        now = self._new.sweep["algorithms"][entry.name]
        is_same = all(was.get(key) == now.get(key) for key in ("space", "when", "sampler"))
        return is_same and not old.entries[name]["only_former_space"]


def _effort(old: Manifest, row: Row) -> int:
    return old.sweep["algorithms"][row["algorithm"]]["effort"] or 0


def _head_start(old: Manifest, row: Row, budget: Budget) -> int:
    return old.track(row["algorithm"], budget)["head_start"]


def _sought(manifest: Manifest, name: str) -> object:
    """What decides which settings are best, and where a search under `effort` looks for them."""
    sweep, entry = manifest.sweep, manifest.sweep["algorithms"][name]
    return (
        bool(entry["effort"]),
        code_of(manifest, name),
        [entry.get(key) for key in ("fixed", "space", "when", "forbidden", "try_first", "budget")],
        manifest.defined_objectives,
        {problem: sweep["problems"][problem] for problem in manifest.problems_of("search")},
    )


def _can_be_trial(configuration: Configuration, entry: Entry, was: EntryDefinition) -> bool:
    """Whether a former trial counts as one under `trials`."""
    if was["sampler"] == "grid" and was["trials"] > entry.search.trials:
        return False  # The first points of such a grid are one corner of it, and no sample.
    if was["effort"]:
        return False  # So are the first few of a search that made thousands, with one run each.
    if was["sampler"] == "model" and entry.search.sampler == "tpe":
        return False  # Its runs have seeds of their own.
    return entry.as_trial(configuration) is not None
