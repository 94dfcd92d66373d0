"""The text of a file, however its editor encoded it."""

from contextlib import suppress

import chardet

from sweep.errors import InputError

# A few accents cannot tell one code page from another: offered more of them, the detector takes
# a German header for Japanese. Any other code page reads as 1252, which leaves ASCII intact;
# Latin-1 stands in where it lacks a byte.
_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "latin-1",
)


def decode(content: bytes, name: str) -> str:
    """The text without its byte order mark. `name` is the file's name, for messages."""
    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        include_encodings=_ENCODINGS,
        prefer_superset=True,
        no_match_encoding=None,
    )
    with suppress(UnicodeDecodeError):
        if found["encoding"] and "\0" not in (text := content.decode(found["encoding"])):
            return text.lstrip("\ufeff")
    raise InputError(
        f"{name} is not text in UTF-8, UTF-16 or Windows-1252. "
        "Save it as plain text in UTF-8 (in a spreadsheet: as CSV UTF-8)."
    )
