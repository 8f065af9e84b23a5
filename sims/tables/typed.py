"""Typed columns, from Parquet or a DataFrame, spelled as text that reads back exactly."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sims.errors import InputError
from sims.tables.cells import TEXT, Cells, Grid, as_cells
from sims.tables.limits import check_bytes, check_shape


def read_parquet(path: Path) -> Grid:
    import pyarrow.parquet

    try:
        with path.open("rb") as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            about = file.metadata
            check_shape(path, about.num_rows, about.num_columns)
            groups = map(about.row_group, range(about.num_row_groups))
            check_bytes(path, sum(group.total_byte_size for group in groups))
            stored = file.read()
        stored.validate(full=True)
        columns = [spell(column.combine_chunks()) for column in stored.columns]
        return Grid(stored.column_names, columns, np.arange(stored.num_rows) + 1)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path.name} is not a Parquet file that can be read; export it again, or as CSV."
        ) from error


def spell(values: Any) -> Cells:
    """An Arrow array of any type as cells, empty where a value is null or NaN."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    if pa.types.is_boolean(values.type):
        values = pc.if_else(values, "True", "False")
    if pa.types.is_timestamp(values.type):
        values = _coarsest(values)
    try:
        return values.cast(TEXT).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return as_cells(["" if value is None else str(value) for value in values.to_pylist()])


def _coarsest(moments: Any) -> Any:
    """Drop the time of day, or the fractions of a second, where they are all zero."""
    zone = moments.type.tz
    for coarse in [pa.date32()] * (zone is None) + [pa.timestamp("s", zone)]:
        rounded = moments.cast(coarse, safe=False)
        if rounded.cast(moments.type, safe=False).equals(moments):
            return rounded
    return moments
