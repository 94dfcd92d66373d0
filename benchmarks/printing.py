"""Tables as the docs hold them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"


class Headline(NamedTuple):
    """A figure that has a target."""

    work: str
    measured: str
    target: str


class Measured(NamedTuple):
    """A table for the docs, and its figures that have targets."""

    table: str
    headlines: list[Headline]


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A page says once that its intervals are 95% ones, so the cells do not."""
    lines = [header, ["---"] * len(header), *rows]
    table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    return re.sub(r"95% interval: | \(95% interval\)", "", table)


def put_in_docs(page: str, name: str, text: str) -> None:
    """Print the text, and put it between the page's two `<!-- name -->` marks."""
    print(text, end="\n\n", flush=True)
    mark, path = f"<!-- {name} -->", DOCS / page
    before, _, after = re.split(re.escape(mark), path.read_text("utf-8"))
    path.write_text(f"{before}{mark}\n\n{text}\n\n{mark}{after}", "utf-8")
