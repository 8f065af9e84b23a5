"""Columns of cells as typed, held as Arrow strings so that no work is done per cell in Python."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sims.report.phrases import some as some

Cells: TypeAlias = Any  # a pyarrow array of large strings without nulls; pyarrow has no stubs
Mask: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]

TEXT = pa.large_string()

_GAPS = ["", "N/A", "n/a", "#N/A", "#NV", "<NA>", "NaN", "nan", "NULL", "null", "\\N"]
_WORDS = ["na", "n.a.", "none", "nil", "nat", "missing", "-nan", "?", ".", "-", "--", "–", "—"]
GAPS_AMONG_VALUES = sorted({spelling.lower() for spelling in _GAPS + _WORDS})


class Grid(NamedTuple):
    """What each file format is read into. ``names`` is None where there is no header."""

    names: list[str] | None
    columns: list[Any]  # cells, or Arrow arrays of the types that the file gives
    lines: NDArray[np.int64]

    def take(self, rows: Any) -> "Grid":
        return Grid(self.names, [cells.take(rows) for cells in self.columns], self.lines[rows])


class CellError(Exception):
    """A cell that cannot be converted. The table adds the file, line, column and value."""

    def __init__(self, where: Mask, complaint: str, option: str) -> None:
        self.row, self.complaint, self.option = int(where.argmax()), complaint, option


def as_cells(texts: Any) -> Cells:
    return pa.array(texts, TEXT)


def as_mask(flags: Any) -> Mask:
    return np.asarray(flags.to_numpy(zero_copy_only=False), dtype=np.bool_)


def matching(cells: Cells, pattern: str) -> Mask:
    """Which cells match ``pattern`` from end to end."""
    return as_mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def among(cells: Cells, texts: Sequence[str]) -> Mask:
    return as_mask(pc.is_in(cells, as_cells(texts)))


def trim(cells: Cells) -> Cells:
    return pc.utf8_trim_whitespace(cells)


def blank(cells: Cells) -> Mask:
    return as_mask(pc.equal(trim(cells), ""))


def missing_values(cells: Cells) -> Mask:
    """Among numbers or dates, where no spelling can mean anything else. Cells are trimmed."""
    return among(pc.ascii_lower(cells), GAPS_AMONG_VALUES)


def missing_text(cells: Cells) -> Mask:
    """Among labels or names, where "None" is a word and "NA" may be Namibia. Cells are trimmed."""
    missing, doubtful = among(cells, _GAPS), among(cells, ["NA"])
    # A file spells its gaps one way, so beside other gaps, or other codes, NA is a value.
    if doubtful.any() and not missing.any():
        others = cells.filter(~doubtful)
        if not (matching(others, "[A-Z]{2,5}").all() and matching(others, "[A-Z]{2}").any()):
            return doubtful
    return missing


def evenly_spaced(cells: Cells, count: int = 2000) -> Cells:
    """At most ``count`` cells, evenly spaced."""
    if len(cells) <= count:
        return cells
    return cells.take(np.linspace(0, len(cells) - 1, count).astype(np.int64))


def shown(text: str) -> str:
    """A value quoted for a message, on one line and with no control characters."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
