"""Read a log from a table with a row for each decision, as Open Bandit's files have."""

import numpy as np
import pandas as pd

from bandits.logs import columns
from bandits.logs.log import Log, check_size
from sims import InputError, Ints
from sims.tables import Roles, Table
from sims.tables.features import choose_coding
from sims.tables.labels import key_of
from sims.tables.names import is_named
from sims.tables.options import listed


def table_log(table: Table, named: columns.Named, target: str | None, choice: str | None) -> Log:
    roles = Roles(table, named.ignore)
    target, choice = roles.one("the target's probability", target), roles.one("its choice", choice)
    arm, reward, probability = columns.main_columns(roles, named)
    names, arms = columns.arms_in(table, arm)
    check_size(table.name, len(table), len(names), 0)
    offered = columns.offers_in(roles, names)
    if offered is not None:
        table.refuse(~offered[np.arange(len(arms)), arms], "was not on offer", arm)
    own = columns.arm_features_in(roles, names, named.arm_features)
    order = _order_of_time(roles, named)
    log = Log(
        table.name,
        names,
        arms,
        columns.filled(table, reward),
        columns.probabilities_in(table, probability) if probability else None,
        _features(roles, named, own.shape[1:]),
        own,
        offered,
        _target(table, target) if target else None,
        _choices(table, choice, names) if choice else None,
        roles.notes(),
    )
    for name, values in vars(log).items() if order is not None else ():
        if isinstance(values, np.ndarray):
            setattr(log, name, values[order])
    return log


def _features(roles: Roles, named: columns.Named, own: tuple[int, ...]) -> np.ndarray:
    table = roles.table
    if kept := table.find_all(named.features):
        if taken := [column for column in kept if column in roles]:
            raise InputError(
                f"Column {taken[0]!r} is {roles[taken[0]]}, so it cannot be a feature."
            )
        roles.update({column: "not used" for column in roles.free() if column not in kept})
    places = [column for column in roles.free() if is_named(column, "position|slot")]
    coding = choose_coding(roles, kept, [*listed(named.categories), *places], if_none=None)
    check_size(table.name, len(table), own[0], len(coding.is_measured), own[1])
    table.notes += [note for note in coding.notes if not note.startswith("Not used")]
    return coding.matrix(table)


def _order_of_time(roles: Roles, named: columns.Named) -> Ints | None:
    """The rows by their time, if the table has one and is not in its order."""
    table = roles.table
    dated = [
        c
        for c in roles.free("date")
        if is_named(c, "timestamp|(?:event |log )?(?:date ?)?time|date")
    ]
    if len(dated) != 1 or dated[0] in table.find_all(named.features):
        return None
    times = table.dates(str(roles.one("the time", dated[0])))
    table.refuse(np.isnat(times), f"{dated[0]} is empty: give one, or pass --ignore {dated[0]!r}")
    if (times[1:] >= times[:-1]).all():
        return None
    table.notes.append(f"The rows are taken in the order of {dated[0]}.")
    return np.argsort(times, kind="stable")


def _target(table: Table, column: str) -> np.ndarray:
    values = columns.filled(table, column)
    table.refuse((values < 0) | (values > 1), "is not a probability in [0, 1]", column)
    return values


def _choices(table: Table, column: str, arms: list[str]) -> Ints:
    names, codes = columns.arms_in(table, column)
    return places_among(arms, names)[codes]


def places_among(arms: list[str], names: list[str]) -> Ints:
    """Which arm each name is, as it is spelt or else in another case; or -1."""
    exact, keys = pd.Index(arms).get_indexer(names), [key_of(arm, None) for arm in arms]
    near = [keys.index(key) if keys.count(key := key_of(name, None)) == 1 else -1 for name in names]
    return np.where(exact >= 0, exact, near)
