"""A PDF figure is the same whether its glyphs come from the whole font or from the small copy."""

import io
import itertools
import re
from contextlib import nullcontext
from unittest.mock import patch

import matplotlib
import pytest
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.ttLib import TTFont
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from sweep.report import drawing, small_font


def pdf(label, **style):
    with drawing.styled(), matplotlib.rc_context({"pdf.compression": 0}):
        figure = drawing.new_figure(2)
        axes = figure.subplots()
        axes.plot([-1, 1], [1e-9, 2e-9])
        axes.set_xlabel(label, **style)
        return drawing.as_files(figure)["pdf"]


def as_drawn(content):
    """The page's commands, and the outlines of the glyphs that are embedded."""
    page, *others = re.findall(rb">>\nstream\n(.*?)\nendstream", content, re.DOTALL)
    outlines = set()
    for font in (TTFont(io.BytesIO(each)) for each in others if b"glyf" in each[:400]):
        for glyph in (glyphs := font.getGlyphSet()).values():
            glyph.draw(pen := DecomposingRecordingPen(glyphs))
            outlines.add(repr(pen.value))
    assert outlines
    return page, outlines


@pytest.mark.slow
@pytest.mark.parametrize(
    ("label", "style", "is_small"),
    [
        ("AVATAR, offered fit 2×10⁻³", {}, True),
        ("Łódź ΔT", {}, False),
        ("AVATAR", {"weight": "bold"}, False),
    ],
)
def test_a_figure_is_drawn_as_with_the_whole_font(label, style, is_small, caplog):
    fonts = list(font_manager.fontManager.ttflist)
    with patch.object(small_font, "_copy_of", wraps=small_font._copy_of) as copy:
        quick = pdf(label, **style)
    with patch.object(small_font, "where_it_serves", lambda *_: nullcontext()):
        whole = pdf(label, **style)
    assert copy.called == is_small
    assert as_drawn(quick) == as_drawn(whole)
    assert quick == pdf(label, **style)
    assert font_manager.fontManager.ttflist == fonts
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_every_pair_of_usual_characters_is_kerned_as_in_the_whole_font():
    path = font_manager.findfont("DejaVu Sans")
    fonts = FT2Font(path), FT2Font(io.BytesIO(small_font._copy_of(path)))
    characters = sorted(filter(str.isprintable, small_font._USUAL))
    for pair in map("".join, itertools.product(characters, repeat=2)):
        whole, small = (font.set_text(pair).tolist() for font in fonts)
        assert small == whole, pair
