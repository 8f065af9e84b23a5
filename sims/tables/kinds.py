"""What a column holds, so that an id or a date is never taken for an expert or a feature."""

import re
from typing import Literal

import numpy as np
import pyarrow as pa

from sims.tables.cells import Cells, matching, spread, trim
from sims.tables.dates import could_count_time, looks_like_date
from sims.tables.missing import missing_values
from sims.tables.numbers import looks_numeric

Kind = Literal["number", "date", "identifier", "text", "empty"]

# Names are matched as lower-case words: "orderID" is "order id".
_IDENTIFIER = re.compile(
    r"#|unnamed 0.*|index level \d+|level 0|(?:row|line|record|serial) ?(?:no|num|number|names?)"
    r"|index|idx|row|key|sku|nr|(?:.* )?(?:id|uuid|guid)|id .*|(?:row|user|item|order|customer)id"
)
_DATE = re.compile(r"(?:.* )?(?:date|datetime|timestamp)|date .*|ds|datum|year")
_PERIOD = re.compile(r"time|day|month|period")  # also names of forecasts and of features
_COUNTER = re.compile(r"t|no|time|step|round|period|trial|day|week|month|obs|sample")
_LONG_RUN = 20


def kind_of(name: str, cells: Cells, is_first: bool) -> Kind:
    words = " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    is_named_for_it = not name or any(p.fullmatch(words) for p in (_IDENTIFIER, _DATE, _PERIOD))
    if not is_named_for_it and _has_plain_fractions(spread(cells)):
        return "number"
    sample = _present(spread(cells))
    if len(sample) < 100 and len(cells) > 2000:
        sample = spread(_present(cells))
    if not len(sample):
        return "empty"
    if looks_like_date(sample).mean() > 0.5:
        return "date"
    measured = matching(sample, r"-?\d*[.,]\d*[1-9]\d*").mean() > 0.5
    if not name or (_IDENTIFIER.fullmatch(words) and not measured):
        return "identifier"
    numeric = looks_numeric(sample)
    # At exactly half, one stray word beside one number is still a stray word.
    if numeric.mean() < 0.5:
        return "text"
    dated = _DATE.fullmatch(words) or (_PERIOD.fullmatch(words) and _is_sorted(sample))
    if dated and could_count_time(sample):
        return "date"
    if matching(sample, r"0\d+").any() and matching(sample.filter(numeric), r"\d+").all():
        return "identifier"
    suspected = is_first or _COUNTER.fullmatch(words) is not None
    return "identifier" if _counts_rows(cells, sample, suspected) else "number"


def _has_plain_fractions(cells: Cells) -> bool:
    """Settles most columns of a wide table without compiling a pattern for each."""
    try:
        values = cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return False
    return bool((values > np.floor(values)).any())


def _present(cells: Cells) -> Cells:
    cells = trim(cells)
    return cells.filter(~missing_values(cells))


def _is_sorted(sample: Cells) -> bool:
    texts = sample.to_pylist()
    return sorted(texts) in (texts, texts[::-1])


def _counts_rows(cells: Cells, sample: Cells, suspected: bool) -> bool:
    """Whether the column goes up or down by one a row, for longer than chance would allow."""
    whole = r"\d{1,15}(?:\.0)?"
    if len(cells) < 3 or not matching(sample, whole).all():
        return False
    cells = trim(cells)
    if not matching(cells, whole).all():
        return False
    values = cells.cast(pa.float64()).to_numpy()
    steps = np.diff(values)
    if not ((steps == 1).all() or (steps == -1).all()):
        return False
    from_start, long = bool(values.min() <= 1), len(values) >= _LONG_RUN
    return (suspected and (from_start or long)) or (from_start and long)
