"""Read a log from a table with a row for each decision, as Open Bandit's files have."""

import contextlib

import numpy as np
import pandas as pd

from bandits.logs import columns
from bandits.logs.log import Log, check_size
from sims import Floats, InputError, Ints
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
    rewards = columns.filled(table, reward)
    log = Log(
        table.name,
        names,
        arms,
        rewards,
        columns.probabilities_in(table, probability) if probability else None,
        _features(roles, named, own.shape[1:], rewards),
        own,
        offered,
        _target(table, target) if target else None,
        _choices(table, choice, names) if choice else None,
        roles.notes(),
    )
    log.has_sure_features = bool(named.features) or not log.features.shape[1]
    for name, values in vars(log).items() if order is not None else ():
        if isinstance(values, np.ndarray):
            setattr(log, name, values[order])
    return log


def _features(roles: Roles, named: columns.Named, own: tuple[int, ...], rewards: Floats) -> Floats:
    table = roles.table
    if kept := table.find_all(named.features):
        if taken := [column for column in kept if column in roles]:
            raise InputError(
                f"Column {taken[0]!r} is {roles[taken[0]]}, so it cannot be a feature."
            )
        roles.update({column: "not used" for column in roles.free() if column not in kept})
    else:
        outcomes = [column for column in roles.free() if _is_outcome(table, column, rewards)]
        roles.update(dict.fromkeys(outcomes, "another outcome"))
    places = [column for column in roles.free() if is_named(column, "position|slot")]
    coding = choose_coding(roles, kept, [*listed(named.categories), *places], if_none=None)
    check_size(table.name, len(table), own[0], len(coding.is_measured), own[1])
    table.notes += [note for note in coding.notes if not note.startswith("Not used")]
    return coding.matrix(table)


def _is_outcome(table: Table, column: str, rewards: Floats) -> bool:
    """By its name, or since it is 0 or empty exactly where the reward is 0."""
    if is_named(column, columns.REWARDS, "revenue|profit|regret|loss|dwell(?: time)?"):
        return True
    is_paid = rewards != 0
    if table.kind(column) != "number" or not 5 <= is_paid.sum() <= len(rewards) - 5:
        return False
    with contextlib.suppress(InputError):  # which its coding reports
        return bool(((np.nan_to_num(table.numbers(column)) != 0) == is_paid).all())
    return False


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


def _target(table: Table, column: str) -> Floats:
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
