"""Write chosen or predicted rows, whole, and know them again."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer

from active.commands.batches import added_name
from active.features.files import LINE
from sims import Ints
from sims.command.overwrite import replacing
from sims.command.terminal import say
from sims.tables import Table, write_table


def write_rows(table: Table, rows: Ints, columns: Mapping[str, Any], out: Path | None) -> None:
    """The rows as typed, then ``columns`` and their lines in the file; with no ``out``, printed.

    Embeddings are left out, since nobody can read them.
    """
    frame = table.part(rows, [c for c in table.columns if table.kind(c) != "embedding"]).frame
    for name, values in {**columns, LINE: table.lines[rows]}.items():
        frame[added_name(table, name)] = values
    if out is not None:
        with replacing(out):
            write_table(frame, out, like=table)
        return
    with tempfile.TemporaryDirectory() as folder:
        write_table(frame, path := Path(folder) / "rows.csv", like=table)
        if sys.stdout.isatty():
            say(path.read_text(encoding="utf-8-sig").rstrip("\n"))
        else:
            typer.echo(path.read_bytes(), nl=False)
