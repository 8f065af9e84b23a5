"""Typed columns, from Parquet, JSON or a DataFrame, and their spelling as text."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sims.errors import InputError
from sims.tables.cells import TEXT, Cells, Grid, as_cells
from sims.tables.limits import check_bytes, check_shape

if TYPE_CHECKING:
    import pandas as pd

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
            _as_dates(column.combine_chunks(), field.metadata or {})
            for column, field in zip(stored.columns, stored.schema, strict=True)
        ]
        return Grid(stored.column_names, columns, np.arange(stored.num_rows) + 1)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path.name} is not a Parquet file that can be read; export it again, or as CSV."
        ) from error


def read_json(path: Path, data: bytes) -> Grid:
    """An object on each line, or one list of objects."""
    import pandas as pd
    import pyarrow.json

    texts = data.split(b"\n")
    lines = np.flatnonzero([bool(text.strip()) for text in texts]) + 1
    with contextlib.suppress(pa.ArrowException):  # Arrow is fast, but wants one type in a column
        options = pyarrow.json.ReadOptions(use_threads=False, block_size=min(len(data), 1 << 26))
        table = pyarrow.json.read_json(pa.BufferReader(data), options).flatten()
        if table.num_rows == len(lines):
            return Grid(table.column_names, [c.combine_chunks() for c in table.columns], lines)
    is_list = data.lstrip().startswith(b"[")
    try:
        records = json.loads(data if is_list else b"[%b]" % re.sub(rb"}(?=\s*\n\s*{)", b"},", data))
        frame = pd.DataFrame([dict(record) for record in records], dtype=object)
    except (ValueError, TypeError, RecursionError) as error:
        where = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{path.name}{where}: each record should be a JSON object.") from error
    lines = lines if len(lines) == len(frame) else np.arange(len(frame)) + 1
    return Grid(list(frame), [as_arrow(series) for _, series in frame.items()], lines)


def as_arrow(series: "pd.Series") -> Any:
    try:
        values = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # mixed types
        values = pa.array(series.map(str).mask(series.isna()), TEXT, from_pandas=True)
    return _as_dates(values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values, {})


def is_embedding(values: Any) -> bool:
    """Whether each row has a list of numbers, of one length."""
    inner = getattr(values.type, "value_type", None)
    if not (pa.types.is_nested(values.type) and inner and is_numeric(inner)):
        return False
    return len(pc.list_value_length(values).drop_null().unique()) == 1 or inner != pa.int64()


def is_numeric(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def spell(values: Any) -> Cells:
    """An Arrow array of any type as cells that read back exactly, empty where null or NaN."""
    if values.type == TEXT and not values.null_count:
        return values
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


def _as_dates(values: Any, about: dict[bytes, bytes]) -> Any:
    """pandas stores a period as how many of them have passed since 1970. We want its start."""
    if isinstance(values.type, pa.ExtensionType):
        kind, details = values.type.extension_name.encode(), values.type.__arrow_ext_serialize__()
        about, values = {_KIND: kind, _DETAILS: details}, values.storage
    if about.get(_KIND) != b"pandas.period":
        return values
    import pandas as pd

    ordinals, frequency = values.fill_null(pd.NaT.value), json.loads(about[_DETAILS])["freq"]
    return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp())


def _coarsest(moments: Any) -> Any:
    """Drop the time of day, or the fractions of a second, where they are all zero."""
    zone = moments.type.tz
    for coarse in [pa.date32()] * (zone is None) + [pa.timestamp("s", zone)]:
        rounded = moments.cast(coarse, safe=False)
        if rounded.cast(moments.type, safe=False).equals(moments):
            return rounded
    return moments
