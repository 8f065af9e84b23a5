"""A table as it was typed, with each column converted on request."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sims.errors import InputError
from sims.report.phrases import nearest, some
from sims.tables.cells import (
    CellError,
    Cells,
    Mask,
    Texts,
    among,
    missing_text,
    missing_values,
    shown,
    trim,
)
from sims.tables.dates import to_dates
from sims.tables.dialect import Dialect
from sims.tables.kinds import Kind, kind_of
from sims.tables.labels import unify
from sims.tables.numbers import DecimalMarks, to_numbers, to_vectors
from sims.tables.options import ReadOptions, listed
from sims.tables.typed import spell

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False)
class Table:
    """The cells of a file or a DataFrame, made by `read_table` or `as_table`.

    Rows count from 0 and leave out blank lines; ``lines`` has each row's line in the file.
    Every method takes a column by any spelling that `find` accepts.
    """

    path: Path
    arrays: dict[str, Any]  # cells, or Arrow arrays of the types that the source gives
    lines: NDArray[np.int64]
    options: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)  # how it has been read so far
    unit: str = "row"
    has_header: bool = True
    is_file: bool = True
    found_dialect: Dialect = field(default_factory=Dialect)

    def __post_init__(self) -> None:
        self.name, self.columns = self.path.name, list(self.arrays)
        self._marks = DecimalMarks(
            list(self.arrays.values()), self.found_dialect.separator, self.options.decimal
        )
        self._kinds: dict[str, Kind] = {}

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<Table {self.name}: {len(self)} rows of {some([*map(shown, self.columns)])}>"

    @cached_property
    def dialect(self) -> Dialect:
        """The file's separator and decimal mark."""
        return replace(self.found_dialect, decimal=self._marks.likeliest)

    @property
    def frame(self) -> "pd.DataFrame":
        """A new DataFrame of every cell as typed, spaces included; empty cells are ``""``."""
        return pa.table({name: spell(values) for name, values in self.arrays.items()}).to_pandas()

    def part(
        self, rows: Any, columns: Sequence[str], added: dict[str, Any] | None = None
    ) -> "Table":
        """These rows, as numbers or a slice, of these columns, and then further arrays."""
        is_slice = isinstance(rows, slice)
        arrays = {
            c: self.arrays[c][rows] if is_slice else self.arrays[c].take(rows) for c in columns
        }
        part = replace(self, arrays=arrays | (added or {}), lines=self.lines[rows])
        part._marks = self._marks
        return part

    def place(self, row: int) -> str:
        """Where a row is, for a message: "sales.csv, line 12"."""
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def refuse(self, is_wrong: Any, complaint: str, column: str | None = None) -> None:
        """Raise an error at the first of these rows, if any; with ``column``, about its cell."""
        if np.any(is_wrong) and column is not None:
            raise self.cell_error(column, CellError(np.asarray(is_wrong), complaint, ""))
        if np.any(is_wrong):
            raise InputError(f"{self.place(int(np.argmax(is_wrong)))}: {complaint}.")

    def find(self, name: str) -> str:
        """The column meant by ``name``, whatever its case, spaces, hyphens and underscores."""
        if (column := self.first_of(name)) is not None:
            return column
        near = nearest(name, self.columns, plain)
        hint = f"did you mean {shown(near)}? Its" if near else "its"
        lack = f"{self.name} has no column {shown(name)}; {hint} columns are"
        raise InputError(" ".join([lack, f"{some([*map(shown, self.columns)])}.", *self.notes]))

    def find_all(self, names: Any) -> list[str]:
        """The columns that one name or several mean. A name may list more, with commas."""
        parts = [[n] if self.first_of(n) is not None else n.split(",") for n in listed(names)]
        return list(dict.fromkeys(self.find(name.strip()) for part in parts for name in part))

    def first_of(self, *names: str) -> str | None:
        """The column meant by the first of ``names`` that the table has, or None."""
        for name in names:
            if name in self.arrays:
                return name
            found = [column for column in self.columns if plain(column) == plain(name)]
            if len(found) > 1:
                raise InputError(
                    f"{self.name}: {shown(name)} could be column {shown(found[0])} or "
                    f"{shown(found[1])}; spell it exactly, or rename one of them."
                )
            if found:
                return found[0]
        return None

    def kind(self, column: str) -> Kind:
        """What most of the column holds. A stray word does not stop it being a "number"."""
        if (column := self.find(column)) not in self._kinds:
            is_first = column == self.columns[0]
            self._kinds[column] = kind_of(column, self._values(column), is_first, self.options)
        return self._kinds[column]

    def cells(self, column: str) -> Cells:
        """The `text`, as an Arrow array."""
        return trim(spell(self._values(column)))

    def codes(self, column: str) -> tuple[NDArray[np.int64], Texts]:
        """The `text` as a number for each row, in order of appearance, and each number's text."""
        rows, distinct = _distinct(self._values(column))
        spelt = _composed(trim(spell(distinct))).dictionary_encode()
        texts = spelt.dictionary.to_numpy(zero_copy_only=False)
        return spelt.indices.to_numpy().astype(np.int64)[rows], texts

    def text(self, column: str) -> Texts:
        """The cells as strings, trimmed and with accents composed: 007 stays 007."""
        texts: Texts = _composed(self.cells(column)).to_numpy(zero_copy_only=False, writable=True)
        return texts

    def labels(self, column: str, asks: bool = True) -> Texts:
        """The `text` of classes or names, with a rare "BOB" or "Bob." spelt as the usual "Bob"."""
        codes, names = self.label_codes(column, asks)
        return names[codes]

    def label_codes(self, column: str, asks: bool = True) -> tuple[NDArray[np.int64], Texts]:
        """The `labels` as a number for each row, and the name of each number."""
        with self._converting(column):
            return unify([self.cells(column)], self.options.case, self.notes, asks)

    def missing(self, column: str) -> Mask:
        """Which cells are empty or spell "no value". Among text, "None" is a value."""
        if pa.types.is_temporal((values := self._values(column)).type):
            return np.asarray(values.is_null())
        cells = self.cells(column)
        if self.kind(column) not in ("text", "identifier"):
            return missing_values(cells)
        is_said = self.options.missing is not None or not self.is_file
        return among(cells, [""]) if is_said else missing_text(cells)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """The column's finite values, NaN where missing. 12% is 0.12."""
        with self._converting(column):
            return to_numbers(self._values(column), self._marks)

    def matrix(self, columns: Sequence[str]) -> NDArray[np.float64]:
        """The `numbers` of several columns, rows by columns, in C order."""
        matrix = np.empty((len(self), len(columns)))
        for index, column in enumerate(columns):
            matrix[:, index] = self.numbers(column)
        return matrix

    def vectors(self, column: str) -> NDArray[np.float64]:
        """An embedding, rows by dimensions; NaN where a row has none."""
        with self._converting(column):
            return to_vectors(self._values(column))

    def dates(self, column: str, *, day_first: bool | None = None) -> NDArray[np.datetime64]:
        """The column as ``datetime64[us]``, NaT where missing. ``day_first`` settles 01/02/2024."""
        options = self.options if day_first is None else replace(self.options, day_first=day_first)
        rows, distinct = _distinct(self._values(column))
        with self._converting(column):
            if 10 * len(distinct) < len(rows):  # a long table has each date many times
                with suppress(CellError):  # which is raised again below, with its rows
                    return to_dates(trim(spell(distinct)), options)[rows]
            return to_dates(self.cells(column), options)

    def cell_error(self, column: str, error: CellError) -> InputError:
        value = shown(self.cells(column)[error.row].as_py())
        option = f", or {error.option.format(value)}" * bool(self.is_file and error.option)
        where = f"{self.place(error.row)}, column {shown(self.find(column))}"
        doubts = [note for note in self.notes if "--encoding" in note]
        return InputError(" ".join([f"{where}: {value} {error.complaint}{option}.", *doubts]))

    def _values(self, column: str) -> Any:
        values = self.arrays[self.find(column)]
        if not self.options.missing or pa.types.is_nested(values.type):
            return values
        said = [part for each in listed(self.options.missing) for part in (each, *each.split(","))]
        said += [f"{each}.0" for each in said]
        is_gap = among(pc.ascii_lower(trim(spell(values))), [each.strip().lower() for each in said])
        return pc.if_else(is_gap, "" if values.type == pa.large_string() else None, values)

    @contextmanager
    def _converting(self, column: str) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            raise self.cell_error(column, error) from None


def shared_labels(parts: Sequence[tuple[Table, Sequence[str], Any]]) -> Texts:
    """The `labels` in these columns and rows of each table, end to end, spelt as one."""
    codes, names = shared_codes(parts)
    return names[codes]


def shared_codes(
    parts: Sequence[tuple[Table, Sequence[str], Any]],
) -> tuple[NDArray[np.int64], Texts]:
    """The `shared_labels`, as `label_codes` gives them."""
    files = [pa.concat_arrays([t.cells(c).take(rows) for c in cs]) for t, cs, rows in parts]
    try:
        return unify(files, parts[0][0].options.case, parts[0][0].notes)
    except CellError as error:
        places = [(t, c, r) for t, cs, rows in parts for c in cs for r in rows]
        table, column, error.row = places[error.row]
        raise table.cell_error(column, error) from None


def plain(name: str) -> str:
    """A column's name, without what does not count in finding it."""
    return re.sub(r"^# |[-\s_]+", "", unicodedata.normalize("NFC", name).casefold())


def _composed(cells: Cells) -> Cells:
    """Arrow's own normalisation does not compose."""
    has_marks = pc.match_substring_regex(cells, r"[\pM\x{1100}-\x{11ff}]")
    texts = [unicodedata.normalize("NFC", text) for text in cells.filter(has_marks).to_pylist()]
    return pc.replace_with_mask(cells, has_marks, pa.array(texts, cells.type))


def _distinct(values: Any) -> tuple[NDArray[np.int32], Any]:
    """Each row's place among the distinct values, and those."""
    is_plain = not (pa.types.is_nested(values.type) or pa.types.is_dictionary(values.type))
    coded = (values if is_plain else spell(values)).dictionary_encode(null_encoding="encode")
    return coded.indices.to_numpy(), coded.dictionary
