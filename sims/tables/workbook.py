"""Reading the table in an Excel workbook."""

import datetime
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import python_calamine

from sims.errors import InputError
from sims.tables.cells import Grid, as_cells
from sims.tables.layout import HEAD_ROWS, locate
from sims.tables.limits import check_bytes, check_shape


def read_workbook(path: Path, header: bool | None) -> Grid:
    rows = _table_sheet(path)
    first = next((index for index, row in enumerate(rows) if "".join(row).strip()), None)
    if first is None:
        return Grid(None, [], np.empty(0, np.int64))
    # A table need not start in column A.
    margin = next(c for c in range(len(rows[0])) if any(row[c] for row in rows))
    rows = [row[margin:] for row in rows]
    top, has_header = locate(rows[first : first + HEAD_ROWS], header)
    start = first + top + has_header
    columns = [as_cells([row[c] for row in rows[start:]]) for c in range(len(rows[0]))]
    return Grid(rows[start - 1] if has_header else None, columns, np.arange(start, len(rows)) + 1)


def _table_sheet(path: Path) -> list[list[str]]:
    """The first visible sheet that is not a cover note, or failing that the longest."""
    longest: list[list[Any]] = []
    try:
        _check_size(path)
        with path.open("rb") as file:
            book = python_calamine.CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            if about.visible != python_calamine.SheetVisibleEnum.Visible:
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            is_table = min(sheet.width, sheet.height) > 1 or not _is_note(rows)
            if is_table or len(rows) > len(longest):
                longest = rows
            if is_table:
                break
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise InputError(
            f"{path.name} is not a workbook that can be read ({error}); "
            "save it again as .xlsx without a password, or as CSV."
        ) from error
    return [[_as_typed(value) for value in row] for row in longest]


def _is_note(rows: list[list[Any]]) -> bool:
    return len(rows) <= 10 and all(isinstance(value, str) for row in rows for value in row)


def _check_size(path: Path) -> None:
    """Calamine fills the whole rectangle, so one stray far cell would exhaust the memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_bytes(path, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner:
                columns = sum(26**i * (letter - 64) for i, letter in enumerate(corner[1][::-1]))
                check_shape(path, int(corner[2]), columns)


def _as_typed(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
