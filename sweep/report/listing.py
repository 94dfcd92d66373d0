"""The files in `report/`, and the listing that tells which are ours and whether they are stale."""

import hashlib
import re
import sys
import tempfile
from pathlib import Path

from sweep.store.disk import has_content, is_plain_file, refuse_links, write_atomically
from sweep.store.edits import keep_edit
from sweep.store.layout import NEXT, REPORT_FOLDERS
from sweep.system.streams import for_progress
from sweep.text.phrases import printable

_LISTING = ".files"
_REPORTS_FILE = re.compile(r"((figures|tables)/)?[\w.-]+")  # A listing may be someone else's.


def make_folders(folder: Path) -> None:
    """`folder` is `report/` in the sweep's folder."""
    root = folder.parent
    places = [root / name for name in REPORT_FOLDERS]
    refuse_links([root, *places] if root.name == NEXT else places)
    for place in places:
        place.mkdir(exist_ok=True)


def is_current(folder: Path, basis: str) -> bool:
    """Whether the last report had this basis, and all its files are as it wrote them."""
    names = _read_listing(folder)
    if not names or not all(is_plain_file(folder / name) for name in (_LISTING, *names)):
        return False
    try:
        files = {name: (folder / name).read_bytes() for name in names}
        return (folder / _LISTING).read_bytes().endswith(_seal(basis, files).encode())
    except OSError:  # Another command may be replacing them.
        return False


def replace_report(folder: Path, files: dict[str, bytes], basis: str) -> None:
    """Delete only what an earlier report wrote, and keep the user's edits of that."""
    earlier = _read_listing(folder)
    for name, digests in earlier.items():
        path = folder / name
        if digests and is_plain_file(path) and _digest(path.read_bytes()) not in digests:
            keep_edit(folder.parent, f"{folder.name}/{name}", _tell)
        if name not in files and path.is_file():
            path.unlink(missing_ok=True)
    # A kill may leave some of the earlier files, which must not pass for edits then.
    lines = [
        " ".join([name, *earlier.get(name, [])[-1:], _digest(content)])
        for name, content in files.items()
    ]
    lines.append(_seal(basis, files))
    # A staging folder of its own, since `report` may be at work beside `run`.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as staging:
        for name, content in {_LISTING: "\n".join(lines).encode(), **files}.items():
            if not has_content(folder / name, content):
                write_atomically(folder / name, content, Path(staging))


def _read_listing(folder: Path) -> dict[str, list[str]]:
    """The files that the last report wrote, each with its digests. Released folders have none."""
    listing = folder / _LISTING
    text = listing.read_text("latin-1") if listing.is_file() else ""
    lines = filter(None, map(str.split, text.splitlines()))
    return {name: digests for name, *digests in lines if _REPORTS_FILE.fullmatch(name)}


def _seal(basis: str, files: dict[str, bytes]) -> str:
    """The listing's last line, which fits only these very files. It passes for no file's name."""
    digests = {name: _digest(content) for name, content in files.items()}
    return f"# {_digest(ascii((basis, digests)).encode())}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _tell(message: str) -> None:
    print(printable(message), file=for_progress(sys.stderr))
