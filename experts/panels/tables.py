"""A user's own table of forecasts or of losses."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

import sims
from experts.binding import for_rule
from experts.panels.arrays import (
    Extent,
    Places,
    as_outcomes,
    as_table,
    check_aligned,
    extent_of,
    refuse_first,
)
from experts.panels.base import LossPanel, Panel
from experts.panels.losses import AnyLoss, FaceValue, Loss, StandardLoss, as_loss, kind_of
from experts.protocol import Rule, check_rule
from experts.rules.rounds import Round
from experts.rules.voting_rule import VotingRule, never_wrong
from sims import Floats
from sims.numerics import vectors

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Forecasts(Panel):
    """Forecasts, rounds by experts, and the outcomes. A forecast that is NaN is asleep.

    ``gradient`` has rules learn from the loss's tangent, where the loss and the rule allow it,
    so that they compete with the best mix of experts. With ``switches``, regret is against the best
    sequence of experts that has so many. The horizon is the number of rows, unless less is given.
    Say ``constructed`` for a sequence made by rule: a score on it is exact, and gets no interval.
    """

    is_random = False

    forecasts: Any
    outcomes: Any = field(repr=False)
    loss: AnyLoss = "square"
    gradient: bool = True
    switches: sims.Whole = field(default=0, repr=False)
    names: tuple[str, ...] = field(default=(), repr=False)
    extents: tuple[Extent, Extent] = field(init=False, repr=False)
    constructed: bool = field(default=False, repr=False, kw_only=True)  # type: ignore[misc]

    def __post_init__(self) -> None:
        super().__post_init__()
        check_aligned(self.forecasts, self.outcomes)
        forecasts, names = _named_table(self.forecasts, "forecasts", self.names)
        outcomes, places = as_outcomes(self.outcomes, len(forecasts)), Places(names)
        extents = extent_of(forecasts, places), extent_of(outcomes, places)
        if extents[1].has_gaps:
            advice = "but a race needs every outcome; experts.blend forecasts rows that have none"
            refuse_first(np.isnan(outcomes), outcomes, places, advice)
        if extents[0].has_gaps and self.switches:
            advice = "but regret with switches needs every forecast"
            refuse_first(np.isnan(forecasts), forecasts, places, advice)
        as_loss(self.loss).check(forecasts, outcomes, places)
        vars(self).update(forecasts=forecasts, outcomes=outcomes, names=names, extents=extents)

    @property
    def label(self) -> str:
        plain = "" if self.gradient else ", gradient=False"
        return _label(self, self.forecasts, f", loss={as_loss(self.loss).label}{plain}")

    @property
    def experts(self) -> int:
        return len(self.names)

    def bind(self, policy: Rule, horizon: int | None) -> sims.Match:
        check_rule(policy)
        horizon = rounds_to_play(horizon, len(self.outcomes))
        forecasts, outcomes = self.forecasts[:horizon], self.outcomes[:horizon]
        advice, truth = self.extents
        checker = policy.having(_has_only_votes=advice.are_votes and truth.are_votes)
        checker.check(forecasts, outcomes, Places(self.names))
        setting = for_rule(self.describe(), policy)
        setting = setting.having(
            has_sleepers=advice.has_gaps,
            switches=min(self.switches, horizon - 1),
            span=_span(setting.scored_by, setting.uses_gradient, advice, truth),
            value_range=(min(advice.low, truth.low), max(advice.high, truth.high)),
        )
        if isinstance(policy, VotingRule):
            perfect = never_wrong(forecasts, outcomes)
            if advice.has_gaps:
                perfect = perfect[~np.isnan(forecasts[:, perfect]).any(axis=0)]
            is_perfect = int(len(perfect) > 0)
            setting = setting.having(has_votes=True, members=is_perfect, quorum=is_perfect)
        return self.match(policy, horizon, setting, self.forecasts)

    def advise(self, state: Any, t: int, forecasts: Floats, rng: np.random.Generator) -> None:
        vectors.copy(forecasts, self.forecasts[t])

    def reveal(self, state: Any, t: int, round: Round, rng: np.random.Generator) -> float:
        outcome: float = self.outcomes[t]
        return outcome

    def tables(self, curves: "pd.DataFrame") -> dict[str, "pd.DataFrame"]:
        return _standings(self, self.forecasts, self.outcomes, as_loss(self.loss), curves)


@dataclass(frozen=True, eq=False)
class Losses(LossPanel):
    """Losses, rounds by experts, in any range. The rest is as in `Forecasts`.

    Halving and the weighted majorities play on it if every loss is 0 or 1.
    """

    is_random = False

    matrix: Any
    switches: sims.Whole = field(default=0, repr=False)
    names: tuple[str, ...] = field(default=(), repr=False)
    extent: Extent = field(init=False, repr=False)
    constructed: bool = field(default=False, repr=False, kw_only=True)  # type: ignore[misc]

    def __post_init__(self) -> None:
        super().__post_init__()
        matrix, names = _named_table(self.matrix, "matrix", self.names)
        extent = extent_of(matrix, Places(names))
        if extent.has_gaps:
            advice = "but Losses needs every loss; experts can sleep in Forecasts"
            refuse_first(np.isnan(matrix), matrix, Places(names), advice)
        vars(self).update(matrix=matrix, names=names, extent=extent)

    @property
    def label(self) -> str:
        return _label(self, self.matrix, "")

    @property
    def experts(self) -> int:
        return len(self.names)

    def bind(self, policy: Rule, horizon: int | None) -> sims.Match:
        if isinstance(policy, VotingRule) and policy.is_symmetric:
            zeros = np.zeros(len(self.matrix))  # a loss of 1 is a vote for the wrong side
            votes = Forecasts(self.matrix, zeros, "absolute", False, self.switches, self.names)
            return votes.bind(policy, horizon)
        horizon = rounds_to_play(horizon, len(self.matrix))
        span, switches = self.extent.high - self.extent.low, min(self.switches, horizon - 1)
        setting = self.describe().having(span=span, switches=switches)
        return self.match(policy, horizon, setting, self.matrix)

    def losses(
        self, state: Any, t: int, weights: Floats, losses: Floats, rng: np.random.Generator
    ) -> None:
        vectors.copy(losses, self.matrix[t])

    def tables(self, curves: "pd.DataFrame") -> dict[str, "pd.DataFrame"]:
        return _standings(self, self.matrix, np.zeros(len(self.matrix)), FaceValue(), curves)


def _named_table(values: Any, what: str, given: tuple[str, ...]) -> tuple[Floats, tuple[str, ...]]:
    table, names = as_table(values, what)
    if given and len(given) != len(names):
        raise sims.InputError(f"names has {len(given)} entries for {len(names)} experts.")
    return table, given or names


def _label(panel: Forecasts | Losses, table: Floats, options: str) -> str:
    switches = f", switches={panel.switches}" if panel.switches else ""
    return f"{type(panel).__name__}({len(table):,} × {panel.experts:,}{options}{switches})"


def rounds_to_play(horizon: int | None, rows: int) -> int:
    if horizon is not None and horizon > rows:
        raise sims.InputError(f"the horizon is {horizon:,}, but the table has {rows:,} rows")
    return horizon or rows


def _span(loss: Loss, uses_gradient: bool, advice: Extent, truth: Extent) -> float:
    """A bound on the spread of one round's losses, from the corners of the data's range."""
    if not isinstance(loss, StandardLoss) or (kind_of(loss) == "percentage" and truth.low < 0):
        return 0.0
    if advice.low > advice.high:
        return 0.0
    corners = np.array([[advice.low], [advice.high]]), np.array([truth.low, truth.high])
    if uses_gradient:
        return float(np.abs(loss.slopes_of(*corners)).max()) * (advice.high - advice.low)
    return float(loss.of(*corners).max())


def _standings(
    panel: Forecasts | Losses, forecasts: Floats, outcomes: Floats, loss: Loss, curves: Any
) -> dict[str, "pd.DataFrame"]:
    from experts.oracles.standings import standings

    rounds = int(curves["step"].max())
    final = curves[(curves["step"] == rounds) & (curves["metric"] == "loss")]
    totals = dict(zip(final["policy"], final["mean"], strict=True))
    table = forecasts[:rounds], outcomes[:rounds]
    return {
        "Rules, oracles and experts": standings(*table, loss, panel.names, totals, panel.switches)
    }
