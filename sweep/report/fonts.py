"""Fonts for the characters that Matplotlib's own lacks, such as Japanese ones."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from sweep.text.phrases import code_point

if TYPE_CHECKING:  # A report that is up to date is checked without them.
    from matplotlib.figure import Figure
    from matplotlib.text import Text


def drawable(figure: Figure) -> Figure:
    """The figure, changed so that it has no empty boxes in whatever format it is saved."""
    if missing := add_fonts(figure):
        spell_out(figure, missing)
    return figure


def add_fonts(figure: Figure) -> set[str]:
    """Give each text the installed fonts that it needs. Returns the characters that none has."""
    missing = set()
    for text in texts_of(figure):
        own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
        lacking = {each for each in text.get_text() if not (each.isascii() or _has(own, each))}
        families = {character: _family_with(character) for character in sorted(lacking)}
        missing |= {character for character, family in families.items() if family is None}
        if found := [family for family in dict.fromkeys(families.values()) if family]:
            text.set_fontfamily([*text.get_fontfamily(), *found])
    return missing


def spell_out(figure: Figure, characters: Collection[str]) -> None:
    """Write these as their code points, which can be looked up, unlike empty boxes."""
    table = {ord(character): code_point(character) for character in characters}
    for axes in figure.axes:  # An axis would write its labels anew.
        for axis in axes.xaxis, axes.yaxis:
            labels = [label.get_text() for label in axis.get_ticklabels()]
            if set("".join(labels)) & set(characters):
                axis.set_ticklabels([label.translate(table) for label in labels])
    for text in texts_of(figure):
        text.set_text(text.get_text().translate(table))


def texts_of(figure: Figure) -> list[Text]:
    """Those that can hold a user's words. Asking for all would make every tick, which is slow."""
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
    for axes in figure.axes:
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
        texts += [tick.label1 for tick in (*axes.xaxis.majorTicks, *axes.yaxis.majorTicks)]
    return texts


def _has(font: FT2Font, character: str) -> bool:
    return bool(font.get_char_index(ord(character)))


@cache
def _family_with(character: str) -> str | None:
    for path in installed():
        try:
            font = font_manager.get_font(path)
            if _has(font, character):
                font_manager.fontManager.addfont(path)
                return font.family_name
        except (OSError, RuntimeError):  # A font of pictures, or a broken one.
            continue
    return None


@cache
def installed() -> list[str]:
    """Plain sans-serif fonts first. Matplotlib's own list lacks those installed after it."""
    paths = sorted(font_manager.findSystemFonts())
    usable = [path for path in paths if "lastresort" not in path.lower()]
    return sorted(usable, key=lambda path: ("Sans" not in path, "Bold" in path))
