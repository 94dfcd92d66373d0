"""Sentences that say how much they matter, so that a short answer can leave out the right ones."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    VERDICT = auto()  # What was found, or what to do next.
    CAUTION = auto()  # What could undo a verdict. No answer is too short for it.
    DETAIL = auto()


class Statement(NamedTuple):
    kind: Kind
    text: str
    shorter: str | None = None  # The same point in fewer words, for the short answer.


def verdicts(texts: Iterable[str]) -> list[Statement]:
    return [Statement(Kind.VERDICT, text) for text in texts]


def cautions(texts: Iterable[str]) -> list[Statement]:
    return [Statement(Kind.CAUTION, text) for text in texts]


def details(texts: Iterable[str]) -> list[Statement]:
    return [Statement(Kind.DETAIL, text) for text in texts]


def in_full(statements: Iterable[Statement]) -> list[str]:
    return [each.text for each in statements]


def in_short(statements: Iterable[Statement], kind: Kind) -> list[str]:
    return [each.shorter or each.text for each in statements if each.kind is kind]
