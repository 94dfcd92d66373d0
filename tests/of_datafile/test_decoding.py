import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sweep.errors import InputError
from sweep.text.decoding import decode

HEADERS = ["x,y", "Länge;Größe", "T [°C],t [µs],A [m²]", "é,b", "año,presión", "Preis €,x – y"]


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_a_short_file_comes_out_as_it_was_written(header, encoding):
    text = f"{header}\r\n1,2\r\n3,4\r\n"
    assert decode(text.encode(encoding), "a.csv") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_the_file_counts(encoding):
    text = "1,2,north\n" * 100_000 + "1,2,café"
    assert decode(text.encode(encoding), "a.csv") == text


@pytest.mark.parametrize(
    ("word", "encoding"), [("Давление", "cp1251"), ("rychlosť", "cp1250"), ("温度、圧力", "cp932")]
)
def test_other_code_pages_keep_their_numbers(word, encoding):
    assert decode(f"{word},y\n1.5,2\n".encode(encoding), "a.csv").endswith(",y\n1.5,2\n")


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.text(st.characters(exclude_categories=["C"]) | st.sampled_from("\n\t")))
def test_utf8_is_never_misread(text):
    assert decode(text.encode(), "a.csv") == text


@pytest.mark.parametrize("start", ["BM", "MZ", "ID3", "PAR1", "RIFF", "# coding: latin-1"])
def test_text_that_begins_like_another_format_is_text(start):
    text = f"{start},µ\n1,2\n"
    assert decode(text.encode(), "a.csv") == text


@pytest.mark.parametrize("content", [b"PK\3\4\x14\0\6\0" + bytes(range(256)), bytes(100)])
def test_what_is_not_text_is_refused(content):
    with pytest.raises(InputError, match=r"a\.xlsx is not text.*Save it as"):
        decode(content, "a.xlsx")
