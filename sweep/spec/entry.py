"""One `[algorithms.NAME]` table: its space of configurations, and its baseline."""

import dataclasses
import itertools
import math
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import engine
from sweep.errors import InputError
from sweep.spec.ids import digest
from sweep.methods.source import Source
from sweep.spec.document import TRIAL_LIMIT, SweepKeys, at
from sweep.methods.settings import Setting, settings_of
from sweep.spec.space import Choices, Dimension, dimension

_DEFAULT_TRIALS = 50
_SEARCHABLE = 200_000  # Points of a finite space that are worth going through one by one.


class Impossible(InputError):
    """Settings that the algorithm refuses in this combination."""


@dataclass(frozen=True)
class Configuration:
    id: str
    entry: str
    varied: dict[str, Any]  # What it adds to the entry's fixed settings.
    given: dict[str, Any]  # What the algorithm's class is called with.
    settings: dict[str, Any]  # Every setting, with defaults and derived values.
    algorithm: engine.Algorithm


class Entry:
    def __init__(self, name: str, source: Source, table: dict[str, Any], keys: SweepKeys) -> None:
        self.name, self.source = name, source
        self.algorithm = source.load()
        self.source_digest = source.digest()  # Once, since a package can be edited in mid-sweep.
        self.settings = settings_of(self.algorithm)
        self.fixed: dict[str, Any] = {}
        self.space: dict[str, Dimension] = {}
        for key in sorted(table.keys() - {"use", "baseline"}):
            setting = self._setting(key)
            with at(key):
                if varies := dimension(setting, table[key]):
                    self.space[key] = varies
                else:
                    self.fixed[key] = setting.convert(table[key])
        for key, setting in self.settings.items():
            if setting.field.init and setting.default is dataclasses.MISSING and key not in table:
                raise InputError(f"{key} has no default. Give it a value, choices or a range.")
        self.grid, self.trials = self._enumerate(keys.trials)
        if not self.extremes:
            with at("no configuration is possible"):
                self.configure(self.draw(random.Random(0)))  # Raises the cause.
        with at("baseline"):
            self.baseline = self._baseline(table.get("baseline", {}), needed=keys.confirm > 0)

    def configure(self, varied: dict[str, Any]) -> Configuration:
        given = dict(self.fixed)
        given |= {k: tuple(v) if type(v) is list else v for k, v in varied.items()}
        try:
            algorithm = self.algorithm(**given)
        except (ValueError, AssertionError) as error:
            raise Impossible(str(error) or self.source.describe(error)) from error
        except Exception as error:
            raise InputError(self.source.describe(error)) from error
        settings = {k: self.settings[k].stored(v) for k, v in algorithm.settings().items()}
        identifier = "c" + digest(self.name, settings)[:12]
        varied = {key: given[key] for key in sorted(varied)}
        return Configuration(identifier, self.name, varied, given, settings, algorithm)

    def possible(self, points: Iterable[dict[str, Any]]) -> Iterator[Configuration]:
        """The configurations that can run, each once."""
        seen = set()
        for point in points:
            try:
                configuration = self.configure(point)
            except Impossible:
                continue
            if configuration.id not in seen:
                seen.add(configuration.id)
                yield configuration

    def points(self) -> Iterator[dict[str, Any]]:
        """The whole space, or nothing where it is too large to go through."""
        if self._size <= _SEARCHABLE:
            yield from self._product(varies.points() for varies in self.space.values())

    def draw(self, rng: random.Random) -> dict[str, Any]:
        return {key: varies.draw(rng) for key, varies in self.space.items()}

    @cached_property
    def extremes(self) -> list[Configuration]:
        """Possible configurations, among them the most demanding ones."""
        if self.grid is not None:
            return self.grid
        corners = self._product(varies.extremes() for varies in self.space.values())
        rng = random.Random(0)
        inside = self.possible(self.draw(rng) for _ in range(2000))
        return [*self.possible(itertools.islice(corners, 1024)), *itertools.islice(inside, 50)]

    def definition(self) -> dict[str, Any]:
        return {
            "use": self.source.use,
            "plug-in": self.source_digest,
            "fixed": self.fixed,
            "space": {key: varies.definition() for key, varies in self.space.items()},
            "baseline": self.baseline and self.baseline.varied,
            "trials": self.trials,
        }

    @property
    def _size(self) -> float:
        return math.prod(float(varies.size) for varies in self.space.values())

    def _product(self, axes: Iterable[Iterable[Any]]) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.space, point, strict=True)) for point in itertools.product(*axes))

    def _setting(self, key: str) -> Setting:
        known = [name for name, setting in self.settings.items() if setting.field.init]
        if key in known:
            return self.settings[key]
        if key in SweepKeys.model_fields:
            raise InputError(f"{key} belongs to the whole sweep. Move it above the first [table].")
        if key.lower() in ("iterations", "generations", "cycles"):
            raise InputError(f"{key} follow from the budget, and are never a setting. Remove it.")
        known += ["use", "baseline"]
        raise InputError(f"unknown setting {key!r}. {engine.suggestion(key, known)}")

    def _enumerate(self, trials: int | None) -> tuple[list[Configuration] | None, int]:
        """The grid, if the space fits in the trials, and the number of trials."""
        if trials is None and all(isinstance(varies, Choices) for varies in self.space.values()):
            if self._size > TRIAL_LIMIT:
                raise InputError(
                    f"the lists make {self._size:,.0f} configurations, and the limit is "
                    f"{TRIAL_LIMIT:,}. Shorten them, or set trials to sample from them."
                )
            trials = TRIAL_LIMIT
        trials = trials or _DEFAULT_TRIALS
        grid = list(itertools.islice(self.possible(self.points()), trials + 1))
        fits = self._size <= _SEARCHABLE and len(grid) <= trials
        return (grid, len(grid)) if fits else (None, trials)

    def _baseline(self, overrides: Any, needed: bool) -> Configuration | None:
        if not isinstance(overrides, dict):
            raise InputError("give a table of settings, as in: baseline = { pool_size = 500 }")
        varied = {key: self._default(key) for key in self.space}
        for key, value in overrides.items():
            setting = self._setting(key)
            with at(key):
                varied[key] = setting.convert(value)
        missing = [key for key, value in varied.items() if value is dataclasses.MISSING]
        try:
            if missing:
                raise Impossible(f"{missing[0]} has no default.")
            return self.configure(varied)
        except Impossible as cause:
            if not needed and not overrides:
                return None
            example = ", ".join(f"{key} = ..." for key in missing or self.space)
            raise InputError(
                f"{cause} Say what to compare the winner with: baseline = {{ {example} }}"
            ) from cause

    def _default(self, key: str) -> Any:
        default = self.settings[key].default
        if default is None:  # It may be derived from the other defaults.
            required = [s for s in self.settings.values() if s.default is dataclasses.MISSING]
            return None if required else self.algorithm().settings()[key]
        return default if default is dataclasses.MISSING else self.settings[key].stored(default)
