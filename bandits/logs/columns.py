"""The columns of a table with a row for each decision."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bandits.contextual.protocol import LARGEST
from sims import Flags, Floats, InputError, Ints
from sims.tables import Roles, Table
from sims.tables.cells import some
from sims.tables.names import is_named
from sims.tables.options import listed

ARMS = r"(?:arm|action|variant|variation|treatment|version|group|item|ad|banner)(?: id| name)?"
REWARDS = r"(?:is )?(?:reward|click|clicked|converted|conversion|outcome|purchased?|success)"
_PROBABILITIES = (
    r"propensity(?: score)?|pscore|(?:action|arm|logging|logged) (?:prob|probability)",
    "probability|prob",
)
_ARM_FEATURES = r".*affinity|arm feature \d+"
WAYS_WITH_NO_PROBABILITY = ("uniform", "estimate")


class Named(NamedTuple):
    """The columns that the user named."""

    arm: str | None = None
    reward: str | None = None
    probability: str | None = None
    features: Any = ()
    ignore: Any = ()
    categories: Any = ()
    arm_features: Any = ()  # the parts of their names before the arm's


def main_columns(roles: Roles, named: Named) -> tuple[str, str, str | None]:
    """Those of the arm, the reward and the probability."""
    table = roles.table
    if not len(table):
        raise InputError(f"{table.name} has no rows")
    is_way = named.probability in WAYS_WITH_NO_PROBABILITY and not table.first_of(named.probability)
    given = {
        "arm": named.arm,
        "reward": named.reward,
        "probability": None if is_way else named.probability,
    }
    found = {role: roles.one(f"the {role}", name) for role, name in given.items() if name}
    for role, usual in ("arm", [ARMS]), ("reward", [REWARDS]), ("probability", _PROBABILITIES):
        fitting = [column for column in roles.free() if is_named(column, *usual)]
        fitting = [column for column in fitting if is_named(column, role, "action")] or fitting
        if role in found or (role == "probability" and not fitting):
            continue
        if len(fitting) != 1:
            raise InputError(
                f"{table.name}: say which column holds the {role} with --{role}. It could be "
                f"{some(fitting or table.columns)}."
            )
        found[role] = roles.one(f"the {role}", fitting[0])
    return str(found["arm"]), str(found["reward"]), found.get("probability")


def arms_in(table: Table, column: str) -> tuple[list[str], Ints]:
    """The arms' names in order, and each row's arm."""
    import pandas as pd

    coded = table.cells(column).dictionary_encode()
    spellings, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    if all(re.fullmatch(r"(0|[1-9]\d*)([.,]0+)?", each) for each in spellings):
        labels = [re.split("[.,]", each)[0] for each in spellings]
    else:
        table.refuse(table.text(column) == "", f"{column} is empty; name the arm")
        codes, labels = pd.factorize(table.labels(column))
    names = sorted(set(labels), key=lambda name: (len(name) * name.isdecimal(), name))
    return names, pd.Index(names).get_indexer(labels)[codes]


def filled(table: Table, column: str) -> Floats:
    """Numbers, or yes and no, with no gaps."""
    if table.kind(column) == "text":
        flags = np.char.lower(table.text(column).astype(str))
        if np.isin(flags, ("true", "false", "yes", "no")).all():
            return np.isin(flags, ("true", "yes")).astype(float)
    values = table.numbers(column)
    table.refuse(np.isnan(values), f"{column} has no value; give one, or remove the row")
    table.refuse(np.abs(values) > LARGEST, "is past the limit of 1e100", column)
    return values


def probabilities_in(table: Table, column: str) -> Floats:
    values = filled(table, column)
    table.refuse((values <= 0) | (values > 1), "is not a probability in (0, 1]", column)
    return values


def offers_in(roles: Roles, arms: Sequence[str]) -> Flags | None:
    """Rows by arms, from columns such as ``offered_red``."""
    families = _families(roles, arms)
    for stem in families:
        if is_named(stem, "offered|available"):
            columns = roles.give("the arms on offer", families[stem])
            return np.column_stack([filled(roles.table, column) != 0 for column in columns])
    return None


def arm_features_in(roles: Roles, arms: Sequence[str], stems: Any) -> Floats:
    """Rows by arms by features, from columns such as ``price_red`` and ``price_blue``."""
    families, table = _families(roles, arms), roles.table
    stems = [part.strip() for stem in listed(stems) for part in stem.split(",")]
    if lacking := [stem for stem in stems if stem not in families]:
        raise InputError(
            f"{table.name} needs a column such as {lacking[0]}_{arms[0]} for each of its arms"
        )
    stems = stems or [stem for stem in families if is_named(stem, _ARM_FEATURES)]
    values = np.empty((len(table), len(arms), len(stems)))
    for place, stem in enumerate(stems):
        for arm, column in enumerate(roles.give("the arms' features", families[stem])):
            values[:, arm, place] = filled(table, column)
    return values


def _families(roles: Roles, arms: Sequence[str]) -> dict[str, list[str]]:
    """For each start of a name, its columns in the order of the arms, if every arm has one."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    known = set(arms)
    for column in roles.free():
        for cut in re.finditer("[_ .]", column):
            if column[cut.end() :] in known:
                found[column[: cut.start()]][column[cut.end() :]] = column
    return {
        stem: [each[arm] for arm in arms] for stem, each in found.items() if len(each) == len(arms)
    }
