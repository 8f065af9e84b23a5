"""Writing a DataFrame as CSV, TSV or Parquet."""

import codecs
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from sims.errors import InputError
from sims.tables import formulas
from sims.tables.atomic import write_atomically
from sims.tables.cells import TEXT, Cells, as_cells
from sims.tables.dialect import Dialect
from sims.tables.table import Table
from sims.tables.typed import as_arrow, is_numeric, spell

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["write_atomically", "write_table"]

_BATCH_CELLS = 1_000_000


def write_table(
    frame: "pd.DataFrame", path: str | os.PathLike[str], *, like: Table | None = None
) -> None:
    """Write ``frame`` without its index, atomically: as TSV or Parquet by suffix, else as CSV.

    With ``like``, the file has that table's separator and decimal mark. Text that a spreadsheet
    would run as a formula gets an apostrophe, which `read_table` takes off.
    """
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"Cannot write {path} as a workbook; name it .csv, which Excel opens.")
    dialect = Dialect() if like is None else like.dialect
    if suffix == ".tsv":
        dialect = replace(dialect, separator="\t")
    if frame.shape[1] == 1:  # no separator will show, and a reader then assumes commas
        dialect = replace(dialect, separator=",")
    names = [str(name) for name in frame.columns]
    columns = [as_arrow(series) for _, series in frame.items()]
    with write_atomically(path) as temporary, temporary.open("wb") as file:
        if suffix == ".parquet":
            import pyarrow.parquet

            pyarrow.parquet.write_table(pa.table(columns, names=names), file)
        else:
            _write_delimited(file, names, columns, dialect)


def _write_delimited(
    file: BinaryIO, names: list[str], columns: list[Any], dialect: Dialect
) -> None:
    if dialect.byte_order_mark:
        file.write(codecs.BOM_UTF8)
    header = _fields(as_cells(names), dialect).to_pylist()
    file.write(f"{dialect.separator.join(header)}\n".encode())
    if not columns:
        return
    # Times are spelled for the whole column at once, so that all its rows have one form.
    columns = [spell(values) if pa.types.is_temporal(values.type) else values for values in columns]
    separator, newline = pa.scalar(dialect.separator, TEXT), pa.scalar("\n", TEXT)
    step = max(1000, _BATCH_CELLS // len(columns))
    for start in range(0, len(columns[0]), step):
        fields = [_fields(values[start : start + step], dialect) for values in columns]
        rows = pc.binary_join_element_wise(*fields, separator)
        if len(columns) == 1:  # other readers skip blank lines
            rows = pc.if_else(pc.equal(rows, ""), '""', rows)
        batch = pa.LargeListArray.from_arrays([0, len(rows)], rows)
        file.write(pc.binary_join(batch, newline)[0].as_buffer())
        file.write(b"\n")


def _fields(values: Any, dialect: Dialect) -> Cells:
    cells = spell(values)
    if is_numeric(values.type):
        if dialect.decimal == ".":
            return cells
        cells = pc.replace_substring(cells, ".", dialect.decimal)
    elif _are_plain_numbers(cells):
        return cells
    else:
        cells = formulas.protect(cells)
    # A spreadsheet may split on a separator other than ours, and so start a cell with a formula.
    marks = '"\r\n\t;|' + dialect.separator
    special = rf"[{marks}]|,\s*[-+=@]|^(?:# |\x{{feff}})"
    needs_quotes = pc.match_substring_regex(cells, special)
    if not pc.any(needs_quotes).as_py():
        return cells
    quote, nothing = pa.scalar('"', TEXT), pa.scalar("", TEXT)
    doubled = pc.replace_substring(cells, '"', '""')
    return pc.if_else(
        needs_quotes, pc.binary_join_element_wise(quote, doubled, quote, nothing), cells
    )


def _are_plain_numbers(cells: Cells) -> bool:
    """Passed-through numbers need no marks, and parsing shows it sooner than the patterns do."""
    try:
        cells[:100].cast(pa.float64())  # Arrow is slow to fail on a long column
        return bool(pc.all(pc.is_finite(cells.cast(pa.float64()))).as_py())
    except pa.ArrowInvalid:
        return False
