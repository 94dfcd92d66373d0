"""What the manifest notes of each entry and data file, beside the sweep's definition."""

from typing import Literal, TypedDict

from sweep.methods.method import Settings
from sweep.spec.possible import PossibleRecord


class Tested(TypedDict):
    """A configuration that ran on fresh seeds."""

    config_id: str
    varied: Settings
    repetitions: int


class AblationRecord(TypedDict):
    winner_id: str
    # The winner with a setting put back, for each in which it differs from the baseline.
    reverted: dict[str, Tested]


class Favourite(TypedDict):
    """The winner among trials of one run each, whose own scores say next to nothing."""

    trial: int
    score: float  # As the surface expects it.


class Decisions(TypedDict, total=False):
    """What the phases have decided for an entry at one budget, as far as they have come."""

    race: list[list[int]]  # The trials of each round. After a change, others have runs there too.
    favourite: Favourite
    confirmed: int  # The runs per problem at which the verdict against the baseline was given.
    front: list[Tested]  # With two objectives. The winner comes first.
    ablation: AblationRecord


class Track(TypedDict):
    """An entry at one of its budgets."""

    kept_trials: int  # The first trials of a sampled space that come from before a change.
    head_start: int  # The first of those that sought something else, and so cost no `effort`.
    decided: Decisions


class EntryRecord(TypedDict):
    """What follows from an entry's definition, and takes its code to work out."""

    settings: list[str]  # Those with a column.
    renamed: dict[str, str]  # By setting, where its column has another name.
    can: dict[str, bool]
    version: str | None  # Of an outside method's packages.
    repeats: bool | None  # Whether such a method gave one result twice under a seed, if known.
    off_values: Settings  # The default of each setting with a `when`.
    limits: dict[str, list[float]]  # The least and the most that each varied setting can ever be.
    possible: PossibleRecord | None  # None where no impossible point is known.
    baseline: Settings | None
    baseline_id: str | None
    runs: int | None  # The most that one attempt takes, if that is known.
    only_former_space: bool  # Whether kept trials from another space or sampler fill `trials`.
    # The side that stands for it if confirmation cannot tell them apart. None is the better mean.
    contender: Literal["winner"] | None
    tracks: list[Track]  # One for each of its budgets.
    attempt: int  # Its own, which goes into the seeds of confirmation and ablation.
    race_attempt: int  # The one from which its race has its seeds.


class Compared(TypedDict):
    """Two entries whose verdict took more than the first look."""

    entries: list[str]
    budget: int | None
    repetitions: int


class DataRecord(TypedDict):
    split: str  # The file that holds the rows.
    read: str  # What was read, in a sentence.
    grouped: bool | None  # Whether rows with equal inputs stay together. None if nobody looked.
