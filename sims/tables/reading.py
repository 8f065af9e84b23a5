"""From a path to a table: pick the format, then tidy what every format can hold."""

import os
import re
import stat
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from sims.errors import InputError
from sims.tables.cells import CellError, Grid, blank, shown, trim
from sims.tables.delimited import read_delimited
from sims.tables.dialect import Dialect
from sims.tables.limits import check_bytes
from sims.tables.numbers import DecimalMarks, looks_numeric, to_numbers
from sims.tables.table import Table
from sims.tables.typed import read_parquet
from sims.tables.workbook import read_workbook

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNIT = re.compile(r"-*|[(\[]\D+[)\]]")
_TOTAL = re.compile(r"(?i)(?:grand )?(?:totals?|sum|summe|gesamt|totale):?")


def read_table(path: str | os.PathLike[str], *, header: bool | None = True) -> Table:
    """Read a CSV, TSV, Excel or Parquet file, keeping every cell as it was typed.

    With ``header=False`` the columns are named "1", "2" and so on. With ``header=None`` the first
    row is data if it looks like the rows below it, and otherwise the header.
    """
    path = Path(path)
    dialect, unit = Dialect(), "row"
    try:
        signature = _signature(path)
        if signature == b"PAR1":
            grid = read_parquet(path)
        elif signature in _WORKBOOK_SIGNATURES:
            grid = read_workbook(path, header)
        else:
            (grid, dialect), unit = read_delimited(path, header), "line"
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}; check the path.") from error
    if not grid.columns:
        raise InputError(f"{path.name} is empty; give a file with a table in it.")
    grid = _without_total(_without_units(_without_blank_rows(grid)), dialect.separator)
    names = _names(path, grid)
    columns = {name: grid.columns[index] for index, name in names.items()}
    return Table(path, columns, grid.lines, dialect, unit, has_header=grid.names is not None)


def _signature(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        what = "a folder" if stat.S_ISDIR(status.st_mode) else "not an ordinary file"
        raise InputError(f"{path} is {what}; give a CSV, Excel or Parquet file.")
    check_bytes(path, status.st_size)
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"\x1f\x8b"):
        raise InputError(f"{path.name} is compressed; unpack it first.")
    # A header may well start with the letters PAR1.
    return b"" if re.fullmatch(rb"PAR1[\t\r\n -~]+", start) else start[:4]


def _without_blank_rows(grid: Grid) -> Grid:
    rows = np.flatnonzero(blank(grid.columns[0]))
    for cells in grid.columns[1:]:
        if rows.size:
            rows = rows[blank(cells.take(rows))]
    if not rows.size:
        return grid
    kept = np.delete(np.arange(len(grid.lines)), rows)
    return Grid(grid.names, [cells.take(kept) for cells in grid.columns], grid.lines[kept])


def _without_units(grid: Grid) -> Grid:
    """Drop a first row of only dashes and bracketed units, if numbers follow it."""
    if len(grid.lines) < 2 or grid.names is None:
        return grid
    if not all(_UNIT.fullmatch(cells[0].as_py().strip()) for cells in grid.columns):
        return grid
    if not any(looks_numeric(trim(cells[1:10])).any() for cells in grid.columns):
        return grid
    return Grid(grid.names, [cells[1:] for cells in grid.columns], grid.lines[1:])


def _without_total(grid: Grid, separator: str) -> Grid:
    """Drop a last row that says it is a total, if its numbers bear that out."""
    if len(grid.lines) < 3 or grid.names is None:
        return grid
    if not any(_TOTAL.fullmatch(cells[-1].as_py().strip()) for cells in grid.columns):
        return grid
    marks = DecimalMarks(grid.columns, separator)
    adds_up = []
    for cells in grid.columns:
        try:
            values = to_numbers(trim(cells), marks)
        except CellError:
            continue
        if not np.isnan(values[-1]):
            with np.errstate(all="ignore"):
                adds_up.append(np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3))
    if not adds_up or 2 * sum(adds_up) < len(adds_up):
        return grid
    return Grid(grid.names, [cells[:-1] for cells in grid.columns], grid.lines[:-1])


def _names(path: Path, grid: Grid) -> dict[int, str]:
    """The name of each column by position, without those that have neither name nor values."""
    if grid.names is None:
        return {index: str(index + 1) for index in range(len(grid.columns))}
    names = {}
    for index, typed in enumerate(grid.names):
        name = unicodedata.normalize("NFC", typed.strip())
        if name or not blank(grid.columns[index]).all():
            names[index] = name or (f"column {index + 1}" if index else "")
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise InputError(
                f"{path.name} has {count} columns named {shown(name)}; "
                "give each column its own name in a header row."
            )
    return names
