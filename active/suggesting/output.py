"""Write chosen or predicted rows, whole, and never over anything of the user's."""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import typer

from active.features.files import LINE, added_columns, labelled_rows
from active.suggesting.answers import added_name
from sims import InputError, Ints
from sims.command.terminal import say
from sims.tables import Table, read_table, write_table


def check_replaceable(out: Path, inputs: Sequence[Path], label: str) -> None:
    """Only an earlier output that nobody has labelled may be written over."""
    if not out.exists() or (out.is_file() and out.stat().st_size == 0):
        return
    if any(each.exists() and out.samefile(each) for each in inputs):
        raise InputError(f"--out {out} is an input: give another name")
    try:
        old = read_table(out)
        is_untouched = bool(added_columns(old)) and not labelled_rows(old, label).size
    except InputError:
        is_untouched = False
    if not is_untouched:
        raise InputError(f"{out} exists, and what it holds would be lost: give --out another name")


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
