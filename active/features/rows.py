"""A table of features as learners and strategies read it, whether dense or sparse.

Both kinds have the same methods, so code that keeps to them serves both. A ``vector`` is any
C-ordered array of doubles, read or written from the flat offset ``start``.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import sims
from sims import Floats, Ints
from sims.compiling.accelerated import accelerated
from sims.compiling.primitives import is_checked, read_only
from sims.numerics.selection import first_numbers
from sims.numerics.vectors import add_all, add_scaled, dot_at, dots

Four: TypeAlias = tuple[int, int, int, int]


@dataclass
class DenseRows(sims.State):
    """Rows held as an array, in single or double precision."""

    values: NDArray[Any]
    count: int
    width: int
    # A learner that remembers its work on each row files it under ``place + row``, which is
    # below ``places``. A run's test rows come after its pool; rows from elsewhere have place -1.
    place: int
    places: int

    def is_sparse(self) -> bool:
        return False

    def placed(self, place: int, places: int) -> "DenseRows":
        """A read-only view, filed at this place."""
        return DenseRows(read_only(self.values), self.count, self.width, place, places)

    def dot(self, row: int, vector: Floats, start: int = 0) -> float:
        """The row's product with a vector."""
        _check(self, (row,), vector, start)
        width = self.values.shape[1]
        return dot_at(self.values, row * width, vector, start, width)

    def add(self, row: int, scale: float, vector: Floats, start: int = 0) -> None:
        """Add a multiple of the row to a vector."""
        _check(self, (row,), vector, start)
        width = self.values.shape[1]
        add_scaled(scale, self.values, row * width, vector, start, width)

    def dot_four(self, rows: Four, vector: Floats, start: int) -> tuple[float, ...]:
        """``dot`` for four rows, in about half the time."""
        _check(self, rows, vector, start)
        return dots(self.values, self._offsets(rows), vector, start, self.values.shape[1])

    def add_four(self, rows: Four, scales: tuple[float, ...], vector: Floats, start: int) -> None:
        """``add`` for four rows, in about half the time."""
        _check(self, rows, vector, start)
        add_all(scales, self.values, self._offsets(rows), vector, start, self.values.shape[1])

    def _offsets(self, rows: Four) -> Four:
        width = self.values.shape[1]
        return rows[0] * width, rows[1] * width, rows[2] * width, rows[3] * width

    def squared_length(self, row: int) -> float:
        _check_row(self, row)
        width = self.values.shape[1]
        return dot_at(self.values, row * width, self.values, row * width, width)

    def entries(self, row: int) -> int:
        """How many values the row stores."""
        return int(self.values.shape[1])

    def entry(self, row: int, number: int) -> tuple[int, float]:
        """The column and value of one of the row's entries."""
        _check_entry(self, row, number)
        return number, np.float64(self.values[row, number])

    def narrowed(self, which: Ints) -> tuple["DenseRows", Ints, Ints]:
        """Rows without the columns that ``which`` leave empty, their numbers, and the columns."""
        return self, which, first_numbers(self.width)


@dataclass
class SparseRows(sims.State):
    """Rows in compressed sparse row form, with no column repeated in a row."""

    values: Floats
    columns: NDArray[np.uint32]
    starts: Ints
    count: int
    width: int
    place: int
    places: int

    def is_sparse(self) -> bool:
        return True

    def placed(self, place: int, places: int) -> "SparseRows":
        values, columns, starts = read_only(self.values), read_only(self.columns), self.starts
        return SparseRows(values, columns, read_only(starts), self.count, self.width, place, places)

    def dot(self, row: int, vector: Floats, start: int = 0) -> float:
        _check(self, (row,), vector, start)
        values, columns, flat = self.values, self.columns, vector.flat
        first, end = self.starts[row], self.starts[row + 1]
        odd = (end - first) & 1
        total = values[first] * flat[start + columns[first]] if odd else 0.0
        other = 0.0  # a second sum, so that each addition need not wait for the last
        for pair in range((end - first) >> 1):
            at, after = np.uint64(first + odd + 2 * pair), np.uint64(first + odd + 2 * pair + 1)
            total += values[at] * flat[start + columns[at]]
            other += values[after] * flat[start + columns[after]]
        return total + other

    def add(self, row: int, scale: float, vector: Floats, start: int = 0) -> None:
        _check(self, (row,), vector, start)
        flat = vector.flat
        for at in range(self.starts[row], self.starts[row + 1]):
            flat[start + self.columns[np.uint64(at)]] += scale * self.values[np.uint64(at)]

    def dot_four(self, rows: Four, vector: Floats, start: int) -> tuple[float, ...]:
        first, second = self.dot(rows[0], vector, start), self.dot(rows[1], vector, start)
        return first, second, self.dot(rows[2], vector, start), self.dot(rows[3], vector, start)

    def add_four(self, rows: Four, scales: tuple[float, ...], vector: Floats, start: int) -> None:
        for i in range(4):
            self.add(rows[i], scales[i], vector, start)

    def squared_length(self, row: int) -> float:
        _check_row(self, row)
        total = 0.0
        for at in range(self.starts[row], self.starts[row + 1]):
            total += self.values[np.uint64(at)] ** 2
        return total

    def entries(self, row: int) -> int:
        _check_row(self, row)
        return int(self.starts[row + 1] - self.starts[row])

    def entry(self, row: int, number: int) -> tuple[int, float]:
        _check_entry(self, row, number)
        at = self.starts[row] + number
        return np.int64(self.columns[at]), self.values[at]  # type: ignore[return-value]

    def narrowed(self, which: Ints) -> tuple["SparseRows", Ints, Ints]:
        rows = gathered(self.values, self.columns, self.starts, which, self.width)
        renamed, kept, width = np.zeros(self.width, np.int64), np.empty(self.width, np.int64), 0
        for at in range(len(rows.columns)):
            column = rows.columns[at]
            if renamed[column] == 0:
                kept[width] = column
                width += 1
                renamed[column] = width
            rows.columns[at] = renamed[column] - 1
        rows.width = width
        return rows, first_numbers(len(which)), kept[:width]


Rows: TypeAlias = DenseRows | SparseRows

_NO_ROW = "there is no such row"


def _check_row(rows: Rows, row: int) -> None:
    if is_checked() and not 0 <= row < rows.count:
        raise IndexError(_NO_ROW)


def _check_entry(rows: Rows, row: int, number: int) -> None:
    _check_row(rows, row)
    if is_checked() and not 0 <= number < rows.entries(row):
        raise IndexError("the row has no such entry")


def _check(rows: Rows, which: tuple[int, ...], vector: Floats, start: int) -> None:
    """The vector instructions check nothing."""
    if is_checked():
        for row in which:
            _check_row(rows, row)
        if not 0 <= start <= vector.size - rows.width:
            raise IndexError("the vector is shorter than a row: it needs rows.width numbers")


@accelerated
def check_rows(count: int, which: Ints) -> None:
    """For an ``estimate``, whose compiled loops a plug-in can reach from plain Python."""
    is_outside = False
    for i in range(len(which)):
        is_outside |= (which[i] < 0) | (which[i] >= count)
    if is_outside:
        raise IndexError(_NO_ROW)


@accelerated
def gathered(
    values: Floats, columns: NDArray[np.uint32], starts: Ints, which: Ints, width: int
) -> SparseRows:
    """A copy of some rows of a sparse matrix."""
    edges = np.zeros(len(which) + 1, np.int64)
    for i in range(len(which)):
        edges[i + 1] = edges[i] + starts[which[i] + 1] - starts[which[i]]
    new_values, new_columns = np.empty(edges[-1]), np.empty(edges[-1], np.uint32)
    for i in range(len(which)):
        start, edge = starts[which[i]], edges[i]
        for k in range(edges[i + 1] - edge):
            at, to = np.uint64(start + k), np.uint64(edge + k)
            new_values[to], new_columns[to] = values[at], columns[at]
    return SparseRows(new_values, new_columns, edges, len(which), width, -1, 0)


@accelerated
def squared_lengths(rows: Rows, which: Ints) -> Floats:
    rows = sims.borrowed(rows)
    lengths = np.empty(len(which))
    for i in range(len(which)):
        lengths[i] = rows.squared_length(which[i])
    return lengths


def as_rows(matrix: Any) -> Rows:
    """A view of a checked array or CSR matrix."""
    count, width = matrix.shape
    if isinstance(matrix, np.ndarray):
        return DenseRows(matrix, count, width, -1, 0)
    columns = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    starts = matrix.indptr.astype(np.int64)
    return SparseRows(matrix.data, columns, starts, count, width, -1, 0)


def as_matrix(rows: Rows, which: Ints) -> Any:
    """A copy of some rows as an array or a CSR matrix, for uncompiled code."""
    if isinstance(rows, DenseRows):
        return rows.values.take(which, axis=0)  # several times faster than indexing
    from scipy.sparse import csr_matrix

    part = gathered(rows.values, rows.columns, rows.starts, which, rows.width)
    return csr_matrix((part.values, part.columns, part.starts), shape=(part.count, part.width))


def _placed(rows: Rows, place: int, places: int) -> Rows:
    return rows.placed(place, places)


@sims.compiled_as(_placed)
def placed(rows: Rows, place: int, places: int) -> Rows:
    """The rows as learners and strategies are shown them, with any ``raw`` that they carry."""
    shown = rows.placed(place, places)
    vars(shown).update({name: vars(rows)[name] for name in vars(rows).keys() & {"raw"}})
    return shown
