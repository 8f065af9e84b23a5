"""Tables read from files, as study files name them."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import sims
from experts.checks import Places, refuse_first
from experts.losses import AnyLoss, as_loss
from experts.panels.tables import Forecasts, Losses
from sims import Floats


@dataclass(frozen=True)
class TableFile(sims.Problem):
    """Base of a panel in a CSV, Excel or Parquet file.

    Columns are chosen and rows are ordered as by ``regretlab blend``, unless ``experts`` and
    ``date`` say otherwise. The result's notes list the columns taken.
    """

    file: sims.File
    experts: tuple[str, ...] = field(default=(), repr=False, kw_only=True)
    date: str | None = field(default=None, repr=False, kw_only=True)
    day_first: bool | None = field(default=None, repr=False, kw_only=True)
    switches: sims.Whole = field(default=0, repr=False, kw_only=True)

    def load(self) -> tuple[Forecasts | Losses, str]:
        raise NotImplementedError

    @functools.cached_property
    def loaded(self) -> tuple[Forecasts | Losses, str]:
        return self.load()

    def bind(self, policy: Any, horizon: int | None) -> sims.Match:
        panel, note = self.loaded
        match = panel.bind(policy, horizon)
        return replace(match, notes=(*match.notes, note))

    def read(self, target: str | None) -> tuple[Floats, Floats, Places, str]:
        """The rows that have an outcome, in order, and a sentence on the columns."""
        from experts.blending.columns import Roles, find_roles
        from experts.blending.intake import read_rows
        from sims.tables import read_table

        table = read_table(self.file)
        date = () if self.date is None else (self.date,)
        roles = find_roles(table, Roles(target, date, experts=self.experts))
        rows = read_rows(table, roles, self.day_first, None, None)[0]
        order = rows.times.argsort(kind="stable")
        order = order[~np.isnan(rows.outcomes[order])]
        if (is_shared := np.diff(rows.times[order]) == 0).any():
            raise sims.InputError(
                f"{table.place(order[is_shared.argmax() + 1])} shares its date with another row, "
                "so a race would look ahead; regretlab blend takes such files."
            )
        others = "".join(f" Not {name!r}: {why}." for name, why in roles.passed.items())
        note = f"Experts: {', '.join(roles.experts)}.{others}"
        places = Places(roles.experts, table.place).among(order)
        return rows.forecasts[order], rows.outcomes[order], places, note


@dataclass(frozen=True)
class ForecastFile(TableFile):
    """`Forecasts` from a file, whose column ``target`` holds the outcomes."""

    target: str = "y"
    loss: AnyLoss = "square"
    gradient: bool = True

    def load(self) -> tuple[Forecasts, str]:
        forecasts, outcomes, places, note = self.read(self.target)
        as_loss(self.loss).check(forecasts, outcomes, places)
        names = tuple(places.names)
        return Forecasts(forecasts, outcomes, self.loss, self.gradient, self.switches, names), note


@dataclass(frozen=True)
class LossFile(TableFile):
    """`Losses` from a file with a column for each expert."""

    def load(self) -> tuple[Losses, str]:
        losses, _, places, note = self.read(None)
        refuse_first(np.isnan(losses), losses, places, "but every loss is needed")
        return Losses(losses, self.switches, tuple(places.names)), note
