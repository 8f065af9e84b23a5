"""Reading the first filled sheet of an Excel workbook."""

import datetime
import zipfile
from pathlib import Path

import numpy as np
import python_calamine

from sims.errors import InputError
from sims.tables.cells import Grid, as_cells
from sims.tables.layout import HEAD_ROWS, locate
from sims.tables.limits import check_bytes


def read_workbook(path: Path, header: bool | None) -> Grid:
    rows = _first_filled_sheet(path)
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


def _first_filled_sheet(path: Path) -> list[list[str]]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_bytes(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:
            book = python_calamine.CalamineWorkbook.from_filelike(file)
        for sheet in book.sheets_metadata:
            if sheet.visible == python_calamine.SheetVisibleEnum.Visible:
                rows = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                if rows:
                    return [[_as_typed(value) for value in row] for row in rows]
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise InputError(
            f"{path.name} is not a workbook that can be read ({error}); "
            "save it again as .xlsx without a password, or as CSV."
        ) from error
    return []


def _as_typed(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
