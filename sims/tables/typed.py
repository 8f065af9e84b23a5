"""Typed columns, from Parquet or a DataFrame, spelled as text that reads back exactly."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sims.errors import InputError
from sims.tables.cells import TEXT, Cells, Grid, as_cells
from sims.tables.limits import check_bytes, check_shape

_KIND, _DETAILS = b"ARROW:extension:name", b"ARROW:extension:metadata"


@contextlib.contextmanager
def open_parquet(path: Path, **options: Any) -> Iterator[Any]:
    """Through Arrow's own file. Its threads would abort the process at exit, holding Python's."""
    import pyarrow.parquet

    with pa.OSFile(str(path)) as stream:
        yield pyarrow.parquet.ParquetFile(stream, **options)


def read_parquet(path: Path) -> Grid:
    try:
        with open_parquet(path) as file:
            about = file.metadata
            check_shape(path, about.num_rows, about.num_columns)
            groups = map(about.row_group, range(about.num_row_groups))
            check_bytes(path, sum(group.total_byte_size for group in groups))
            stored = file.read()
        stored.validate(full=True)
        columns = [
            spell(column.combine_chunks(), field.metadata or {})
            for column, field in zip(stored.columns, stored.schema, strict=True)
        ]
        return Grid(stored.column_names, columns, np.arange(stored.num_rows) + 1)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path.name} is not a Parquet file that can be read; export it again, or as CSV."
        ) from error


def spell(values: Any, about: dict[bytes, bytes] | None = None) -> Cells:
    """An Arrow array of any type as cells, empty where a value is null or NaN."""
    about = dict(about or {})
    if isinstance(values.type, pa.ExtensionType):
        about[_KIND] = values.type.extension_name.encode()
        about[_DETAILS], values = values.type.__arrow_ext_serialize__(), values.storage
    if about.get(_KIND) == b"pandas.period":
        values = _period_starts(values, json.loads(about[_DETAILS])["freq"])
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


def _period_starts(counts: Any, frequency: str) -> Any:
    """pandas stores a period as how many of them have passed since 1970."""
    import pandas as pd

    ordinals = counts.fill_null(pd.NaT.value).to_numpy()
    return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp())


def _coarsest(moments: Any) -> Any:
    """Drop the time of day, or the fractions of a second, where they are all zero."""
    zone = moments.type.tz
    for coarse in [pa.date32()] * (zone is None) + [pa.timestamp("s", zone)]:
        rounded = moments.cast(coarse, safe=False)
        if rounded.cast(moments.type, safe=False).equals(moments):
            return rounded
    return moments
