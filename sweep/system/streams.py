"""Standard output and standard error when nobody reads them any more."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO, cast

_READER_GONE = errno.EPIPE, errno.EIO  # A closed pipe, and a closed terminal.


class _Forgiving:
    def __init__(self, stream: TextIO, any_failure: bool) -> None:
        self._stream = stream
        self._any_failure = any_failure

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._forgiven():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._forgiven():
            self._stream.flush()

    @contextmanager
    def _forgiven(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self._any_failure and error.errno not in _READER_GONE:
                raise


def for_progress(stream: TextIO) -> TextIO:
    """A stream that drops whatever it cannot write: no message is worth ending a sweep for."""
    return stream and cast(TextIO, _Forgiving(stream, any_failure=True))


def for_results(stream: TextIO) -> TextIO:
    """A stream that drops its text once the reader has gone. A full disk is still an error."""
    return stream and cast(TextIO, _Forgiving(stream, any_failure=False))
