"""Dates and times. The spelling is tidied, and pandas reads the column with one format."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sims.tables.cells import CellError, Cells, evenly_spaced, matching, missing_values
from sims.tables.options import ReadOptions

Moments = NDArray[np.datetime64]

_UNIT = "datetime64[us]"
_DAY_FIRST, _MONTH_FIRST = ["%d %m %Y", "%d %m %y"], ["%m %d %Y", "%m %d %y"]
_FORMATS = [
    *("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%Y %b %d"),
    *("%Y %m", "%m %Y", "%b %Y", "%b %y", "%Y %b", "%G w%V %u", "%Y%m%d", "%Y"),
]
_CLOCKS = ["ISO8601", "%Y-%m-%d %I:%M%p", "%Y-%m-%d %I:%M:%S%p"]
_CLOCK = r"(?:T|,? +)(\d\d?:\d\d.*)"
_GROUPS = r"\1\2\3\4\5\6\7\8"
_TIDYING = [
    (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|^(\d+)\.0$", r"\2"),
    (r"(\d)(?:st|nd|rd|th)\b", r"\1"),
    (r"(?:(jan)uary|(feb)ruary|(mar)ch|(apr)il|(jun)e|(jul)y|(aug)ust|(sep)t(?:ember)?)", _GROUPS),
    (r"(?:(oct)ober|(nov)ember|(dec)ember)", r"\1\2\3"),
    (r"[a-z]{3,}", r" \0 "),
    (r"[-/., ]+", " "),
    (r"^ | $", ""),
    (r"^(\d{4}) ?m(\d)", r"\1 \2"),
    (r"^(\d{4}) ?w ?(\d\d?)$", r"\1 w\2 1"),
    *((rf"^(\d{{4}}) ?q{q}$|^q{q} (\d{{4}})$", rf"\1\2 {3 * q - 2}") for q in range(1, 5)),
]
# These are numbers too, so they count only where dates are expected.
_COMPACT = r"(?:19|2[01])\d\d(?:[01]\d[0-3]\d)?(?:\.0)?"
_COUNTED = {
    r"[1-7]\d{4}(?:[.,]\d+)?": ("1899-12-30", 86_400.0),  # a spreadsheet's serial number
    r"(?:1\d|[3-9])\d{8}(?:\.\d+)?": ("1970-01-01", 1.0),
    r"1\d{12}": ("1970-01-01", 1e-3),
}


def look_like_dates(sample: Cells, options: ReadOptions) -> bool:
    """Whether most of these trimmed cells, which are no numbers, can be read as dates."""
    if matching(sample, r".{0,30}\d\d.{0,30}").mean() <= 0.5:
        return False
    sample = evenly_spaced(sample, 30)
    if options.date_format and _parsed(sample, options.date_format).notna().mean() > 0.5:
        return True
    days = _days(sample)
    formats = [*_FORMATS, *_DAY_FIRST, *_MONTH_FIRST]
    return any(_parsed(days, each).notna().mean() > 0.5 for each in formats)


def could_count_time(cells: Cells, options: ReadOptions) -> bool:
    """Whether the cells are all years, 20240131, spreadsheet serial numbers or Unix times."""
    if options.date_format and _parsed(cells, options.date_format).notna().all():
        return True
    return any(matching(cells, form).all() for form in (_COMPACT, *_COUNTED))


def to_dates(cells: Cells, options: ReadOptions) -> Moments:
    """The trimmed cells as moments, NaT where missing. Times with a zone become UTC."""
    if not options.date_format:
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.timestamp("us"))  # Arrow is slow to fail on a long column
            return np.asarray(cells.cast(pa.timestamp("us")), dtype=_UNIT)
    coded = pc.if_else(missing_values(cells), None, cells).dictionary_encode()
    codes = coded.indices.fill_null(-1).to_numpy()
    try:
        moments = _convert(coded.dictionary, options)
    except CellError as error:
        error.row = int((codes == error.row).argmax())
        raise
    return np.asarray(np.append(moments, np.datetime64("NaT", "us"))[codes])


def _convert(cells: Cells, options: ReadOptions) -> Moments:
    if options.date_format:
        return _read(cells, [options.date_format, "ISO8601"], is_first_preferred=True)
    for form, (origin, seconds) in _COUNTED.items():
        if matching(cells, form).all():
            counts = pc.replace_substring(cells, ",", ".").cast(pa.float64()).to_numpy()
            # A serial number's decimals seldom hit the second exactly.
            ticks = np.round(counts * seconds, 0 if seconds > 1 else 6) * 1e6
            return np.asarray(np.datetime64(origin, "us") + np.round(ticks).astype("m8[us]"))
    day_first = options.day_first
    if day_first is None and matching(cells, r"\D*\d+\..*").all():
        day_first = True  # dots put the day first
    formats = _FORMATS + _DAY_FIRST * (day_first is not False) + _MONTH_FIRST * (not day_first)
    clocks = pc.replace_substring_regex(cells, f"^.*?(?:{_CLOCK})?$", r"1970-01-01 \1")
    for pattern, tidy in ((r"(?i)\s?(?:utc|gmt)|\s$", ""), (r"(?i)[ \x{202f}]([ap]m)", r"\1")):
        clocks = pc.replace_substring_regex(clocks, pattern, tidy)
    clocks = pc.replace_substring(clocks, "01 24:00", "02 00:00")
    return np.asarray(_read(_days(cells), formats) + (_read(clocks, _CLOCKS).view("m8[us]")))


def _days(cells: Cells) -> Cells:
    """The dates without their times, as lower-case parts with a space between."""
    days = pc.ascii_lower(pc.replace_substring_regex(cells, f"{_CLOCK}$", ""))
    coded = days.dictionary_encode()
    days = coded.dictionary
    for pattern, tidy in _TIDYING:
        days = pc.replace_substring_regex(days, pattern, tidy)
    return days.take(coded.indices)


def _read(cells: Cells, formats: list[str], is_first_preferred: bool = False) -> Moments:
    """By the one format that fits every cell."""
    sample = evenly_spaced(cells, 30)
    formats = [each for each in formats if _parsed(sample, each).notna().any()] or formats[:1]
    readings = [_parsed(cells, each).to_numpy(_UNIT) for each in formats]
    best = min(readings, key=lambda moments: int(np.isnat(moments).sum()))
    if np.isnat(best).any():
        complaint = "is not a date like the rest of its column; write it like 2024-01-31"
        raise CellError(np.isnat(best), complaint, "give the column's --date-format")
    for other in [] if is_first_preferred else readings:
        if not np.isnat(other).any() and (other != best).any():
            raise CellError(
                other != best,
                "may have the day or the month first, and no date in its column shows which; "
                "write the dates like 2024-01-31",
                "pass --day-first or --month-first",
            )
    return np.asarray(best)


def _parsed(cells: Cells, format: str) -> Any:
    import pandas as pd

    # pandas takes "now" and "today" for dates, and pads 2024131 to fit.
    is_fit = matching(cells, r"\d{8}" if format == "%Y%m%d" else r".*\d.*")
    texts = np.where(is_fit, cells.to_numpy(zero_copy_only=False), None)
    return pd.to_datetime(texts, format=format, errors="coerce", utc=True).tz_localize(None)
