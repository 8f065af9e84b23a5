"""Print users' text as text: no label can be markup, or move the cursor."""

import contextlib
import re
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

import typer

from sims.compiling.watchers import WATCHERS
from sims.report.console import encodable

_LONGEST_WORD = 20  # characters: a shorter word is never broken
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str = "") -> None:
    typer.echo(printable(text))


def warn(text: str) -> None:
    typer.echo(printable(text), err=True)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Container[str] = ()
) -> None:
    """Text columns fold to fit the terminal; numbers are never broken."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, show_header=any(header))
    rows = list(rows)
    for place, name in enumerate(header):
        if name in numeric:
            table.add_column(Text(printable(name)), justify="right", no_wrap=True)
        else:
            words = (len(word) for row in rows for word in row[place].split())
            least = min(max(words, default=0), _LONGEST_WORD)
            table.add_column(Text(printable(name)), overflow="fold", min_width=least)
    for row in rows:
        table.add_row(*(Text(printable(cell).replace("\n", " ")) for cell in row))
    Console().print(table, crop=False)


def printable(text: str) -> str:
    return encodable(_CONTROLS.sub(" ", text))


@contextlib.contextmanager
def showing_compiling() -> Iterator[None]:
    """On a terminal, a spinner whenever something is being compiled."""

    def spinner() -> Any:
        from rich.console import Console

        return Console(stderr=True).status("Compiling. The next time will be quicker.")

    WATCHERS[:] = [spinner] * sys.stderr.isatty()
    try:
        yield
    finally:
        WATCHERS.clear()
