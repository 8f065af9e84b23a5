"""Dates and times in their common spellings."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sims.tables.cells import CellError, Cells, Mask, as_cells, as_mask, matching
from sims.tables.missing import missing_values

Moments = NDArray[np.datetime64]
Fields = dict[str, NDArray[np.int64]]

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_NAME = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_YEAR, _ANY_YEAR = r"(?P<year>[12]\d{3})", r"(?P<year>[12]\d{3}|\d\d)"
_MONTH, _DAY = r"(?P<month>\d\d?)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r"[ \x{202f}]?(?P<half>[ap]m)? ?"
    r"(?:z|utc|gmt|(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_SPELLINGS = [
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}{_TIME}",
    rf"{_WEEKDAY}(?P<first>\d\d?)[-/](?P<other>\d\d?)[-/]{_ANY_YEAR}{_TIME}",
    rf"{_WEEKDAY}(?P<day>\d\d?)\. ?{_MONTH}\. ?{_ANY_YEAR}{_TIME}",  # dots put the day first
    rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_ANY_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY},?[-/ ]{_ANY_YEAR}{_TIME}",
    rf"{_YEAR}[-/m]{_MONTH}",
    rf"{_MONTH}[-/]{_YEAR}",
    rf"{_NAME}[-/ ]{_ANY_YEAR}",
    rf"{_YEAR}[-/ ]{_NAME}(?:[-/ ]{_DAY})?",
    rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[- ]{_YEAR}",
    rf"{_YEAR}-?w(?P<week>\d\d)",
]
# These are numbers too, so they count only where dates are expected.
_COMPACT = r"(?P<year>(?:19|2[01])\d\d)(?:(?P<month>[01]\d)(?P<day>[0-3]\d)?)?(?:\.0)?"
_SERIAL = r"[1-7]\d{4}(?:[.,]\d+)?"
_UNIX = {"s": r"(?:1\d|[3-9])\d{8}(?:\.\d+)?", "ms": r"1\d{12}"}
_FIELDS = "year month day first other quarter week hour minute second zone_hour zone_minute"
_UNIT = "datetime64[us]"


def looks_like_date(cells: Cells) -> Mask:
    return matching(pc.ascii_lower(cells), "|".join(_SPELLINGS))


def could_count_time(cells: Cells) -> bool:
    """Whether the cells are all years, 20240131, spreadsheet serial numbers or Unix times."""
    return any(matching(cells, form).all() for form in (_COMPACT, _SERIAL, *_UNIX.values()))


def to_dates(cells: Cells, day_first: bool | None) -> Moments:
    """The trimmed cells as moments, NaT where missing. Times with a zone become UTC."""
    present = ~missing_values(cells)
    moments = np.full(len(cells), np.datetime64("NaT", "us"))
    try:
        moments[present] = _convert(cells.filter(present), day_first)
    except CellError as error:
        error.row = int(np.flatnonzero(present)[error.row])
        raise
    return moments


def _convert(cells: Cells, day_first: bool | None) -> Moments:
    with suppress(pa.ArrowInvalid):
        cells[:100].cast(pa.timestamp("us"))  # Arrow is slow to fail on a long column
        return np.asarray(cells.cast(pa.timestamp("us")), dtype=_UNIT)
    for form, origin, seconds in (
        (_SERIAL, "1899-12-30", 86_400),
        (_UNIX["s"], "1970-01-01", 1),
        (_UNIX["ms"], "1970-01-01", 1e-3),
    ):
        if matching(cells, form).all():
            counts = pc.replace_substring(cells, ",", ".").cast(pa.float64()).to_numpy()
            # A serial number's decimals seldom hit the second exactly.
            ticks = np.round(counts * seconds, 0 if form == _SERIAL else 6) * 1e6
            return np.asarray(np.datetime64(origin, "us") + np.round(ticks).astype("m8[us]"))
    fields = _fields(pc.ascii_lower(cells))
    _settle_order(fields, day_first)
    return _assemble(fields)


def _fields(cells: Cells) -> Fields:
    """Each part of each date as an integer, -1 where its spelling has no such part."""
    keys = [*_FIELDS.split(), "name", "part", "half", "sign"]
    fields = {key: np.full(len(cells), -1) for key in keys}
    left = np.arange(len(cells))
    for spelling in [*_SPELLINGS, _COMPACT]:
        parts = pc.extract_regex(cells.take(left), f"^{spelling}$")
        found = as_mask(parts.is_valid())
        parts = parts.filter(found)
        for field in parts.type:
            fields[field.name][left[found]] = _integers(field.name, parts.field(field.name))
        left = left[~found]
        if not left.size:
            return fields
    raise CellError(fields["year"] < 0, "is not a date; write it like 2024-01-31")


def _integers(key: str, texts: Cells) -> NDArray[np.int64]:
    words = {"name": _MONTHS, "half": ["am", "pm"], "sign": ["+", "-"]}
    if key in words:
        values = pc.index_in(pc.utf8_slice_codeunits(texts, 0, 3), as_cells(words[key]))
    else:
        if key == "part":
            texts = pc.utf8_slice_codeunits(pc.utf8_rpad(texts, 6, "0"), 0, 6)
        values = pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.int64())
    return np.asarray(values.fill_null(-1), dtype=np.int64)


def _settle_order(fields: Fields, day_first: bool | None) -> None:
    first, other = fields["first"], fields["other"]
    if day_first is None:
        by_day, by_month = (first > 12).sum(), (other > 12).sum()
        if not by_day and not by_month and (first != other).any():
            raise CellError(
                first != other,
                "may have the day or the month first, and no date in its column shows which; "
                "write the dates like 2024-01-31, or say whether the day comes first",
            )
        day_first = bool(by_day >= by_month)
    day, month = (first, other) if day_first else (other, first)
    fields["day"] = np.where(first >= 0, day, fields["day"])
    fields["month"] = np.where(first >= 0, month, fields["month"])


def _assemble(fields: Fields) -> Moments:
    year, week, half = fields["year"], fields["week"], fields["half"]
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    month = np.select(
        [fields["name"] >= 0, fields["quarter"] > 0, fields["month"] >= 0],
        [fields["name"] + 1, 3 * fields["quarter"] - 2, fields["month"]],
        1,
    )
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (np.abs(fields["day"]) - 1).astype("m8[D]")
    hour, minute, second, part, zone_hour, zone_minute = (
        np.maximum(fields[key], 0)
        for key in ("hour", "minute", "second", "part", "zone_hour", "zone_minute")
    )
    wrong = (month < 1) | (month > 12) | (days.astype("M8[M]") != months) | (week == 0)
    wrong |= (week > 53) | (hour > np.where(half < 0, 24, 12)) | (minute > 59) | (second > 60)
    if wrong.any():
        raise CellError(
            wrong,
            "is not a real date when read like the rest of its column; write it like 2024-01-31",
        )
    # ISO week 1 holds 4 January, and day 0 of the epoch was a Thursday.
    to_monday = 3 - (days.astype(np.int64) + 6) % 7 + 7 * (week - 1)
    days += np.where(week > 0, to_monday, 0).astype("m8[D]")
    hour = np.where(half < 0, hour, hour % 12 + 12 * half)
    zone = (60 * zone_hour + zone_minute) * np.where(fields["sign"] == 1, -1, 1)
    ticks = (60 * (60 * hour + minute - zone) + second) * 10**6 + part
    return np.asarray(days + ticks.astype("m8[us]"), dtype=_UNIT)
