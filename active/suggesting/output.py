"""Write chosen or predicted rows, whole, and know them again."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import typer

from active.features.files import LINE, added_columns
from active.suggesting.answers import added_name, origins
from sims import Ints
from sims.command.terminal import say
from sims.tables import Table, read_table, write_table


def is_untouched_output(table: Table, label: str, path: Path) -> bool:
    """Whether the file is an earlier output for ``table``, with no label or remark typed in."""
    old = read_table(path)
    if not (added := added_columns(old)) or len(old.columns) > len(table.columns) + len(added):
        return False
    rows, texts = origins(table, label, old, np.arange(len(old))), old.text(label)
    return bool(((texts == "") | (texts == table.text(label)[rows])).all())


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
