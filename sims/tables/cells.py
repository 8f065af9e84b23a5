"""Columns of cells as typed, held as Arrow strings so that no work is done per cell in Python."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells: TypeAlias = Any  # a pyarrow array of large strings without nulls; pyarrow has no stubs
Mask: TypeAlias = NDArray[np.bool_]
TEXT = pa.large_string()


class Grid(NamedTuple):
    """What each file format is read into. ``names`` is None where there is no header."""

    names: list[str] | None
    columns: list[Cells]
    lines: NDArray[np.int64]


class CellError(Exception):
    """A cell that cannot be converted. The table adds the file, line, column and value."""

    def __init__(self, where: Mask, complaint: str) -> None:
        self.row = int(where.argmax())
        self.complaint = complaint


def as_cells(texts: Sequence[str]) -> Cells:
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


def spread(cells: Cells, count: int = 2000) -> Cells:
    """At most ``count`` cells, evenly spaced."""
    if len(cells) <= count:
        return cells
    return cells.take(np.linspace(0, len(cells) - 1, count).astype(np.int64))


def shown(text: str) -> str:
    """A value quoted for a message, on one line and with no control characters."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
