"""Write chosen or predicted rows, whole, and know them again."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer

from active.features.files import LINE, added_columns, labelled_rows
from active.suggesting.answers import added_name
from sims import Ints
from sims.command.terminal import say
from sims.tables import Table, read_table, write_table


def is_unlabelled_output(label: str, path: Path) -> bool:
    """Whether the file is an earlier output in which nobody has filled in a label."""
    old = read_table(path)
    return bool(added_columns(old)) and not labelled_rows(old, label).size


def write_rows(table: Table, rows: Ints, columns: Mapping[str, Any], out: Path | None) -> None:
    """The rows as typed, then ``columns`` and their lines in the file; with no ``out``, printed."""
    frame = table.frame.iloc[rows].reset_index(drop=True)
    for name, values in {**columns, LINE: table.lines[rows]}.items():
        frame[added_name(table, name)] = values
    if out is not None:
        write_table(frame, out, like=table)
        return
    with tempfile.TemporaryDirectory() as folder:
        write_table(frame, path := Path(folder) / "rows.csv", like=table)
        if sys.stdout.isatty():
            say(path.read_text(encoding="utf-8-sig").rstrip("\n"))
        else:
            typer.echo(path.read_bytes(), nl=False)
