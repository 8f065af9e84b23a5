"""Outcomes that come in a table of their own, as a forecast hub publishes them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from experts.commands.levels import only_quantiles
from experts.commands.times import OUTCOME_DATE, moments
from experts.panels.time_order import codes_of, first_rows
from sims import Floats, InputError
from sims.tables import Roles, Table
from sims.tables.cells import Texts, some
from sims.tables.labels import key_of
from sims.tables.names import DATE, is_named

_OUTCOME = r"oracle value|observation|observed(?: value)?|truth|actuals?|y", r"value"
_VERSION = r"as of(?: date)?"
_MUST_SHARE = r"location|target|unique id"


@dataclass(frozen=True)
class Truth:
    table: Table
    column: str

    @property
    def name(self) -> str:
        """What the outcomes are called beside the forecasts, which may well be called "value"."""
        return "observed" if is_named(self.column, "value") else self.column

    def shares(self, column: str) -> bool:
        return self.table.first_of(column) not in (None, self.column)

    def outcomes(
        self, labels: Mapping[str, Texts], date: str, times: Floats, is_date: bool
    ) -> Floats:
        """For rows with these ``labels``, by column, and ``times``; NaN where there is none."""
        table, shared = self.table, [column for column in labels if self.shares(column)]
        for column in labels.keys() - shared:
            if is_named(column, _MUST_SHARE) and len(found := pd.unique(labels[column])) > 1:
                raise InputError(
                    f"{table.name} has no column {column!r}, and the forecasts are for "
                    f"{some([*found])}. Add that column, or blend one at a time."
                )
        dated = self._date(date)
        own = moments(table, dated) if is_date else table.numbers(dated)
        keys = [_keys(np.append(table.text(column), labels[column])) for column in shared]
        theirs, ours = np.split(codes_of(np.append(own, times), *keys), [len(table)])
        values, version = table.numbers(self.column), Roles(table).named(_VERSION)
        order = (
            np.argsort(-moments(table, version), kind="stable")
            if version
            else np.arange(len(table))
        )
        chosen = order[first_rows(theirs[order], ~np.isnan(values[order]))]
        versions = table.codes(version)[0] if version else np.zeros(len(table))
        is_current = versions == versions[chosen[theirs]]
        is_other = np.abs(values - values[chosen[theirs]]) > 0
        table.refuse(
            is_other & is_current & np.isin(theirs, ours),
            f"an earlier row has the same {some([dated, *shared])} and another {self.column}. "
            "Remove one, or give the forecasts the column that tells them apart",
        )
        is_found = ours < len(chosen)
        outcomes = np.full(len(ours), np.nan)
        outcomes[is_found] = values[chosen[ours[is_found]]]
        latest = f", at its latest {version}" * bool(version)
        table.notes.append(
            f"The outcomes are {self.column!r} in {table.name} (--target){latest}, matched by "
            f"{some([dated, *shared])}."
        )
        return outcomes

    def _date(self, name: str) -> str:
        roles = Roles(self.table, [self.column])
        dates = [c for c in roles.free("date") if not is_named(c, _VERSION)]
        found = self.table.first_of(name) or roles.named(OUTCOME_DATE, "date")
        if not (found or len(dates) == 1):
            raise InputError(f"{self.table.name} needs a column of dates called {name!r}.")
        return found or dates[0]


def find_truth(table: Table, target: str | None) -> Truth:
    table = only_quantiles(table, None)
    roles = Roles(table)
    numbers = [c for c in roles.free("number") if not is_named(c, DATE, _MUST_SHARE)]
    column = roles.one("the target", target, *_OUTCOME) or (len(numbers) == 1 and numbers[0])
    if not column:
        raise InputError(
            f"Name the column of outcomes in {table.name} with --target; it has "
            f"{some(table.columns)}."
        )
    return Truth(table, column)


def _keys(texts: Texts) -> Texts:
    """Location 04 is 4 and 4.0, as it is often saved."""
    codes, found = pd.factorize(texts)
    keys = [re.sub(r"^0*(\d+)(?:\.0)?$", r"\1", key_of(text, "merge")) for text in found]
    return np.asarray(np.array(keys, object)[codes])
