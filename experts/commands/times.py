"""Which columns say when a forecast was made and what date it is for, and their values."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sims import Floats, InputError
from sims.tables import Roles, Table
from sims.tables.cells import matching, shown
from sims.tables.names import COUNTER, DATE, HORIZON, is_named
from sims.tables.roles import IGNORED

_CUTOFF = r"cutoff(?: date| time)?|issued(?: at| on| date| time)?|issue (?:date|time)"
_HUB_ISSUE = r"(?:reference|origin|forecast) date"
OUTCOME_DATE = r"ds|target(?: end)? (?:date|time)|valid (?:date|time)"
_PARTS_OF_A_YEAR = (
    ("month", "day"),
    ("month",),
    ("week", "day"),
    ("week",),
    ("quarter",),
    ("day",),
)
_TIME_LIKE = r"(?i)(?:.*\D)?(?:19|20)\d\d(?:\D.{0,9})?|\d\d?:\d\d.*|(?:w|wk|kw|week|q) ?\d\d?\b.*"
_CLOCK = r"^(\d\d?):([0-5]\d)(?::([0-5]\d))?$"
_SEEN = 10_000  # rows, to tell which way a column runs
_DAY = 86_400e6


class Clock(NamedTuple):
    date: list[str]  # orders the rows, and is what a delay counts
    issued: str | None = None
    due: str | None = None  # the date of the outcome, where that is not ``date``

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.date, self.issued, self.due])))


class Times(NamedTuple):
    """A number for each row; microseconds since 1970 if ``is_date``."""

    times: Floats
    issued_at: Floats  # NaN where the file does not say
    known_at: Floats  # the earliest issue time that may use the row's outcome
    is_date: bool


def find_clock(
    roles: Roles, dates: Sequence[str], issue: str | None, by: Sequence[str], delay: int
) -> Clock:
    """Raises wherever there is a doubt, since a wrong reading looks ahead."""
    table = roles.table
    is_unordered = list(dates) == ["none"] and table.first_of("none") is None
    date = [] if is_unordered else table.find_all(dates)
    # No other role hides these two, so that no option can bring look-ahead back.
    timed = [c for c in table.columns if roles.get(c) not in ("the target", "an expert")]
    due = next((c for c in timed if is_named(c, OUTCOME_DATE)), None)
    issued = None if issue in (None, "none") else table.find(str(issue))
    if issue is None:
        named = [c for pattern in (_CUTOFF, _HUB_ISSUE) for c in timed if is_named(c, pattern)]
        issued = next((c for c in named if _may_be_issue(table, c, due)), None)
    if issued and not (due and due != issued):
        due = date[0] if date not in ([], [issued]) else None
        found = [] if due else _find_date(roles, by, issued)
        date, due = date or found or [issued], due or next(iter(found), None)
    date = date or (
        [due] if due and issued else [] if is_unordered else _find_date(roles, by, None)
    )
    clock = Clock(date)
    if issued and due:
        date = date if _is_count(table, date[0]) == _is_count(table, due) else [due]
        clock = Clock(date, issued, None if due == date[0] else due)
        _check_issue(table, issued, due, is_named_by_user=issue is not None)
    named_roles = {str(due): "the outcome's date"} | dict.fromkeys(date, "the date")
    for column in clock.columns:
        if roles.get(column) in ("the group", IGNORED):
            del roles[column]
        roles.give("the issue time" if column == clock.issued else named_roles[column], [column])
    if not clock.issued and issue != "none":
        _refuse_horizons(roles, date, delay)
    return clock


def _may_be_issue(table: Table, column: str, due: str | None) -> bool:
    if _is_count(table, column):
        return bool(due and _is_count(table, due)) and table.kind(column) != "empty"
    return table.kind(column) == "date" or is_named(column, DATE)


def _check_issue(table: Table, issued: str, due: str, is_named_by_user: bool) -> None:
    if table.kind(issued) == "empty":
        return
    if _is_count(table, issued) != _is_count(table, due):
        raise InputError(
            f"{table.name}: {issued!r} and {due!r} should both be dates, or both counts."
        )
    if not (is_named_by_user or _is_count(table, due)):
        late = moments(table, issued) > moments(table, due)
        table.refuse(
            late & (late.mean() > 0.5),
            f"{issued!r} comes after {due!r}, so it may not be when the forecast was made. "
            "Name that time with --issued, and the date that it is for with --date",
        )


def _find_date(roles: Roles, by: Sequence[str], issued: str | None) -> list[str]:
    """The date, or a year with its parts, or a counter of rounds."""
    table = roles.table
    free = [c for c in roles.free() if c != issued and table.kind(c) != "empty"]
    dates = [c for c in free if table.kind(c) == "date"] or [c for c in free if is_named(c, DATE)]
    if len(dates) == 1 and is_named(dates[0], "year"):
        for parts in _PARTS_OF_A_YEAR:
            if all(found := [roles.named(part) or "" for part in parts]):
                return [*dates, *found]
    dates = [c for c in dates if not is_named(c, "year|month")] or dates
    dates = [c for c in dates if is_named(c, "date", OUTCOME_DATE)] or dates
    if len(dates) > 1:
        raise InputError(
            f"{table.name} has dates in columns {dates[0]!r} and {dates[1]!r}. Name the date "
            "that a forecast is for with --date, and when it was made with --issued."
        )
    if dates or (issued and not _is_count(table, issued)):
        return dates
    counters = [c for c in free if is_named(c, COUNTER) and table.kind(c) != "text"]
    counters = [c for c in counters if not (table.numbers(c) % 1 > 0).any()]
    for column in sorted(counters, key=lambda column: -len(table.cells(column).unique())):
        steps = _steps(table, table.numbers(column), by)
        if issued or not ((steps > 0).any() and (steps < 0).any()):
            return [column]
    if counters:
        raise _unordered(table, counters[0], "seems to count time, but goes both up and down")
    return []


def refuse_unread_time(table: Table, columns: Sequence[str], by: Sequence[str]) -> None:
    """With no date, the file's order counts only if none of these columns hints at another."""
    for column in columns:
        cells = table.cells(column)[:_SEEN]
        steps = _steps(table, pd.to_numeric(cells.to_pandas(), errors="coerce").to_numpy(float), by)
        if (steps < 0).sum() >= 3 and not (steps > 0).any():
            raise _unordered(table, column, "counts down, so the file may be newest first")
        if table.kind(column) != "text" or len(cells.unique()) < 2:
            continue
        if is_named(column, COUNTER, "quarter|.*week") or matching(cells, _TIME_LIKE).mean() > 0.5:
            hint = f"has times that cannot be read, such as {shown(cells[0].as_py())}"
            raise _unordered(
                table, column, f"{hint} on line {table.lines[0]}", " with its --date-format"
            )


def _refuse_horizons(roles: Roles, date: Sequence[str], delay: int) -> None:
    """With no issue time, each forecast is taken to be made one date ahead."""
    table, hints = roles.table, []
    for column in (
        c for c in table.columns if is_named(c, HORIZON) and roles.get(c) != "an expert"
    ):
        with contextlib.suppress(InputError, ValueError):
            ahead = table.numbers(column)
            if np.nanmax(ahead) - (np.nanmin(ahead) > 0) > delay and not (ahead % 1 > 0).any():
                hints.append(f"looks up to {np.nanmax(ahead):g} dates ahead in column {column!r}")
    others = [
        c
        for c in table.columns
        if roles.get(c) in (None, "the key")
        and table.kind(c) == "date"
        and not is_named(c, "year|month|quarter|week")
    ]
    for column in others if date and not _is_count(table, date[0]) else ():
        ours = moments(table, date[0])
        with contextlib.suppress(InputError, ValueError):
            theirs, step = moments(table, column), np.diff(np.unique(ours)).min()
            is_stamp = len(np.unique(theirs)) == 1 and theirs[0] >= ours.max()  # of the export
            if (np.abs(ours - theirs) > (delay + 1.15) * step).any() and not is_stamp:
                hints.append(f"has other dates in column {column!r}")
    if hints:
        raise InputError(
            f"{table.name} {hints[0]}, so a blend might learn outcomes before they were known. "
            "Name when a forecast was made with --issued, and the date that it is for with --date; "
            "or pass a --delay; or pass --issued none if each was made one date ahead."
        )


def _unordered(table: Table, column: str, hint: str, more: str = "") -> InputError:
    return InputError(
        f"{table.name}: column {column!r} {hint}. Pass --date {column!r}{more} to sort by it, or "
        "--date none to keep the file's order."
    )


def _steps(table: Table, values: Floats, by: Sequence[str]) -> Floats:
    groups = [table.text(name)[: len(values)] for name in by] or np.zeros(len(values))
    return np.asarray(pd.Series(values).groupby(groups).diff())


def read_times(table: Table, clock: Clock, is_date: bool | None) -> Times:
    if not clock.date:
        rows = np.arange(len(table), dtype=np.float64)
        return Times(rows, np.nextafter(rows, -np.inf), rows, False)
    first, *parts = clock.date
    if is_date is None:
        is_date = not _is_count(table, first) and not (parts and is_named(first, "year"))

    def read(column: str) -> Floats:
        return moments(table, column) if is_date else table.numbers(column)

    def required(column: str, values: Floats) -> Floats:
        table.refuse(np.isnan(values), "is no date; fill it in or remove the row", column)
        return values

    times = required(first, read(first)) * (1 if is_date else 1000.0 ** len(parts))
    for place, column in enumerate(reversed(parts)):
        if is_date and any(":" in text for text in table.text(column)[:1]):
            clocks = pd.Series(table.text(column)).str.extract(_CLOCK).to_numpy(np.float64)
            table.refuse(np.isnan(clocks[:, 0]), "is not a time such as 14:30", column)
            times += np.nan_to_num(clocks) @ [3600e6, 60e6, 1e6]
            continue
        values = required(column, table.numbers(column))
        is_wrong = (values < 0) | (values > 999) | (values % 1 > 0) | (len(parts) > 3)
        table.refuse(is_wrong, "--date takes up to 3 more columns, of whole numbers from 0 to 999")
        times += values * 1000.0**place
    if clock.issued is None:
        return Times(times, np.nextafter(times, -np.inf), times, is_date)
    issued = read(clock.issued) if clock.issued in table.columns else np.full(len(table), np.nan)
    known = required(clock.due, read(clock.due)) if clock.due else times
    if is_date and not (known % _DAY).any() and (issued % _DAY > 0).any():
        known = known + _DAY  # a day's outcome is not known during that day
    elif is_strict(clock.issued):
        known = np.nextafter(known, np.inf)
    return Times(times, issued, known, is_date)


def is_strict(issued: str) -> bool:
    """Whether the outcome of the very date of issue is still unknown."""
    return is_named(issued, _HUB_ISSUE)


def day_order(table: Table, column: str) -> bool | None:
    """Whether the column shows the day first, the month first, or neither."""
    readable = []
    for day_first in (True, False):
        with contextlib.suppress(InputError):
            table.dates(column, day_first=day_first)
            readable.append(day_first)
    return readable[0] if len(readable) == 1 else None


def moments(table: Table, column: str) -> Floats:
    moments = table.dates(column)
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64))


def dates_of(microseconds: Floats) -> np.ndarray:
    """From `moments` back to dates."""
    return microseconds.round().astype(np.int64).astype("M8[us]")


def _is_count(table: Table, column: str) -> bool:
    return table.kind(column) in ("number", "identifier", "empty")
