"""From a table to rows of the ledger, in agreement with the state if there is one."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from experts.blending.columns import UNCHOSEN, Roles, find_roles, why_no_expert
from experts.blending.ledger import Ledger, Texts
from experts.blending.state import Settings
from experts.blending.times import read_times
from sims import Floats, InputError
from sims.tables import Table
from sims.tables.cells import as_cells
from sims.tables.labels import unify


def continued_roles(table: Table, asked: Roles, known: Settings, old: Ledger) -> Roles:
    """The state's roles, as this table spells them. Refuses a table with other experts.

    A table that has only outcomes may leave out all the experts' columns.
    """
    others = _plain([known.target, *known.date, *known.by, *known.key, *known.passed])
    has_experts = not set(_plain(table.columns)).issubset(others)
    experts = known.experts if has_experts else []
    for name in (*known.date, *experts):
        if table.first_of(name) is None:
            raise InputError(
                f"The state is from other columns: {table.path.name} has no {name!r}. Add it "
                "(empty, if that expert is asleep), or start a new state."
            )
    date = asked.date or known.date or ["none"]
    if has_experts:
        roles = find_roles(table, replace(asked, date=date, experts=asked.experts or experts))
    else:
        rest = {name: "" for name in table.columns if _plain([name]) != _plain([known.target])}
        roles = find_roles(table, replace(asked, date=date, experts=(), passed=rest), False)
        roles = replace(roles, experts=known.experts, passed={})
    if _plain([roles.target or ""]) != _plain([known.target]):
        raise changed_option("--target", known.target, roles.target or "")
    for name in ("date", "by", "key", "experts"):
        was, now = getattr(known, name), getattr(roles, name)
        arrange = sorted if name == "experts" else list
        if arrange(_plain(was)) != arrange(_plain(now)):
            raise changed_option(f"--{name}", ",".join(was), ",".join(now))
    outcomes = np.append(old.outcomes, table.numbers(known.target))
    settled = dict(zip(_plain(list(known.passed)), known.passed.values(), strict=True))
    passed = dict(roles.passed)
    for column, why in roles.passed.items():
        if asked.experts or why != UNCHOSEN:
            continue
        if reason := settled.get(_plain([column])[0]) or why_no_expert(table, column, outcomes):
            passed[column] = reason
        elif table.kind(column) != "empty":
            raise InputError(
                f"The state is from other columns: it has no expert {column!r}. Pass "
                f"--ignore {column!r}, or start a new state from the whole history."
            )
    spelt = [table.first_of(name) or name for name in known.experts]
    return replace(roles, experts=spelt, passed=passed)


def changed_option(option: str, was: str, now: str) -> InputError:
    before, after = (f"{option} {value!r}" if value else f"no {option}" for value in (was, now))
    return InputError(
        f"The state was made with {before}, and this run has {after}. "
        "Pass the same, or start a new state."
    )


def read_rows(
    table: Table, roles: Roles, day_first: bool | None, old: Ledger | None, is_date: bool | None
) -> tuple[Ledger, bool]:
    """The table's rows as they stand, and whether their times are dates."""
    times, is_date = read_times(table, roles.date, day_first, is_date)
    keys = [column for column in roles.key if column not in roles.date]
    for column in keys:
        if (empty := table.text(column) == "").any():
            raise InputError(f"{table.place(int(empty.argmax()))}: the key {column!r} is empty.")
    labels = _joined([table.text(column) for column in keys], len(table))
    if len(keys) < len(roles.key):  # a date is the same key however it is spelt
        labels = labels + " @" + times.astype(str).astype(object)
    # A column that was empty so far may turn out to hold remarks, dates or ids.
    unheard = () if old is None else np.flatnonzero(np.isnan(old.forecasts).all(axis=0))
    forecasts = np.full((len(table), len(roles.experts)), np.nan)
    for k, column in enumerate(roles.experts):
        if column in table.columns and (k not in unheard or table.kind(column) == "number"):
            forecasts[:, k] = table.numbers(column)
    outcomes: Floats = table.numbers(roles.target) if roles.target else np.zeros(len(table))
    run = 1 if old is None else max(old.fed_in.max(), old.known_in.max()) + 1
    issued, runs = np.full(len(table), np.nan), np.full(len(table), run)
    groups = _joined([table.labels(column) for column in roles.by], len(table))
    if old is not None and roles.by:
        groups = _respelt(groups, old.groups)
    return Ledger(groups, labels, times, forecasts, outcomes, issued, runs, runs), is_date


def _respelt(groups: Texts, known: Texts) -> Texts:
    """Spell each group as the state does."""
    codes, fed = pd.factorize(groups)
    favoured = 2 * list(pd.unique(known))  # the commonest spelling wins
    return np.asarray(unify(as_cells([*favoured, *fed]))[len(favoured) :][codes])


def _joined(columns: Sequence[Texts], rows: int) -> Texts:
    """The columns' texts, joined. 17.0 is 17, as pandas writes it either way."""
    parts = [
        pd.Series(column, dtype=str)
        .str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
        .str.replace("|", r"\|", regex=False)
        for column in columns
    ]
    if not parts:
        return np.full(rows, "", object)
    joined = parts[0].str.cat(parts[1:], sep=" | ") if parts[1:] else parts[0]
    return np.asarray(joined.to_numpy(object))


def _plain(names: Sequence[str]) -> list[str]:
    return [re.sub(r"[-\s_]+", "", name.casefold()) for name in names]
