"""A copy of the figures' font that has only the usual characters.

Each PDF embeds the glyphs that it uses. Picking them out of a font of thousands takes longer than
drawing the figure, so most are picked from this copy, and come out the same.
"""

import io
import string
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import matplotlib
from fontTools import subset
from matplotlib import font_manager
from matplotlib.figure import Figure

from sweep.report.fonts import texts_of

_USUAL = frozenset(string.printable + "−×±·…–°⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Matplotlib's own font has the same kerning in two tables, and one of them is slow to pick from.
_KERNED_TWICE = "DejaVuSans.ttf"


@contextmanager
def where_it_serves(figure: Figure, characters: str) -> Iterator[None]:
    """In place of the sans-serif font, if it has the figure's `characters` and its one face."""
    font = font_manager.findfont(font_manager.FontProperties(family=["sans-serif"]))
    faces = {font_manager.findfont(text.get_fontproperties()) for text in texts_of(figure)}
    if not (_USUAL.issuperset(characters) and faces == {font} and font.endswith(".ttf")):
        yield
        return
    with tempfile.TemporaryDirectory(prefix="symsweep-font-") as folder:
        path, family = Path(folder, "font.ttf"), Path(folder).name
        path.write_bytes(_copy_of(font))
        entry = font_manager.FontEntry(fname=str(path), name=family, size="scalable")
        font_manager.fontManager.ttflist.append(entry)
        try:
            with matplotlib.rc_context({"font.sans-serif": [family]}):
                yield
        finally:
            font_manager.fontManager.ttflist.remove(entry)


@cache
def _copy_of(path: str) -> bytes:
    """With the kerning and the ligatures of those characters."""
    options = subset.Options(glyph_names=True, recommended_glyphs=True, legacy_kern=True)
    options.drop_tables += ["FFTM", "MATH"]
    if Path(path).name == _KERNED_TWICE:
        options.drop_tables += ["GPOS"]
    subsetter, content = subset.Subsetter(options), io.BytesIO()
    subsetter.populate(text="".join(_USUAL))
    with subset.load_font(path, options) as font:
        subsetter.subset(font)
        font.save(content)
    return content.getvalue()
