"""Finding the header among a file's first rows, below any title or export details."""

import re
from collections.abc import Sequence
from itertools import pairwise

from sims.tables.cells import GAPS_AMONG_VALUES
from sims.tables.options import ReadOptions

HEAD_ROWS = 60
Rows = Sequence[Sequence[str]]

_VALUE = re.compile(r"[-+−($€£]{0,2}[.,]?\d[-+\d.,:/'\sTZeE]*[%)€]?")


def locate(rows: Rows, options: ReadOptions) -> tuple[int, bool]:
    """The first row of the table proper, and whether it is a header. Some row must be filled."""
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = [index for index, row in enumerate(rows) if any(row) and not is_remark(row)]
    filled = filled or [index for index, row in enumerate(rows) if any(row)]
    if (header := options.header) is False or options.header_line:
        return (0 if options.header_line else filled[0]), header is not False
    while not any(rows[filled[-1]][1:]) and any(any(rows[index][1:]) for index in filled):
        filled.pop()  # a footnote
    # A comment may hold separators, but then seldom as many as the table's rows.
    width = len(rows[filled[-1]])
    filled = [i for i in filled if len(rows[i]) == width or not rows[i][0].startswith("# ")]
    start = _below_titles(rows, filled)
    body = [rows[index] for index in filled if index > start]
    return start, header or _is_header(rows[start], body)


def is_remark(row: Sequence[str]) -> bool:
    """A comment, or Excel's ``sep=`` line."""
    return bool(re.match(r"# |(?i:sep=.?$)", row[0])) and not any(row[1:])


def _below_titles(rows: Rows, filled: list[int]) -> int:
    lower = [rows[index] for index in filled[2 * len(filled) // 3 :]]
    columns = range(max(map(len, lower)))
    used = [c for c in columns if any(_at(rows[index], c) for index in filled)]
    valued = [c for c in used if _mostly([_is_value(_at(row, c)) for row in lower])]

    def names_all(index: int) -> bool:
        # pandas and R leave the index column unnamed.
        return all(_at(rows[index], c) for c in used if c > 0) and not holds_values(index)

    def holds_values(index: int) -> bool:
        return bool(valued) and all(_is_datum(_at(rows[index], c)) for c in valued)

    # Export details can be as wide as the table; then a gap parts them from the header.
    for index, below in pairwise(filled[1:13]):
        if index - 1 not in filled and names_all(index) and holds_values(below):
            above = [other for other in filled[1:] if other < index]
            cells = [_at(rows[index], c) for c in valued]
            is_record = any(_is_value(cell) or _is_gap(cell) for cell in cells)
            if not is_record and not any(map(holds_values, above)):
                return index

    def fullness(index: int) -> int:
        return sum(map(bool, rows[index]))

    for position, index in enumerate(filled):
        if names_all(index):
            return index
        # Some column has no name. With values to go by, the header is the fullest row above them.
        if holds_values(index):
            return max(filled[:position], key=fullness, default=index)
        if not valued and fullness(index) > max(1, len(used) // 2):
            return index
    return filled[0]


def _is_header(first: Sequence[str], body: Rows) -> bool:
    """False only on evidence: numbers above numbers, or a label that recurs below."""
    columns = [[cell for row in body if (cell := _at(row, c))] for c in range(len(first))]
    tops = [
        top for top, cells in zip(first, columns, strict=True) if _mostly([*map(_is_value, cells)])
    ]
    if any(not _is_value(top) and not _is_gap(top) for top in tops):
        return True
    if any(map(_is_datum, tops or first)):
        return False
    return not any(top in cells for top, cells in zip(first, columns, strict=True))


def _at(row: Sequence[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None


def _is_datum(cell: str) -> bool:
    return _is_value(cell) or (cell != "" and _is_gap(cell))


def _mostly(flags: Sequence[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def _is_gap(cell: str) -> bool:
    return cell.lower() in GAPS_AMONG_VALUES
