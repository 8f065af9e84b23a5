"""What bears on a result beside the items: the venue, other covariates, the cluster, the date."""

import re
from typing import Any

import numpy as np

from active.commands.layouts import Layout, paired, side_of
from sims import Floats, InputError, Ints
from sims.tables import Roles, Table
from sims.tables.names import DATE

YES, NO = {"1", "true", "yes", "y", "x"}, {"0", "false", "no", "n"}
# The names of the columns that `circumstances` gives.
SIDE, IS_HOME, CLUSTER, DAY = "side", "is home", "cluster", "day"
AS_GIVEN, RATIO = "given ", "ratio "  # prefixes: a covariate in one column, or in one for each side
_DAYS = {"d": 1, "w": 7, "m": 365.25 / 12, "y": 365.25}


def circumstances(
    table: Table, layout: Layout, roles: Roles, rows: Ints, signs: Floats
) -> dict[str, Any]:
    """Columns for these ``rows``, whose ``signs`` are 1 if the first item won, and else −1."""
    assert layout.items is not None
    found: dict[str, Any] = {"sign": signs}
    has_sides = bool(layout.scores or layout.wins or layout.winner)
    if layout.advantage and not has_sides:
        raise InputError(
            f"{table.name} names the winner first, so --advantage cannot tell who was at home. "
            "Give the two items in the order of play, with a result or scores."
        )
    if has_sides and layout.advantage is not False:
        found[SIDE] = signs * ~_is_neutral(roles, layout.neutral)[rows]
        found[IS_HOME] = side_of(layout.items[0]) == "home"
    for columns in paired([c for c in roles if roles[c] == "a covariate"], layout.items):
        values = [_required(table, column, table.numbers(column), rows) for column in columns]
        if len(values) == 1:
            found[AS_GIVEN + columns[0]] = signs * values[0]
        else:
            scale = sum(values) + 1 if min(map(np.min, values)) >= 0 else 1
            found[RATIO + " against ".join(columns)] = signs * (values[0] - values[1]) / scale
    if layout.cluster:
        column = table.find(layout.cluster)
        roles.setdefault(column, "the cluster")
        _required(table, column, np.where(table.missing(column), np.nan, 0), rows)
        found[CLUSTER] = table.labels(column, asks=False)[rows]
    if layout.half_life:
        dates = roles.free("date")
        if not (
            dated := roles.one(
                "the date", layout.date or (dates[0] if len(dates) == 1 else None), DATE
            )
        ):
            raise InputError(f"--half-life needs the dates in {table.name}: name them with --date.")
        days = (table.dates(dated) - np.datetime64("1970")) / np.timedelta64(1, "D")
        found[DAY] = _required(table, dated, days, rows)
    return found


def parse_half_life(text: str | None) -> float | None:
    """In days."""
    if text is None:
        return None
    found = re.fullmatch(
        r"(\d+\.?\d*|\.\d+) ?(?:([dwy])[a-z]*|(m)(?:onths?)?)", text.strip().lower()
    )
    if not (found and float(found[1])):
        raise InputError(f"--half-life is a time such as 4y, 6m, 2w or 90d, not {text!r}")
    return float(found[1]) * _DAYS[found[2] or found[3]]


def _is_neutral(roles: Roles, asked: str | None) -> Any:
    table = roles.table
    column = roles.one("neutral ground", asked, r"(?:is )?neutral(?: site| venue| ground| field)?")
    if column is None:
        return np.zeros(len(table), bool)
    codes, typed = table.codes(column)
    said = [text.casefold().removesuffix(".0") for text in typed]
    is_yes, is_no = (np.isin(said, [*each])[codes] for each in (YES | {"neutral"}, NO | {"home"}))
    complaint = "should be yes or no; correct it, or --ignore that column"
    table.refuse(~(is_yes | is_no | table.missing(column)), complaint, column)
    return is_yes


def _required(table: Table, column: str, values: Floats, rows: Ints) -> Floats:
    is_lacking = np.zeros(len(table), bool)
    is_lacking[rows] = np.isnan(values[rows])
    table.refuse(is_lacking, f"{column} is empty; fill it in, or remove the row")
    return values[rows]
