"""Numbers as people type them: decimal commas, thousands marks, percent and currency signs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sims.tables.cells import (
    TEXT,
    CellError,
    Cells,
    Mask,
    as_mask,
    evenly_spaced,
    matching,
    missing_values,
    trim,
)
from sims.tables.typed import is_numeric, spell

_SPACE = r" \x{a0}\x{202f}\x{2009}"
_CURRENCY = r"\p{Sc}"
_MULTIPLES = {"k", "m", "mn", "mio", "b", "bn", "thousand", "million", "billion"}
_AS_MISSING = "pass --missing {} to take it for an empty cell"
_OTHER = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER[decimal]}'’{_SPACE}]\d{{3}})+"
    if decimal == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    digits = rf"(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    before = rf"(?:{_CURRENCY}[{_SPACE}]?)"
    amount = rf"(?:{before}?{digits}|{digits}[{_SPACE}]?[%{_CURRENCY}])"
    return rf"[-+−–]?{amount}|{before}[-−]{digits}|{amount}-|{before}?\({amount}\)"


_NUMBER = {decimal: _pattern(decimal) for decimal in ".,"}


def looks_numeric(cells: Cells) -> Mask:
    """Which cells were meant as numbers, counting infinities and failed formulas."""
    failed = r"(?i:[-+]?inf(?:inity)?)|#[A-Z/0]+[!?]"
    return matching(_without_unit(cells), f"{_NUMBER['.']}|{_NUMBER[',']}|{failed}")


def _without_unit(cells: Cells) -> Cells:
    """Take off a unit, as in "61 kg", if every cell has the same one."""
    filled = cells.drop_null()
    unit = (
        re.search(r"\d(\s(?![WQM]\d)[^\W\d][\w/]{0,7}|\s?°[CF]?)$", filled[0].as_py())
        if len(filled)
        else None
    )
    if not unit or unit[1].strip().lower() in _MULTIPLES:
        return cells
    if not pc.all(pc.ends_with(filled, unit[1])).as_py():
        return cells
    return pc.utf8_slice_codeunits(cells, 0, -len(unit[1]))


class DecimalMarks:
    """What a whole file shows about its decimal mark, for columns that do not show their own."""

    def __init__(self, columns: Sequence[Cells], separator: str, given: str | None) -> None:
        self._columns = [cells for cells in columns if cells.type == TEXT]
        self.separator, self.given = separator, given
        self.customary = "," if separator == ";" else "."

    @cached_property
    def proven(self) -> set[str]:
        """The marks of the numbers that can be read only one way, such as 0,5 or 1,234.5."""
        if self.given or not self._columns:
            return {self.given or "."}
        sample = trim(pa.concat_arrays([evenly_spaced(cells, 500) for cells in self._columns]))
        marks = _proven_marks(sample)
        if not marks and len(self._columns[0]) > 500:
            marks = marks.union(*(_proven_marks(trim(cells.unique())) for cells in self._columns))
        return marks

    @property
    def likeliest(self) -> str:
        return next(iter(self.proven)) if len(self.proven) == 1 else self.customary


def _proven_marks(cells: Cells) -> set[str]:
    marked = cells.filter(pc.match_substring_regex(cells, "[.,]"))
    point, comma = (matching(marked, _NUMBER[decimal]) for decimal in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def to_numbers(cells: Any, marks: DecimalMarks) -> NDArray[np.float64]:
    """The values, NaN where missing. Raises `CellError` for any other text."""
    if is_numeric(cells.type):
        values = cells.cast(pa.float64(), safe=False).to_numpy(False, writable=True)
    else:
        values = _plain(cells := spell(cells), marks)
    if values is None:
        cells = trim(cells)
        cells = _without_unit(pc.if_else(missing_values(cells), None, cells))
        values = _plain(cells, marks)
    if values is None:
        values = _decorated(cells, marks)
    if np.isinf(values).any():
        raise CellError(np.isinf(values), "is infinite; put a finite number", _AS_MISSING)
    return np.asarray(values)


def to_vectors(lists: Any) -> NDArray[np.float64]:
    """Lists of numbers, typed or printed, as rows of a matrix."""
    if not pa.types.is_nested(lists.type):
        cells = pc.utf8_trim(spell(lists), "[] \n")
        lists = pc.split_pattern_regex(pc.if_else(missing_values(cells), None, cells), r"[,\s]+")
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    width = int(np.bincount(lengths[lengths > 0], minlength=1).argmax())
    is_odd = (lengths != width) & (lengths > 0)
    if lists.type.value_type == TEXT:
        parents = pc.list_parent_indices(lists).to_numpy()
        is_odd[
            parents[~matching(lists.flatten(), r"[-+]?(?:\d+\.?|\d*\.\d+)(?:[eE][-+]?\d+)?")]
        ] = 1
    if is_odd.any():
        raise CellError(
            is_odd, f"is not a list of {width:,} numbers; correct it", "--ignore the column"
        )
    matrix = np.full((len(lists), width), np.nan)
    matrix[lengths > 0] = _cast(lists.flatten()).reshape(np.count_nonzero(lengths), width)
    return matrix


def _plain(cells: Cells, marks: DecimalMarks) -> NDArray[np.float64] | None:
    """The fast path: bare digits around the file's decimal mark."""
    if (marks.separator != "," or marks.given) and marks.proven != {"."}:
        if marks.proven != {","} or pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    with suppress(pa.ArrowInvalid):
        _cast(cells[:100])  # Arrow is slow to fail on a long column
        return _cast(cells)
    return None


def _decorated(cells: Cells, marks: DecimalMarks) -> NDArray[np.float64]:
    present = as_mask(cells.is_valid())
    cells = cells.fill_null("0")
    fits = {decimal: matching(cells, _NUMBER[decimal]) for decimal in ".,"}
    neither = ~(fits["."] | fits[","])
    if neither.any():
        raise CellError(neither, "is not a finite number; correct it", _AS_MISSING)
    decimal = _decimal_mark(cells, fits, marks)
    negative = matching(cells, r"[^\d]*[-−–(].*|.*-")
    percent = as_mask(pc.match_substring(cells, "%"))
    bare = pc.replace_substring_regex(cells, rf"^[^\d{decimal}]+|[^\d]+$|[^-+\deE{decimal}]", "")
    bare = pc.replace_substring(bare, ",", ".")
    values = _cast(bare)
    # Moving the exponent gives 1.1% the same float as 0.011, which dividing does not.
    shifted = percent & ~matching(bare, ".*[eE].*")
    values[shifted] = _cast(pc.replace_substring_regex(bare.filter(shifted), "(.+)", r"\1e-2"))
    values[percent & ~shifted] /= 100
    values[negative] *= -1
    values[~present] = np.nan
    return values


def _decimal_mark(cells: Cells, fits: dict[str, Mask], marks: DecimalMarks) -> str:
    """The column's own evidence comes first, then the file's, then the separator's custom."""
    allowed = marks.given or ".,"
    possible = [decimal for decimal in allowed if fits[decimal].all()]
    if not possible:
        usual = max(allowed, key=lambda decimal: int(fits[decimal].sum()))
        complaint = f"does not have the decimal mark {usual!r} of its column; use one mark"
        raise CellError(~fits[usual], complaint, _AS_MISSING)
    if len(possible) == 1:
        return possible[0]
    unusual = as_mask(pc.match_substring(cells, _OTHER[marks.customary]))
    if marks.separator == "," and not unusual.any():
        return "."
    if len(marks.proven) == 1:
        return marks.likeliest
    if unusual.any():
        raise CellError(
            unusual,
            "may have a decimal mark or a thousands mark, and the file does not show which; "
            "remove the thousands marks",
            "pass --decimal '.' or --decimal ','",
        )
    return marks.customary


def _cast(cells: Cells) -> NDArray[np.float64]:
    values: NDArray[np.float64] = cells.cast(pa.float64()).to_numpy(False, writable=True)
    return values
