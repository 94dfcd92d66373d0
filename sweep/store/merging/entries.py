"""What a merged sweep takes of one entry, from the folders that have it.

An entry's figures do not depend on the other entries, so each is merged by itself. The folder in
which it has come furthest leads, and the others add the runs that this one lacks. Its confirmation
counts on, unless the folders have tried for its verdict more than once:

- they disagree on a run or a choice, as copies of a timed sweep do that have both gone on;
- one has confirmed it in an earlier attempt, of which the leader knows nothing;
- or its winner was chosen or judged on other problems than the merged sweep has.

Then each folder's confirmation counts as an attempt, and a new one begins.
"""

import copy
import itertools
from collections.abc import Iterator

from sweep.errors import InputError
from sweep.spec import roles
from sweep.spec.columns import SCORE_COLUMNS, Row
from sweep.spec.definition import SweepDefinition
from sweep.store.merging.origin import RESULT, Origin
from sweep.store.records import EntryRecord

_WINNING = "winner", "both"


class MergedEntry:
    """`origins` are those that give it runs, the leader first."""

    def __init__(self, name: str, origins: list[Origin], sweep: SweepDefinition) -> None:
        self.name = name
        self._sweep = sweep
        having = [each for each in origins if name in each.manifest.entries]
        self.origins = sorted(having, key=self._progress, reverse=True)
        self.leader = self.origins[0]
        self.definition = self.leader.manifest.sweep["algorithms"][name]
        self.record: EntryRecord = copy.deepcopy(self.leader.manifest.entries[name])
        self.news: list[str] = []
        self._check_can_take_the_problems()

        latest = [each for each in self.origins if self._attempt(each) == self.record["attempt"]]
        tries = sum(each.has_begun_to_confirm(name) for each in latest)
        agree = all(itertools.starmap(self._agree, itertools.combinations(having, 2)))
        has_new_problems = not all(map(self._has_all_problems, having))
        earlier = [] if has_new_problems else [each for each in having if each not in latest]
        uncounted = sum(map(self._has_a_try_of_its_own, earlier))
        # With only one configuration nothing was chosen, so each problem's runs stand alone.
        has_a_choice = bool(self.definition["space"] or self.definition["baseline"])
        is_undecided = has_new_problems and has_a_choice
        self._join_records(latest if agree else [])
        if not agree and self.definition["sampler"] != "grid":
            self.origins = [self.leader]  # Each trial has followed from the results before it.
            self.news.append(f"{name} was searched in two ways. That of {self.leader} is kept.")
        if has_new_problems:
            self.record["runs"] = None
        if is_undecided:
            self._begin_anew(tries, "on other problems")
        elif uncounted or (tries > 1 and not agree):
            self._begin_anew(tries + uncounted, "with other results")

    @property
    def is_finished(self) -> bool:
        """Whether finished folders have made all of its runs, but those against other entries."""
        has_same_seeds = (o for o in self.origins if self._attempt(o) == self.record["attempt"])
        finished = [each for each in has_same_seeds if each.is_finished]
        problems = {name for each in finished for name in each.manifest.sweep["problems"]}
        return self.leader in finished and problems == self._sweep["problems"].keys()

    def runs(self, attempt: int) -> Iterator[tuple[Origin, Row, int]]:
        """Each run once, with the `attempt` that it has in a folder whose present one is that."""
        taken: set[str] = set()
        for origin in self.origins:
            for run_id, row in origin.runs[self.name].items():
                if run_id not in taken:
                    taken.add(run_id)
                    yield origin, row, self._attempt_of_run(origin, row, attempt)

    def _attempt_of_run(self, origin: Origin, row: Row, attempt: int) -> int:
        """A run that counted, on seeds that the entry still has, counts on."""
        own: int = row["attempt"]
        if row["phase"] == "search":
            return own
        seeds = self.record["race_attempt" if row["phase"] == "race" else "attempt"]
        has_the_seeds = origin.manifest.seed_attempt(self.name, row["phase"]) == seeds
        counts = has_the_seeds and own == origin.manifest.attempt
        return attempt if counts else min(own, attempt - 1)

    def _attempt(self, origin: Origin) -> int:
        return origin.manifest.entries[self.name]["attempt"]

    def _progress(self, origin: Origin) -> tuple[int, ...]:
        runs = len(origin.judging_runs(self.name)), len(origin.runs[self.name])
        return self._attempt(origin), *runs, origin.is_finished

    def _has_a_try_of_its_own(self, origin: Origin) -> bool:
        """Whether it has confirmed a winner with runs that are all unknown to the leader."""
        own = {row["run_id"] for row in origin.judging_runs(self.name) if row["role"] in _WINNING}
        return bool(own) and own.isdisjoint(self.leader.runs[self.name])

    def _has_all_problems(self, origin: Origin) -> bool:
        return origin.manifest.sweep["problems"].keys() == self._sweep["problems"].keys()

    def _check_can_take_the_problems(self) -> None:
        """A grid has the same trials on any problems, unless `effort` is shared out among them."""
        tuning = roles.problems_of("search", self._sweep["problems"], self._sweep["problem_roles"])
        for origin in self.origins:
            lacking = sorted(set(tuning) - set(origin.manifest.problems_of("search")))
            if lacking and (self.definition["sampler"] != "grid" or origin.keys.effort):
                raise InputError(
                    f"the folders cannot be merged: the search of {self.name} depends on all of "
                    f"its problems together, and {origin} lacks {lacking[0]}. Add the other "
                    "problems there and run it, which keeps its runs."
                )

    def _agree(self, first: Origin, second: Origin) -> bool:
        """Whether one sweep could have made the runs of both."""
        one, other = self._facts(first), self._facts(second)
        return all(one[key] == other[key] for key in one.keys() & other.keys())

    def _facts(self, origin: Origin) -> dict[object, object]:
        """The result of each run, and each choice that has followed."""
        record = origin.manifest.entries[self.name]
        facts: dict[object, object] = {
            "head starts": [track["head_start"] for track in record["tracks"]],
            ("race", record["attempt"]): record["race_attempt"],
        }
        has_budgets = len(self.definition["budget"]) > 1

        def budget(row: Row) -> object:
            return row["budget"] if has_budgets else None

        for run_id, row in origin.runs[self.name].items():
            facts[run_id] = [row[column] for column in (*RESULT, *SCORE_COLUMNS)]
            if row["phase"] == "search":
                trial = run_id if self.definition["effort"] else row["config_id"]
                facts["trial", budget(row), row["trial"]] = trial
        for row in origin.judging_runs(self.name):
            if row["role"] in _WINNING:
                facts["winner", budget(row), record["attempt"]] = row["config_id"]
        return facts

    def _join_records(self, agreeing: list[Origin]) -> None:
        for origin in agreeing:
            tracks = origin.manifest.entries[self.name]["tracks"]
            for track, other in zip(self.record["tracks"], tracks, strict=True):
                track["decided"] = other["decided"] | track["decided"]
        findings = [each.manifest.entries[self.name]["repeats"] for each in self.origins]
        self.record["repeats"] = min((each for each in findings if each is not None), default=None)

    def _begin_anew(self, tries: int, how: str) -> None:
        """The race only chooses, so it keeps its seeds and its runs."""
        self.record["attempt"] += tries
        self.record["contender"] = None
        for track in self.record["tracks"]:
            track["decided"] = {}
        if tries:
            self.news.append(f"{self.name} was confirmed {how}, so it begins a new attempt.")
