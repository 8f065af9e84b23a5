"""Which columns give the order of the rows, and their values as one number a row."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from experts.names import COUNTS_TIME, DATE, words_of
from sims import Floats, InputError
from sims.tables import Table

_SEEN = 10_000  # rows, to tell which way a column runs
_CLOCK = r"^(\d\d?):([0-5]\d)(?::([0-5]\d))?$"
_PARTS_OF_A_YEAR = (("month", "day"), ("month",), ("week", "day"), ("week",), ("quarter",))


def find_time_columns(table: Table, taken: Collection[str | None], by: Sequence[str]) -> list[str]:
    """The date, or a year with its parts, or a counter of rounds. Raises where there is a doubt."""
    names = {c: words_of(c) for c in table.columns if c not in taken and table.kind(c) != "empty"}
    by_words = {words: column for column, words in names.items()}
    dates = [c for c in names if table.kind(c) == "date"]
    dates = dates or [c for c in names if re.fullmatch(DATE, names[c])]
    if "year" in by_words and dates == [by_words["year"]]:
        for parts in (*_PARTS_OF_A_YEAR, ("day",), ()):
            if all(part in by_words for part in parts):
                return [by_words[name] for name in ("year", *parts)]
    dates = [c for c in dates if names[c] not in ("year", "month")] or dates
    if len(dates) > 1 and by_words.get("date") in dates:
        return [by_words["date"]]
    if len(dates) > 1:
        raise InputError(
            f"{table.path.name} has dates in columns {dates[0]!r} and {dates[1]!r}; "
            "say with --date which one gives the order of the rows."
        )
    return dates or _counter(table, [c for c in names if re.fullmatch(COUNTS_TIME, names[c])], by)


def refuse_countdown(table: Table, columns: Sequence[str], by: Sequence[str]) -> None:
    """With no date, numbers that only fall hint that the file's order would look ahead."""
    for column in columns:
        values = pd.to_numeric(pd.Series(table.text(column)[:_SEEN]), errors="coerce")
        groups = [table.text(name)[:_SEEN] for name in by] or np.zeros(len(values))
        steps = values.groupby(groups).diff()
        if (steps < 0).sum() >= 3 and not (steps > 0).any():
            raise InputError(
                f"{table.path.name} has no dates, and column {column!r} counts down, so it may be "
                f"newest first. Pass --date {column!r} if so, or --date none if not."
            )


def _counter(table: Table, columns: Sequence[str], by: Sequence[str]) -> list[str]:
    """The finest of these columns that only rises or only falls within each group."""
    numbers = {c: table.numbers(c) for c in columns if table.kind(c) != "text"}
    counters = {c: pd.Series(values) for c, values in numbers.items() if not (values % 1 > 0).any()}
    groups = [table.text(column) for column in by] or np.zeros(len(table))
    for column in sorted(counters, key=lambda column: -counters[column].nunique()):
        steps = counters[column].groupby(groups).diff()
        if not ((steps > 0).any() and (steps < 0).any()):
            return [column]
    if counters:
        column = next(iter(counters))
        raise InputError(
            f"{table.path.name}: column {column!r} seems to count time, but goes both up and down. "
            f"Pass --date {column!r} to sort by it, or --date none to keep the file's order."
        )
    return []


def read_times(
    table: Table, columns: Sequence[str], day_first: bool | None, is_date: bool | None
) -> tuple[Floats, bool]:
    """A number for each row that rises with time, and whether it is microseconds since 1970."""
    if not columns:
        return np.arange(len(table), dtype=np.float64), False
    first, *parts = columns
    if is_date is None:
        is_date = not _is_count(table, first) and not (parts and words_of(first) == "year")
    if is_date:
        moments = table.dates(first, day_first=day_first)
        times = np.where(np.isnat(moments), np.nan, moments.astype(np.int64))
    else:
        times = table.numbers(first) * 1000.0 ** len(parts)
    _check_present(table, first, times)
    for place, column in enumerate(reversed(parts)):
        if is_date and any(":" in text for text in table.text(column)[:1]):
            times += _time_of_day(table, column)
            continue
        values = table.numbers(column)
        _check_present(table, column, values)
        if len(parts) > 3 or ((values < 0) | (values > 999) | (values % 1 > 0)).any():
            raise InputError(
                f"Column {column!r} cannot refine {first!r}: --date takes up to three further "
                "columns, of whole numbers from 0 to 999."
            )
        times += values * 1000.0**place
    return times, is_date


def _time_of_day(table: Table, column: str) -> Floats:
    """In microseconds."""
    texts = table.text(column)
    parts = pd.Series(texts).str.extract(_CLOCK).to_numpy(np.float64)
    if (is_odd := np.isnan(parts[:, 0])).any():
        row = int(is_odd.argmax())
        raise InputError(
            f"{table.place(row)}, column {column!r}: {texts[row]!r} is not a time such as 14:30."
        )
    return np.asarray(np.nan_to_num(parts) @ [3600e6, 60e6, 1e6])


def day_order(table: Table, column: str) -> bool | None:
    """Whether the column shows the day first, the month first, or neither."""
    readable = []
    for day_first in (True, False):
        try:
            table.dates(column, day_first=day_first)
            readable.append(day_first)
        except InputError:
            pass
    return readable[0] if len(readable) == 1 else None


def _is_count(table: Table, column: str) -> bool:
    return table.kind(column) in ("number", "identifier", "empty")


def _check_present(table: Table, column: str, values: Floats) -> None:
    if np.isnan(values).any():
        raise InputError(
            f"{table.place(int(np.isnan(values).argmax()))}, column {column!r}: the row has no "
            "date, so its place in time is unknown; fill it in or remove the row."
        )
