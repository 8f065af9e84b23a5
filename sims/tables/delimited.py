"""Reading CSV and its relatives. Python reads the first rows to find the header, Arrow the rest."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sims.errors import InputError
from sims.tables import formulas
from sims.tables.cells import TEXT, Grid, as_cells, shown
from sims.tables.dialect import ONE_COLUMN, has_bare_quotes, is_well_quoted, sniff_separator
from sims.tables.layout import HEAD_ROWS, is_remark, locate
from sims.tables.limits import MAX_COLUMNS, check_shape
from sims.tables.options import ReadOptions
from sims.tables.text import line_at

_QUOTED = rb'"(?:[^"]++|"")*+"'
_BLOCK_BYTES = 1 << 24


class _Row(NamedTuple):
    cells: list[str]
    start: int
    end: int


def read_delimited(
    path: Path, data: bytes, options: ReadOptions, notes: list[str]
) -> tuple[Grid, str]:
    """The cells of UTF-8 text, and the separator."""
    if skipped := min((options.header_line or 1) - 1, len(data)):  # blanked, so that lines count on
        data = b"\n" * skipped + b"".join(data.split(b"\n", skipped)[skipped:])
    if footer := min(options.footer or 0, len(data)):
        data = b"".join(data.rstrip().rsplit(b"\n", footer)[:-footer])
    separator = options.separator or sniff_separator(data)
    quoted = b'"' in data and options.quotes is not False
    if quoted and separator == "\t" and options.quotes is None:
        quoted = not has_bare_quotes(data)
    if quoted:
        data = _checked_quotes(path, data, separator)
    grid = _Parser(path, data, separator, quoted, options).grid(notes)
    if b"'" in data:
        names = grid.names and formulas.restore(as_cells(grid.names)).to_pylist()
        grid = Grid(names, [formulas.restore(cells) for cells in grid.columns], grid.lines)
    return grid, "," if separator == ONE_COLUMN else separator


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
        f"{path.name}, line {line_at(data, position)}: the quotation mark that opens "
        f"{shown(value)} does not close at the end of a cell; enclose the whole cell in quotation "
        'marks and double those inside it (""), or pass --no-quotes if they are all plain text.'
    )


class _Parser(NamedTuple):
    path: Path
    data: bytes
    separator: str
    quoted: bool
    options: ReadOptions

    def grid(self, notes: list[str]) -> Grid:
        rows = self._rows(self.data)
        first = next((row for row in rows if "".join(row.cells).strip()), None)
        if first is None:
            return Grid(None, [], np.empty(0, np.int64))
        check_shape(self.path, 1, len(first.cells))
        head = [first, *islice(rows, HEAD_ROWS)]
        top, has_header = locate([row.cells for row in head], self.options)
        if top:
            line = line_at(self.data, head[top].start)
            notes.append(f"{self.path.name}: the table starts at line {line} (--header-line).")
        names = head[top].cells
        body = [row for row in head[top + has_header :] if not _is_filler(row.cells)]
        if has_header and len({len(row.cells) for row in body}) == 1:
            names = self._fit_names(names, body)
        check_shape(self.path, self.data.count(b"\n"), len(names))
        grid = self._body(head[top].end if has_header else head[top].start, len(names))
        return grid._replace(names=names if has_header else None)

    def _rows(self, data: bytes) -> Iterator[_Row]:
        mark = re.escape(self.separator.encode())
        enclosed = _QUOTED if self.quoted else rb"(?!)"
        pattern = rb"(?:(%b) *|([^%b\n]*))(%b|\n|\Z)" % (enclosed, mark, mark)
        cells: list[str] = []
        start = 0
        for match in re.finditer(pattern, data):
            cells.append((match[1][1:-1].replace(b'""', b'"') if match[1] else match[2]).decode())
            if match[3] != self.separator.encode() or len(cells) > MAX_COLUMNS:
                yield _Row(cells, start, match.end())
                cells, start = [], match.end()

    def _fit_names(self, names: list[str], body: list[_Row]) -> list[str]:
        """Allow for separators that end only the header or the rows, and for R's row names."""
        width = len(body[0].cells)
        if not "".join(names[width:]).strip() and len(names) >= width:
            return names[:width]
        if not any("".join(row.cells[len(names) :]).strip() for row in body):
            return names + [""] * (width - len(names))
        counted = all(row.cells[0] == str(number) for number, row in enumerate(body, 1))
        has_row_names = counted or all(self.data.startswith(b'"', row.start) for row in body)
        return ["", *names] if width == len(names) + 1 and has_row_names else names

    def _body(self, start: int, width: int) -> Grid:
        """Arrow skips the rows of another width. Those that can be mended are put back."""
        others: list[Any] = []

        def set_aside(row: Any) -> str:
            others.append(row)
            return "skip"

        columns = self._columns(start, width, set_aside)
        lines = np.delete(np.arange(len(columns[0]) + len(others)), [r.number - 1 for r in others])
        if mended := {r.number - 1: cells for r in others if (cells := self._mend(r, start))}:
            order = (lines := np.append(lines, list(mended))).argsort()
            added = zip(columns, zip(*mended.values(), strict=True), strict=True)
            columns = [pa.concat_arrays([old, as_cells(new)]).take(order) for old, new in added]
            lines = lines[order]
        lines += line_at(self.data, start)
        if self.quoted and len(lines) and lines[-1] < line_at(self.data, len(self.data) - 1):
            breaks = sum(pc.count_substring(cells, "\n").to_numpy() for cells in columns)
            lines += np.cumsum(breaks) - breaks
        return Grid(None, columns, lines)

    def _columns(self, start: int, width: int, on_other_width: Any) -> list[Any]:
        if start == len(self.data):
            return [as_cells([])] * width
        keys = [str(column) for column in range(width)]
        try:
            columns: list[Any] = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.data)[start:]),
                # Arrow numbers the rows that it skips only when it has one thread.
                pyarrow.csv.ReadOptions(
                    column_names=keys, use_threads=False, block_size=_BLOCK_BYTES
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char='"' if self.quoted else False,
                    newlines_in_values=self.quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_other_width,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(keys, TEXT), check_utf8=False
                ),
            ).columns
        except pa.ArrowInvalid as error:
            raise InputError(
                f"{self.path.name} has a row of over {_BLOCK_BYTES >> 20} MB or is not a table; "
                "save it as CSV UTF-8, with one record a line."
            ) from error
        for index, chunks in enumerate(columns):  # one at a time, to spare memory
            columns[index] = chunks.combine_chunks()
        return columns

    def _mend(self, row: Any, start: int) -> list[str] | None:
        """The cells of a row of another width, or None if it is no row at all."""
        cells, width = next(self._rows(row.text.encode())).cells, row.expected_columns
        if _is_filler(cells):
            return None
        if not "".join(cells[width:]).strip() and (len(cells) > width or self.options.pad):
            return (cells + [""] * width)[:width]
        position = max(start, (b"\n%b\n" % self.data).find(b"\n%b\n" % row.text.encode(), start))
        below = self.data.rstrip().count(b"\n", position) + 1
        option = (
            "--pad to fill it with empty cells" if len(cells) < width else "another --separator"
        )
        option += f", or --footer {below} if the table ends above it" * (below <= HEAD_ROWS)
        raise InputError(
            f"{self.path.name}, line {line_at(self.data, position)}: {shown(row.text)} has "
            f"{len(cells)} cell{'s' * (len(cells) != 1)} where the table has {width}. Give every "
            f"row as many, with quotation marks around cells that hold {self.separator!r}; or "
            f"pass {option}."
        )


def _is_filler(cells: list[str]) -> bool:
    return not "".join(cells).strip() or is_remark(cells)
