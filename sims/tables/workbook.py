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
from sims.tables.options import ReadOptions
from sims.tables.text import one_of

_COVER_ROWS = 10


def is_workbook(path: Path, start: bytes) -> bool:
    if not (start.startswith(b"PK\x03\x04") and zipfile.is_zipfile(path)):
        return start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) and path.suffix != ".zip"
    try:
        with zipfile.ZipFile(path) as archive:
            return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return True  # so that the workbook's reader names the damage


def read_workbook(path: Path, options: ReadOptions, notes: list[str]) -> Grid:
    rows = [[_as_typed(value) for value in row] for row in _sheet(path, options.sheet, notes)]
    filled = [index for index, row in enumerate(rows) if "".join(row).strip()]
    filled = [index for index in filled if index + 1 >= (options.header_line or 0)]
    if not (filled := filled[: max(len(filled) - (options.footer or 0), 0)]):
        return Grid(None, [], np.empty(0, np.int64))
    # A table need not start in column A.
    margin = next(c for c in range(len(rows[0])) if any(row[c] for row in rows))
    rows = [row[margin:] for row in rows[: filled[-1] + 1]]
    top, has_header = locate(rows[filled[0] : filled[0] + HEAD_ROWS], options)
    if top:
        notes.append(f"{path.name}: the table starts at row {filled[0] + top + 1} (--header-line).")
    start = filled[0] + top + has_header
    columns = [as_cells([row[c] for row in rows[start:]]) for c in range(len(rows[0]))]
    return Grid(rows[start - 1] if has_header else None, columns, np.arange(start, len(rows)) + 1)


def _sheet(path: Path, asked: str | None, notes: list[str]) -> list[list[Any]]:
    """The sheet that was asked for, or else the one visible sheet that is no cover note."""
    try:
        _check_size(path)
        with path.open("rb") as file:
            book = python_calamine.CalamineWorkbook.from_filelike(file)
        sheets = {
            about.name: book.get_sheet_by_name(about.name, load_merged_cells=False)
            for about in book.sheets_metadata
            if asked is None and about.visible == python_calamine.SheetVisibleEnum.Visible
        }
        filled = [name for name, sheet in sheets.items() if sheet.height]
        full = [name for name in filled if not _is_cover(sheets[name])] or filled or [*sheets][:1]
        name = one_of(path, "sheet", book.sheet_names, full, asked, notes)
        sheet = sheets.get(name) or book.get_sheet_by_name(name, load_merged_cells=False)
        return sheet.to_python(skip_empty_area=False, preserve_errors=True)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise InputError(
            f"{path.name} is not a workbook that can be read ({error}); "
            "save it again as .xlsx without a password, or as CSV."
        ) from error


def _is_cover(sheet: Any) -> bool:
    """A few lines of text in one column."""
    if sheet.height > _COVER_ROWS or min(sheet.width, sheet.height) > 1:
        return False
    return all(isinstance(value, str) for row in sheet.to_python() for value in row)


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
    return str(getattr(value, "value", value))  # a failed formula has a value such as #DIV/0!
