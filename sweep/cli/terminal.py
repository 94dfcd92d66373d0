"""Tables and lines on standard output, in which no text is markup."""

from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sweep.text.phrases import printable


def new_console() -> Console:
    """It takes no text for markup, and folds no line that goes to a file."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000
    return console


def narrowed(console: Console, columns: int) -> Console:
    """The same console, which from now on folds its lines there at the latest, also in a file."""
    console.width = min(console.width, columns)
    return console


def say(
    console: Console, *paragraphs: str, lead: str = "", hang: int = 0, style: str | None = None
) -> None:
    """Each paragraph stands to the right of the `lead`, and its later lines by `hang` further."""
    indent = cell_len(lead) + hang
    for paragraph in paragraphs:
        text = Text(printable(paragraph))
        is_short = cell_len(lead) + text.cell_len <= console.width and text.plain.isprintable()
        lines = [text] if is_short else list(text.wrap(console, max(console.width - indent, 1)))
        for place, line in enumerate(lines):
            start = " " * indent if place else lead
            say_whole(console, f"{start}{line.plain}".rstrip(), style=style)


def say_whole(console: Console, *lines: str, style: str | None = None) -> None:
    """For a formula, a path or a command, which a break would spoil for copying."""
    for line in lines:
        console.print(printable(line), style=style, soft_wrap=True)


def print_table(
    console: Console,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    title: str = "",
    gap: bool = True,
) -> None:
    """With a `gap`, an empty line follows."""
    if title:
        say(console, title, style="bold")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console.print(table)
    if gap:
        console.print()
