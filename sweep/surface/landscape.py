"""A surface over the trials, read for what it says about each setting."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # It imports a subpackage only at its first use.

from engine import Floats
from sweep.methods.method import Settings
from sweep.spec.possible import PossibleRecord, probes
from sweep.surface.coordinates import Coordinates, RangeAxis
from sweep.surface.kernel import Flags
from sweep.surface.process import Estimate, Surface
from sweep.surface.regions import Region, in_any

BAND = 1.96  # Standard deviations in half of a 95% band.

_LEVELS = 61  # Of a range.
_PAIRS = 1024  # Of random points, over which importance is averaged.


class Slice(NamedTuple):
    """The surface along one setting."""

    levels: Floats  # The setting's coordinates.
    excess: Estimate  # The cost at each, less that of the point which the slice goes through.
    is_usable: Flags
    fails: Flags


class Landscape:
    """The surface, within the part of the space that is possible and in which runs do not fail.

    `has_verdict` says that fresh seeds have confirmed a difference within the space.
    """

    def __init__(
        self,
        coordinates: Coordinates,
        surface: Surface,
        possible: PossibleRecord | None,
        has_verdict: bool = False,
        failing: Sequence[Region] = (),
    ) -> None:
        self.shows_an_effect = has_verdict or surface.shows_an_effect
        self.coordinates = coordinates
        self.surface = surface
        self._failing = list(failing)
        self._nearest: scipy.spatial.KDTree | None = None
        if possible and possible["settings"]:
            self._deciding = [coordinates.columns[key] for key in possible["settings"]]
            known = np.vstack([coordinates.rows(probes(coordinates.space)), surface.rows])
            self._flags = np.array(
                [flag == "1" for flag in possible["probes"]] + [True] * len(surface.rows)
            )
            self._nearest = scipy.spatial.KDTree(self._placed(known))

    def is_possible(self, rows: Floats) -> Flags:
        """As the nearest probe or trial is, in the settings that decide it."""
        if self._nearest is None:
            return np.ones(len(rows), bool)
        flags: Flags = self._flags[self._nearest.query(self._placed(rows))[1]]
        return flags

    def fails(self, rows: Floats) -> Flags:
        return in_any(self._failing, rows)

    def is_usable(self, rows: Floats) -> Flags:
        """Elsewhere the surface says nothing, and nothing may be read off it."""
        return self.is_possible(rows) & ~self.fails(rows)

    def moved(self, row: Floats, changes: dict[str, Floats]) -> Floats:
        """Copies of a row, with these coordinates for some settings.

        A setting that comes on thereby has its value from the best trial in which it is on.
        """
        middle = self.coordinates.spread(np.full((1, len(row)), 0.5))
        donors = np.vstack([row, self.surface.rows[self.surface.ranking], middle])
        filled = donors[np.isnan(donors).argmin(axis=0), np.arange(len(row))]
        rows = np.tile(filled, (len(next(iter(changes.values()))), 1))
        for key, values in changes.items():
            rows[:, self.coordinates.columns[key]] = values
        return self.coordinates.switched(rows)

    def levels(self, key: str, row: Floats, also: Sequence[float] = ()) -> Floats:
        """Coordinates of a setting from end to end, with the row's own among them.

        A range also has those in `also`, and those on both sides of where runs begin to fail.
        """
        axis, column = self.coordinates.axes[key], self.coordinates.columns[key]
        if isinstance(axis, RangeAxis):
            bounds = [each[column] for region in self._failing for each in region]
            borders = [axis.around(bound) for bound in bounds if np.isfinite(bound)]
            levels = np.unique(np.hstack([axis.levels(_LEVELS), np.round(also, 9), *borders]))
        else:
            levels = axis.levels(int(self.coordinates.space.dimensions[key].size))
        own = row[column]
        return np.sort(np.append(levels[np.abs(levels - own) > 1e-6], own))

    def slice(self, key: str, row: Floats) -> Slice:
        """Through a row in which this setting is on."""
        levels = self.levels(key, row)
        rows = self.moved(row, {key: levels})
        return Slice(levels, self.surface.excess(rows, row), self.is_usable(rows), self.fails(rows))

    def importance(self) -> dict[str, float]:
        """Each setting's share of the variation over the usable space. All are 0 if it is flat.

        These are Sobol's total effects by Jansen's estimator, scaled to add up to 1: the mean
        square of the change when one setting is drawn anew. Two settings share their interaction.
        """
        totals = dict.fromkeys(self.coordinates.axes, 0.0)
        if not self.shows_an_effect:
            return totals
        rng = np.random.default_rng(0)
        first, second = (self.coordinates.latin_hypercube(_PAIRS, rng) for _ in range(2))
        before = self.coordinates.switched(first)
        costs, was_usable = self.surface.mean(before), self.is_usable(before)
        for key, column in self.coordinates.columns.items():
            redrawn = first.copy()
            redrawn[:, column] = second[:, column]
            after = self.coordinates.switched(redrawn)
            counts = was_usable & self.is_usable(after)
            if counts.any():
                totals[key] = float(np.mean((self.surface.mean(after) - costs)[counts] ** 2))
        whole = sum(totals.values()) or 1.0
        return {key: total / whole for key, total in totals.items()}

    def row(self, point: Settings) -> Floats:
        row: Floats = self.coordinates.rows([point])[0]
        return row

    def _placed(self, rows: Floats) -> Floats:
        return np.nan_to_num(rows[:, self._deciding], nan=-1)
