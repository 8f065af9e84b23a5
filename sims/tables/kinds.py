"""What a column holds, so that an id or a date is never taken for an expert or a feature."""

from typing import Any, Literal

import numpy as np
import pyarrow as pa

from sims.tables.cells import Cells, evenly_spaced, matching, missing_values, trim
from sims.tables.dates import could_count_time, look_like_dates
from sims.tables.names import COUNTER, DATE, IDENTIFIER, is_named
from sims.tables.numbers import looks_numeric
from sims.tables.options import ReadOptions
from sims.tables.typed import is_embedding, spell

Kind = Literal["number", "date", "identifier", "text", "embedding", "empty"]

_VECTOR = r"\[\s*[-+.\deE]+(?:[,\s]+[-+.\deE]+){7,}\s*\]"  # a list, as pandas and NumPy print it
_LONG_RUN = 20


def kind_of(name: str, values: Any, is_first: bool, options: ReadOptions) -> Kind:
    """``values`` are cells, or an Arrow array of any type."""
    if is_embedding(values):
        return "embedding"
    is_dated = is_named(name, DATE, "year")
    may_be_dated = is_named(name, "time|day|month|period")  # also names of forecasts and features
    is_id, is_coded = is_named(name, IDENTIFIER), pa.types.is_dictionary(values.type)
    if not (is_dated or may_be_dated or is_id or is_coded) and _has_fractions(
        evenly_spaced(values)
    ):
        return "number"
    sample = _present(evenly_spaced(values))
    if len(sample) < 100 and len(values) > 2000:
        sample = evenly_spaced(_present(values))
    if not len(sample):
        return "empty"
    numeric = looks_numeric(sample)
    if numeric.mean() <= 0.5 and look_like_dates(sample, options):
        return "date"
    if is_id and not (name and matching(sample, r"-?\d*[.,]\d*[1-9]\d*").mean() > 0.5):
        return "identifier"
    # At exactly half, one stray word beside one number is still a stray word.
    if numeric.mean() < 0.5:
        return "embedding" if matching(sample[:20], _VECTOR).all() else "text"
    texts = sample.to_pylist() if may_be_dated else None
    is_sorted = texts is not None and sorted(texts) in (texts, texts[::-1])
    if (is_dated or is_sorted) and could_count_time(sample, options):
        return "date"
    if matching(sample, r"0\d+").any() and matching(sample.filter(numeric), r"\d+").all():
        return "identifier"
    is_suspected = is_first or is_named(name, COUNTER, "no|trial|obs|sample")
    if _counts_rows(values, sample, is_suspected):
        return "identifier"
    return "text" if is_coded else "number"


def _has_fractions(values: Any) -> bool:
    """Settles most columns of a wide table without compiling a pattern for each."""
    try:
        numbers = values.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        return False
    return bool((numbers > np.floor(numbers)).any())


def _present(values: Any) -> Cells:
    cells = trim(spell(values))
    return cells.filter(~missing_values(cells))


def _counts_rows(values: Any, sample: Cells, is_suspected: bool) -> bool:
    """Whether the column goes up or down by one a row, for longer than chance would allow."""
    whole = r"\d{1,15}(?:\.0)?"
    if len(values) < 3 or len(sample.unique()) < len(sample) or not matching(sample, whole).all():
        return False
    if not matching(cells := trim(spell(values)), whole).all():
        return False
    numbers = cells.cast(pa.float64()).to_numpy()
    steps = np.diff(numbers)
    from_start, is_long = bool(numbers.min() <= 1), len(numbers) >= _LONG_RUN
    is_run = bool((steps == 1).all() or (steps == -1).all())
    return is_run and is_suspected + from_start + is_long >= 2
