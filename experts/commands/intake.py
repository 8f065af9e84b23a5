"""From a table to rows of the ledger, in agreement with the state if there is one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from experts.commands.columns import UNCHOSEN, Asked, Columns, find_columns, why_no_expert
from experts.commands.ledger import Ledger
from experts.commands.state import Settings
from experts.commands.times import read_times
from sims import InputError
from sims.tables import Table
from sims.tables.cells import Texts
from sims.tables.labels import key_of
from sims.tables.table import plain


def continued_columns(table: Table, asked: Asked, known: Settings, old: Ledger) -> Columns:
    """The state's columns, as this table spells them. Refuses a table with other experts.

    A table of new forecasts may lack the outcomes and issue times, and one of outcomes the experts.
    """
    _require_same("--target", [known.target], [asked.target or ""])
    has_issues = known.issued not in (None, "none")
    others = {*map(plain, [known.target, *known.date, *known.by, *known.key, *known.passed])}
    model, value = known.long or (None, None)
    is_long = bool(model and table.first_of(model))
    has_experts = is_long or not others.issuperset(map(plain, table.columns))
    for name in (*known.date, *known.experts * (has_experts and not is_long)):
        if table.first_of(name) is None:
            raise InputError(
                f"The state is from other columns: {table.name} has no {name!r}. Add it "
                "(empty, if that expert is asleep), or start a new state."
            )
    optional = [known.target, *[str(known.issued)] * has_issues, *known.experts * (not has_experts)]
    lacking = [name for name in optional if table.first_of(name) is None]
    empty = dict.fromkeys(lacking, pa.nulls(len(table), pa.float64()))
    filled = table.part(np.arange(len(table)), table.columns, empty) if lacking else table
    told = replace(
        asked, date=asked.date or known.date or ["none"], issued=asked.issued or known.issued
    )
    if is_long:
        told = replace(told, model=asked.model or model, value=asked.value or value)
    columns = find_columns(
        filled, replace(told, experts=asked.experts or known.experts * (not is_long)), old.outcomes
    )
    _require_same("--date", known.date, columns.clock.date)
    _require_same("--by", known.by, columns.by)
    _require_same("--key", known.key, columns.key)
    if known.issued is not None:
        _require_same("--issued", [known.issued], [columns.clock.issued or "none"])
    theirs = {key_of(plain(name), "merge"): name for name in columns.experts}
    experts = [theirs.pop(key_of(plain(name), "merge"), name) for name in known.experts]
    if asked.experts and not is_long:
        _require_same("--experts", sorted(known.experts), sorted(columns.experts))
    settled, strangers = (
        {plain(name): why for name, why in known.passed.items()},
        [*theirs.values()],
    )
    for column in [c for c, why in columns.passed.items() if why == UNCHOSEN and not asked.experts]:
        if reason := settled.get(plain(column)) or why_no_expert(table, column, old.outcomes):
            columns.roles[column] = reason
        elif table.kind(column) != "empty":
            strangers.append(column)
    if strangers:
        raise InputError(
            f"The state is from other columns: it has no expert {strangers[0]!r}. Leave it out "
            "with --ignore or --experts, or start a new state from the whole history."
        )
    return replace(columns, experts=experts, added=lacking)


def _require_same(option: str, was: Sequence[str], now: Sequence[str]) -> None:
    if [*map(plain, was)] != [*map(plain, now)]:
        raise changed_option(option, ",".join(was), ",".join(now))


def changed_option(option: str, was: str, now: str) -> InputError:
    before, after = (f"{option} {value!r}" if value else f"no {option}" for value in (was, now))
    return InputError(
        f"The state was made with {before}, and this run has {after}. "
        "Pass the same, or start a new state."
    )


def read_rows(columns: Columns, old: Ledger | None, is_date: bool | None) -> tuple[Ledger, bool]:
    """The table's rows as they stand, and whether their times are dates."""
    table, clock = columns.table, columns.clock
    times, issued_at, known_at, is_date = read_times(table, clock, is_date)
    if old is None:
        table.refuse(np.isnan(issued_at), "is no date; fill it in", clock.issued)
    keys = [column for column in columns.key if column not in clock.date]
    for column in keys:
        table.refuse(table.text(column) == "", f"the key {column!r} is empty")
    labels = _joined([table.text(column) for column in keys], len(table))
    if len(keys) < len(columns.key):  # a date is the same key however it is spelt
        labels = labels + " @" + times.astype(str).astype(object)
    # A column that was empty so far may turn out to hold remarks, dates or ids.
    unheard = () if old is None else np.flatnonzero(np.isnan(old.forecasts).all(axis=0))
    forecasts = np.full((len(table), len(columns.experts)), np.nan)
    for k, column in enumerate(columns.experts):
        if column in table.arrays and (k not in unheard or table.kind(column) == "number"):
            forecasts[:, k] = table.numbers(column)
    outcomes = table.numbers(columns.target) if columns.target else np.zeros(len(table))
    run = 1 if old is None else max(old.fed_in.max(), old.known_in.max()) + 1
    issued, runs = np.full(len(table), np.nan), np.full(len(table), run)
    groups = _joined([table.labels(column) for column in columns.by], len(table))
    if old is not None and columns.by:
        groups = _respelt(groups, old.groups, table.options.case)
    ledger = Ledger(
        groups, labels, times, issued_at, known_at, forecasts, outcomes, issued, runs, runs
    )
    return ledger, is_date


def _respelt(groups: Texts, known: Texts, case: str | None) -> Texts:
    """Spell each group as the state does."""
    codes, fed = pd.factorize(groups)
    spelt = {key_of(name, case): name for name in pd.unique(known)} | {
        n: n for n in pd.unique(known)
    }
    return np.asarray(
        np.array([spelt.get(n) or spelt.get(key_of(n, case), n) for n in fed], object)[codes]
    )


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
