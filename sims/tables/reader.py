"""From a path or a DataFrame to a table: pick the format, then tidy what every format can hold."""

import contextlib
import os
import re
import stat
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sims.errors import InputError
from sims.tables.cells import CellError, Grid, blank, shown, trim
from sims.tables.delimited import read_delimited
from sims.tables.dialect import Dialect
from sims.tables.limits import check_bytes
from sims.tables.numbers import DecimalMarks, looks_numeric, to_numbers
from sims.tables.options import ReadOptions, as_parameters
from sims.tables.table import Table
from sims.tables.text import as_utf8, unpacked
from sims.tables.typed import as_arrow, read_json, read_parquet, spell
from sims.tables.workbook import is_workbook, read_workbook

if TYPE_CHECKING:
    import pandas as pd

_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:')
_UNIT = re.compile(r"-*|[(\[]\D+[)\]]")
_TOTAL = re.compile(r"(?i)(?:grand )?(?:totals?|sum|summe|gesamt|totale):?")
_SPELT = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": "."}


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """Read a CSV, TSV, Excel, Parquet or JSON lines file, keeping every cell as it was typed.

    The ``options`` are those of `ReadOptions`. With ``header=None`` the first row is data if it
    looks like the rows below it, and otherwise the header.
    """
    path, asked, notes = Path(path), _checked(ReadOptions(**options)), list[str]()
    dialect, unit = Dialect(), "row"
    # A header may well start with the letters PAR1.
    if re.match(rb"PAR1(?![\t\r\n -~]+$)", start := _start_of(path)):
        grid = read_parquet(path)
    elif is_workbook(path, start):
        grid = _tidied(path, read_workbook(path, asked, notes), dialect, asked, notes)
    else:
        data, needs_mark = as_utf8(path, unpacked(path, asked.sheet, notes), asked.encoding, notes)
        if _JSON.match(data):
            grid = read_json(path, data)
        else:
            grid, separator = read_delimited(path, data, asked, notes)
            dialect = Dialect(separator, ".", needs_mark)
            grid = _tidied(path, grid, dialect, asked, notes)
        unit = "line"
    arrays = _named(path, grid, notes)
    has_header = grid.names is not None
    return Table(path, arrays, grid.lines, asked, notes, unit, has_header, found_dialect=dialect)


@contextlib.contextmanager
def opened(path: Path, options: ReadOptions, **changes: Any) -> Iterator[Table]:
    """The table, for a problem: errors in the block name parameters and not flags."""
    try:
        yield read_table(path, **options.given() | changes)
    except InputError as error:
        raise InputError(as_parameters(str(error))) from None


def as_table(frame: "pd.DataFrame", name: str = "X") -> Table:
    """A DataFrame, to be judged by the same rules as a file. ``name`` stands for it in errors."""
    arrays = {str(column): as_arrow(series) for column, series in frame.items()}
    if len(arrays) < frame.shape[1]:
        raise InputError(f"{name} has two columns with the same name")
    arrays |= {key: flags.cast("int8") for key, flags in arrays.items() if flags.type == "bool"}
    return Table(Path(name), arrays, np.arange(len(frame)), is_file=False)


def _checked(options: ReadOptions) -> ReadOptions:
    separator, decimal = (_SPELT.get(x or "", x) for x in (options.separator, options.decimal))
    rules = {
        "--separator should be one character, or tab": separator is None
        or re.fullmatch(r"[\t !#-/:-@[-`{-~]", separator),
        "--decimal should be a point or a comma": decimal in (None, ".", ","),
        "--date-format should be like %d/%m/%Y": re.fullmatch(
            r"(?!.*(%\w).*\1)(?:[^%]*%[aAbBdfGHIjmMpSuUVwWyYzZ])+[^%]*", options.date_format or "%Y"
        ),
        "--header-line should be 1 or more": options.header_line is None or options.header_line > 0,
        "--footer should be 0 or more": (options.footer or 0) >= 0,
        "--case should be merge or keep": options.case in (None, "merge", "keep"),
    }
    if broken := [rule for rule, is_kept in rules.items() if not is_kept]:
        raise InputError(f"The option {broken[0]}.")
    return replace(options, separator=separator, decimal=decimal)


def _start_of(path: Path) -> bytes:
    try:
        if not stat.S_ISREG((status := path.stat()).st_mode):
            what = "a folder" if stat.S_ISDIR(status.st_mode) else "not an ordinary file"
            raise InputError(f"{path} is {what}; give a CSV, Excel or Parquet file.")
        check_bytes(path, status.st_size)
        with path.open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}; check the path.") from error


def _tidied(path: Path, grid: Grid, dialect: Dialect, asked: ReadOptions, notes: list[str]) -> Grid:
    """Without blank rows, a first row of units, and a last row of totals."""
    unused = np.arange(len(grid.lines))
    for cells in grid.columns:
        if unused.size:
            unused = unused[blank(cells if len(unused) == len(cells) else cells.take(unused))]
    if unused.size:
        grid = grid.take(np.delete(np.arange(len(grid.lines)), unused))
    if grid.names is None or len(grid.lines) < 2:
        return grid
    has_units = all(_UNIT.fullmatch(cells[0].as_py().strip()) for cells in grid.columns)
    if has_units and any(looks_numeric(trim(cells[1:10])).any() for cells in grid.columns):
        notes.append(f"{path.name}: line {grid.lines[0]} holds units, and is left out.")
        grid = grid.take(np.arange(1, len(grid.lines)))
    if asked.footer is None and _ends_in_total(grid, dialect.separator, asked.decimal):
        notes.append(f"{path.name}: line {grid.lines[-1]} is a total; --footer 0 keeps it.")
        grid = grid.take(np.arange(len(grid.lines) - 1))
    return grid


def _ends_in_total(grid: Grid, separator: str, decimal: str | None) -> bool:
    """Whether the last row says that it is a total, and its numbers bear that out."""
    if len(grid.lines) < 3 or not any(
        _TOTAL.fullmatch(c[-1].as_py().strip()) for c in grid.columns
    ):
        return False
    marks, adds_up = DecimalMarks(grid.columns, separator, decimal), []
    for cells in grid.columns:
        try:
            values = to_numbers(cells, marks)
        except CellError:
            continue
        if not np.isnan(values[-1]):
            with np.errstate(all="ignore"):
                adds_up.append(np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3))
    return 2 * sum(adds_up) >= len(adds_up) > 0


def _named(path: Path, grid: Grid, notes: list[str]) -> dict[str, Any]:
    """The columns by name, without those that have neither name nor values."""
    if not grid.columns:
        raise InputError(f"{path.name} is empty; give a file with a table in it.")
    typed = grid.names or [str(index + 1) for index in range(len(grid.columns))]
    names = [unicodedata.normalize("NFC", name.strip()) for name in typed]
    repeats, arrays = Counter(names), {}
    for index, (name, values) in enumerate(zip(names, grid.columns, strict=True)):
        if name and (repeats[name] > 1 or name in arrays):
            name = next(n for k in range(len(names)) if (n := f"{name} ({k + 1})") not in arrays)
        if name or not blank(spell(values)).all():
            arrays[name or (f"column {index + 1}" if index else "")] = values
    for name in [name for name, count in repeats.items() if name and count > 1]:
        if re.fullmatch(r"[-\d.,]+", name):
            raise InputError(
                f"{path.name} has {repeats[name]} columns named {shown(name)}; "
                "if it has no header, pass --no-header."
            )
        notes.append(f"{path.name}: the {repeats[name]} columns named {shown(name)} are numbered.")
    return arrays
