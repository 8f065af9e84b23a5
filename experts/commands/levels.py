"""Quantile forecasts in a table: a row for each level, or a pair of columns for each interval."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from experts.commands.long_tables import clashing_rows
from experts.panels.time_order import codes_of, first_rows
from sims import Floats, InputError, Ints
from sims.tables import Roles, Table
from sims.tables.cells import some
from sims.tables.names import HORIZON, is_named

LEVEL, BOUND = "the quantile level", "an interval's bound"
SURELY_LEVEL, _MAYBE_LEVEL = r"output type id|quantile(?: level)?|percentile", r"level|tau"
SERIES = r"location(?: id| name)?|target(?: variable)?|unique id|age group|scenario(?: id)?"
_NIXTLA = re.compile(r"(.+)[-_. ](lo|hi)[-_. ](\d{1,2}(?:\.\d+)?)", re.IGNORECASE)
_DIGITS = 6  # so that a level in single precision is the same level


class Tasks(NamedTuple):
    """A task is one outcome, as forecast at one time."""

    of_row: Ints
    firsts: Ints  # a row of each task


def only_quantiles(table: Table, due: str | None) -> Table:
    """A hub's file also has samples, probabilities and peaks, which are not blended."""
    column = table.first_of("output_type", "type")
    if column is None or table.kind(column) != "text":
        return table
    codes, typed = table.codes(column)
    kinds = np.array([kind.casefold() for kind in typed], object)
    wanted = next((kind for kind in ("quantile", "median", "mean") if kind in kinds), None)
    if wanted is None and is_named(column, "output type") and len(table):
        raise InputError(f"{table.name} has no quantile, median or mean in {column!r} to blend.")
    if wanted is None or (wanted != "quantile" and not is_named(column, "output type")):
        return table
    is_kept = (kinds == wanted)[codes]
    if not is_kept.all():
        others = some(sorted({*kinds} - {wanted}))
        table.notes.append(f"Left out {(~is_kept).sum():,} rows whose {column} is {others}.")
    if due and (is_undated := is_kept & table.missing(due)).any() and not is_undated.all():
        table.notes.append(f"Left out {is_undated.sum():,} rows with no {due}, such as peaks.")
        is_kept &= ~is_undated
    return table if is_kept.all() else table.part(np.flatnonzero(is_kept), table.columns)


def find_level(roles: Roles, asked: str | None) -> str | None:
    """The column of levels, unless it says that all rows are medians."""
    table = roles.table
    if asked is not None:
        return None if asked == "none" else roles.one(LEVEL, asked)
    for column in roles.free("number", "identifier"):
        if is_named(column, SURELY_LEVEL, _MAYBE_LEVEL):
            levels = np.unique(_as_levels(table, column))
            fits = levels[0] > 0 and np.nanmax(levels) < 1 and levels.tolist() != [0.5]
            if is_named(column, "output type id") and levels.tolist() != [0.5]:
                return roles.one(LEVEL, column)
            if fits and (is_named(column, SURELY_LEVEL) or 2 * len(levels) <= len(table)):
                return roles.one(LEVEL, column)
    return None


def read_levels(table: Table, column: str) -> Floats:
    levels = _as_levels(table, column)
    complaint = "is no level between 0 and 1; correct it, or pass --level none"
    table.refuse(~((levels > 0) & (levels < 1)), complaint, column)
    return levels


def _as_levels(table: Table, column: str) -> Floats:
    numbers = table.numbers(column)
    is_percent = is_named(column, "percentile") and (numbers > 1).any()
    return np.asarray((numbers / (100 if is_percent else 1)).round(_DIGITS))


def series_columns(roles: Roles, fixed: Sequence[str], level: str) -> list[str]:
    """The columns that tell series apart, by their names or as rows would otherwise repeat."""
    table = roles.table
    found = [column for column in roles.free() if is_named(column, SERIES)]
    rows = _codes(table, [*fixed, *found, level])
    for column in roles.free("text", "identifier"):
        if rows.max(initial=0) + 1 < len(table) and not is_named(column, HORIZON):
            codes = table.codes(column)[0]
            finer = codes_of(rows, codes)
            if finer.max() > rows.max() and 2 * codes.max() < len(table):
                found, rows = [*found, column], finer
    return found


def tasks_of(table: Table, identity: Sequence[Any], levels: Floats, outcomes: Floats) -> Tasks:
    tasks = codes_of(np.zeros(len(table)), *identity)
    table.refuse(
        clashing_rows(tasks, codes_of(levels), outcomes),
        "an earlier row of this date has the same level or another outcome. Name the columns "
        "that tell such rows apart with --by or --key, or remove one",
    )
    return Tasks(tasks, first_rows(tasks, ~np.isnan(outcomes)))


def _codes(table: Table, columns: Sequence[str]) -> Ints:
    return codes_of(*(table.codes(column)[0] for column in columns))


def bound_columns(roles: Roles, experts: Sequence[str]) -> dict[str, tuple[int, float]]:
    """For each column such as ets-lo-80, the place of its expert, and its level."""
    places = {name.casefold(): k for k, name in enumerate(experts)}
    bounds = {}
    for column in [c for c in roles.table.columns if roles.get(c) == BOUND]:
        found = _NIXTLA.fullmatch(column)
        if found and found[1].casefold() in places and float(found[3]) > 0:
            width = float(found[3]) * (1 if found[2].lower() == "hi" else -1)
            bounds[column] = places[found[1].casefold()], round((100 + width) / 200, _DIGITS)
    return bounds


def bound_name(stem: str, level: float) -> str:
    return f"{stem}-{'hi' if level > 0.5 else 'lo'}-{round(abs(200 * level - 100), 4):g}"
