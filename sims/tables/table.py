"""A table as it was typed, with each column converted on request."""

import difflib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sims.errors import InputError
from sims.tables.cells import CellError, Cells, Mask, shown, trim
from sims.tables.dates import to_dates
from sims.tables.dialect import Dialect
from sims.tables.kinds import Kind, kind_of
from sims.tables.labels import unify
from sims.tables.missing import missing_text, missing_values
from sims.tables.numbers import DecimalMarks, to_numbers

if TYPE_CHECKING:
    import pandas as pd


class Table:
    """The cells of a file, made by `read_table`.

    Rows count from 0 and leave out blank lines; ``lines`` has each row's line in the file.
    Every method takes a column by any spelling that `find` accepts.
    """

    def __init__(
        self,
        path: Path,
        cells: dict[str, Cells],
        lines: NDArray[np.int64],
        dialect: Dialect,
        unit: str,
        has_header: bool,
    ) -> None:
        self.path = path
        self.columns = list(cells)
        self.lines = lines
        self.has_header = has_header
        self._cells = cells
        self._dialect = dialect
        self._unit = unit
        self._marks = DecimalMarks(list(cells.values()), dialect.separator)
        self._kinds: dict[str, Kind] = {}

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<Table {self.path.name}: {len(self)} rows of {self._listed()}>"

    @cached_property
    def dialect(self) -> Dialect:
        """The file's separator and decimal mark."""
        return replace(self._dialect, decimal=self._marks.likeliest)

    @property
    def frame(self) -> "pd.DataFrame":
        """A new DataFrame of every cell as typed, spaces included; empty cells are ``""``."""
        return pa.table(self._cells).to_pandas()

    def place(self, row: int) -> str:
        """Where a row is, for a message: "sales.csv, line 12"."""
        return f"{self.path.name}, {self._unit} {self.lines[row]}"

    def find(self, name: str) -> str:
        """The column meant by ``name``, whatever its case, spaces, hyphens and underscores."""
        if (column := self.first_of(name)) is not None:
            return column
        keys = {_key(column): column for column in self.columns}
        close = difflib.get_close_matches(_key(name), keys, n=1)
        hint = f"did you mean {shown(keys[close[0]])}? " if close else ""
        raise InputError(
            f"{self.path.name} has no column {shown(name)}; "
            f"{hint}{'Its' if hint else 'its'} columns are {self._listed()}."
        )

    def first_of(self, *names: str) -> str | None:
        """The column meant by the first of ``names`` that the table has, or None."""
        for name in names:
            if name in self._cells:
                return name
            found = [column for column in self.columns if _key(column) == _key(name)]
            if len(found) > 1:
                raise InputError(
                    f"{self.path.name}: {shown(name)} could be column {shown(found[0])} or "
                    f"{shown(found[1])}; spell it exactly, or rename one of them."
                )
            if found:
                return found[0]
        return None

    def kind(self, column: str) -> Kind:
        """What most of the column holds. A stray word does not stop it being a "number"."""
        column = self.find(column)
        if column not in self._kinds:
            self._kinds[column] = kind_of(column, self._cells[column], column == self.columns[0])
        return self._kinds[column]

    def text(self, column: str) -> NDArray[np.object_]:
        """The cells as strings, trimmed and with accents composed: 007 stays 007."""
        cells = trim(self._cells[self.find(column)])
        texts: NDArray[np.object_] = cells.to_numpy(zero_copy_only=False, writable=True)
        # Arrow's own normalisation does not compose.
        for row in np.flatnonzero(pc.match_substring_regex(cells, r"[\pM\x{1100}-\x{11ff}]")):
            texts[row] = unicodedata.normalize("NFC", texts[row])
        return texts

    def labels(self, column: str) -> NDArray[np.object_]:
        """The `text` of classes or names, with "Bob", "BOB" and "Bob." all as the commonest."""
        return unify(trim(self._cells[self.find(column)]))

    def missing(self, column: str) -> Mask:
        """Which cells are empty or spell "no value". Among text, "None" is a value."""
        cells = trim(self._cells[self.find(column)])
        is_text = self.kind(column) in ("text", "identifier")
        return missing_text(cells) if is_text else missing_values(cells)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """The column's finite values, NaN where missing. 12% is 0.12."""
        with self._converting(column) as cells:
            return to_numbers(cells, self._marks)

    def matrix(self, columns: Sequence[str]) -> NDArray[np.float64]:
        """The `numbers` of several columns, rows by columns, in C order."""
        matrix = np.empty((len(self), len(columns)))
        for index, column in enumerate(columns):
            matrix[:, index] = self.numbers(column)
        return matrix

    def dates(self, column: str, *, day_first: bool | None = None) -> NDArray[np.datetime64]:
        """The column as ``datetime64[us]``, NaT where missing. ``day_first`` settles 01/02/2024."""
        with self._converting(column) as cells:
            return to_dates(trim(cells), day_first)

    @contextmanager
    def _converting(self, column: str) -> Iterator[Cells]:
        column = self.find(column)
        cells = self._cells[column]
        try:
            yield cells
        except CellError as error:
            value = shown(cells[error.row].as_py().strip())
            raise InputError(
                f"{self.place(error.row)}, column {shown(column)}: {value} {error.complaint}."
            ) from None

    def _listed(self) -> str:
        more = f" and {len(self.columns) - 12} more" if len(self.columns) > 12 else ""
        return ", ".join(map(shown, self.columns[:12])) + more


def _key(name: str) -> str:
    return re.sub(r"^# |[-\s_]+", "", unicodedata.normalize("NFC", name).casefold())
