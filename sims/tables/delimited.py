"""Reading CSV and its relatives. Python reads the first rows to find the header, Arrow the rest."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sims.errors import InputError
from sims.tables import formulas
from sims.tables.cells import TEXT, Grid, as_cells, shown
from sims.tables.dialect import (
    ONE_COLUMN,
    Dialect,
    has_bare_quotes,
    is_well_quoted,
    sniff_separator,
)
from sims.tables.layout import HEAD_ROWS, is_remark, locate
from sims.tables.limits import MAX_COLUMNS, check_bytes, check_shape

_QUOTED = rb'"(?:[^"]++|"")*+"'
_BLOCK_BYTES = 1 << 24


class _Row(NamedTuple):
    cells: list[str]
    start: int
    end: int


def read_delimited(path: Path, header: bool | None) -> tuple[Grid, Dialect]:
    data, byte_order_mark = _as_utf8(path)
    separator = sniff_separator(data)
    quoted = b'"' in data and not (separator == "\t" and has_bare_quotes(data))
    if quoted:
        data = _checked_quotes(path, data, separator)
    grid = _parse(path, data, separator, quoted, header)
    if b"'" in data:
        names = grid.names and formulas.restore(as_cells(grid.names)).to_pylist()
        grid = Grid(names, [formulas.restore(cells) for cells in grid.columns], grid.lines)
    return grid, Dialect("," if separator == ONE_COLUMN else separator, ".", byte_order_mark)


def read_text(path: Path) -> str:
    """A text file that is not a table, decoded as a table would be, with Unix line ends."""
    try:
        check_bytes(path, path.stat().st_size)
        return _as_utf8(path)[0].decode()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}; check the path.") from error


def _as_utf8(path: Path) -> tuple[bytes, bool]:
    """The text with Unix line ends, and whether it was in one of Excel's encodings."""
    # Tables are not prose, so judging by language misleads: a one-byte probe turns that off.
    match = charset_normalizer.from_bytes(
        path.read_bytes(),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=np.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(f"{path.name} is not text in a known encoding; save it as CSV UTF-8.")
    data = str(match).encode().replace(b"\0", b"")
    if b"\r" in data:
        for line_end in (b"\r\r\n", b"\r\n", b"\r"):
            data = data.replace(line_end, b"\n")
    if data.startswith(b"```"):
        data = data.rstrip().removesuffix(b"```")
    return data, match.bom or match.encoding != "utf_8"


def _checked_quotes(path: Path, data: bytes, separator: str) -> bytes:
    """Drop spaces before opening quotation marks, and refuse marks that do not pair up."""
    mark = re.escape(separator.encode())
    if separator.encode() + b' "' in data:
        data = re.sub(rb"(?m)(^|%b) *+(%b)(?= *+(?:%b|$))" % (mark, _QUOTED, mark), rb"\1\2", data)
    if is_well_quoted(data, separator):
        return data
    good = rb'(?:(?:%b *+|(?!")[^%b\n]*+)[%b\n])*+' % (_QUOTED, mark, mark)
    position = next(re.finditer(good, data)).end()
    value = data[position : position + 300].partition(b"\n")[0].decode(errors="ignore")
    raise InputError(
        f"{path.name}, line {_line_at(data, position)}: the quotation mark that opens "
        f"{shown(value)} does not close at the end of a cell; enclose the whole cell in "
        'quotation marks and double those inside it ("").'
    )


def _rows(data: bytes, separator: str, quoted: bool) -> Iterator[_Row]:
    mark = re.escape(separator.encode())
    enclosed = _QUOTED if quoted else rb"(?!)"
    pattern = rb"(?:(%b) *|([^%b\n]*))(%b|\n|\Z)" % (enclosed, mark, mark)
    cells: list[str] = []
    start = 0
    for match in re.finditer(pattern, data):
        cells.append((match[1][1:-1].replace(b'""', b'"') if match[1] else match[2]).decode())
        if match[3] != separator.encode() or len(cells) > MAX_COLUMNS:
            yield _Row(cells, start, match.end())
            cells, start = [], match.end()


def _parse(path: Path, data: bytes, separator: str, quoted: bool, header: bool | None) -> Grid:
    rows = _rows(data, separator, quoted)
    first = next((row for row in rows if "".join(row.cells).strip()), None)
    if first is None:
        return Grid(None, [], np.empty(0, np.int64))
    check_shape(path, 1, len(first.cells))
    head = [first, *islice(rows, HEAD_ROWS)]
    top, has_header = locate([row.cells for row in head], header)
    names = head[top].cells if has_header else None
    body = [row for row in head[top + has_header :] if not _is_filler(row.cells)]
    width = len(head[top].cells)
    if names is not None and body and len({len(row.cells) for row in body}) == 1:
        names = _fit_names(names, body, data)
        width = len(names)
    start = head[top].end if has_header else head[top].start
    check_shape(path, data.count(b"\n"), width)
    return _parse_body(path, data, start, separator, quoted, width)._replace(names=names)


def _fit_names(names: list[str], body: list[_Row], data: bytes) -> list[str]:
    """Allow for separators that end only the header or only the rows, and for R's row names."""
    width = len(body[0].cells)
    if not "".join(names[width:]).strip() and len(names) >= width:
        return names[:width]
    if not any("".join(row.cells[len(names) :]).strip() for row in body):
        return names + [""] * (width - len(names))
    if width == len(names) + 1:
        counted = all(row.cells[0] == str(number) for number, row in enumerate(body, 1))
        if counted or all(data.startswith(b'"', row.start) for row in body):
            return ["", *names]
    return names


def _is_filler(cells: list[str]) -> bool:
    return not "".join(cells).strip() or is_remark(cells)


def _parse_body(
    path: Path, data: bytes, start: int, separator: str, quoted: bool, width: int
) -> Grid:
    ragged: list[Any] = []
    skipped: list[int] = []

    def on_other_width(row: Any) -> str:
        if _is_filler(next(_rows(row.text.encode(), separator, quoted)).cells):
            skipped.append(row.number - 1)
            return "skip"
        ragged.append(row)
        return "error"

    if start == len(data):
        return Grid(None, [as_cells([])] * width, np.empty(0, np.int64))
    keys = [str(column) for column in range(width)]
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            # Arrow numbers the rows that it skips only when it has one thread.
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if ragged:
            raise _ragged_error(path, data, start, ragged[0], separator) from None
        raise InputError(
            f"{path.name} has a row of over {_BLOCK_BYTES >> 20} MB or is not a table; "
            "save it as CSV UTF-8, with one record a line."
        ) from error
    columns = parsed.columns
    del parsed
    for index, chunks in enumerate(columns):
        columns[index] = chunks.combine_chunks()
    count = len(columns[0])
    lines = np.delete(np.arange(count + len(skipped)), skipped) + _line_at(data, start)
    if quoted and count and lines[-1] < _line_at(data, len(data) - 1):
        breaks = sum(pc.count_substring(cells, "\n").to_numpy() for cells in columns)
        lines += np.cumsum(breaks) - breaks
    return Grid(None, columns, lines)


def _ragged_error(path: Path, data: bytes, start: int, row: Any, separator: str) -> InputError:
    position = max(start, (b"\n%b\n" % data).find(b"\n%b\n" % row.text.encode(), start))
    cells = f"{row.actual_columns} cell{'s' * (row.actual_columns != 1)}"
    return InputError(
        f"{path.name}, line {_line_at(data, position)}: {shown(row.text)} has {cells} where the "
        f"table has {row.expected_columns}; give every row as many, and put quotation marks "
        f"around cells that hold {separator!r}."
    )


def _line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1
