"""``experts.blend``: a better forecast from a table of forecasts."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

import sims
from experts.blending.ordering import edges_of, time_order
from experts.blending.replay import Series, due_rows, replay
from experts.checks import Places, as_outcomes, as_table, check_aligned, extent_of
from experts.losses import AnyLoss, Loss, as_loss
from experts.rules.base import Rule
from experts.rules.ml_poly import MLPoly
from sims import Floats, Ints, limits

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Fit:
    """What `blend` returns. Rows are in the order given; one with nobody awake is NaN."""

    predictions: Floats = field(repr=False)
    weights: Floats = field(repr=False)  # rows by experts: those behind each prediction
    names: tuple[str, ...] = field(repr=False)
    rule: Rule
    loss: Loss
    gradient: bool  # whether the gradient trick was used
    _series: Series = field(repr=False)
    _order: Ints | slice = field(repr=False)

    def summary(self, switches: int = 0) -> "pd.DataFrame":
        """The mean loss of the rule, each oracle and each expert, with the blend's on its rows."""
        from experts.scores import standings

        series, blended = self._series, self.predictions[self._order]
        totals = {self.rule.label: float(np.nansum(self.loss.of(blended, series.outcomes)))}
        table = series.forecasts, series.outcomes, self.loss, self.names
        switches = limits.whole("switches", switches, 0, limits.HORIZON)
        return standings(*table, totals, switches, series.groups, blended)


def blend(
    forecasts: Any,
    outcomes: Any,
    rule: Rule | None = None,
    loss: AnyLoss = "square",
    gradient: bool = True,
    *,
    delay: int = 0,
    dates: Any = None,
    by: Any = None,
    seed: int = 0,
    compiled: bool = True,
) -> Fit:
    """Forecast each row from the experts' forecasts, using only the outcomes of earlier rows.

    ``forecasts`` is rows by experts, NaN where an expert sleeps. A row whose outcome is NaN is
    forecast and not learnt. The rule is `MLPoly` unless given. ``gradient`` applies the gradient
    trick, where the loss and the rule allow it.

    Rows are taken in the order of ``dates``, or else of a pandas index of dates, or else as given.
    Rows that share a date are all forecast before any is learnt. An outcome is learnt ``delay``
    dates late. ``by`` has a label for each row, and blends each group apart.

    >>> blend([[0, 4], [0, 4], [0, 4]], [3, 3, None]).predictions.round(3).tolist()
    [2.0, 4.0, 2.571]
    """
    rule, measure = MLPoly() if rule is None else rule, as_loss(loss)
    delay = limits.whole("delay", delay, 0, limits.HORIZON)
    seed = limits.whole("seed", seed, 0, limits.SEED)
    check_aligned(forecasts, outcomes)
    table, names = as_table(forecasts, "forecasts")
    truth, places = as_outcomes(outcomes, len(table)), Places(names)
    has_sleepers = extent_of(table, places).has_gaps
    extent_of(truth, places)
    measure.check(table, truth, places)
    if dates is None and hasattr(forecasts, "iloc") and _holds_dates(forecasts.index):
        dates = forecasts.index
    order: Ints | slice = slice(None)
    edges, due = np.array([0, len(table)]), None
    if dates is not None or by is not None or delay:
        times = np.arange(len(table)) if dates is None else _ranks(dates, "dates", len(table))
        groups = np.zeros_like(times) if by is None else _ranks(by, "by", len(table))
        order = time_order(times, groups)
        edges, places = edges_of(groups[order]), places.among(order)
        due = due_rows(times[order], edges, delay)
    series = Series(table[order], truth[order], has_sleepers, edges, due)
    predictions, weights, used = replay(series, rule, measure, gradient, places, seed, compiled)
    if not isinstance(order, slice):
        back = order.argsort()
        predictions, weights = predictions[back], weights[back]
    return Fit(predictions, weights, names, rule, measure, used, series, order)


def _holds_dates(index: Any) -> bool:
    """Text counts too, since pandas.read_csv leaves dates as text unless asked."""
    if index.inferred_type == "string":
        return re.match(r"\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}", str(index[0])) is not None
    return index.inferred_type in ("datetime64", "datetime", "date", "period")


def _ranks(values: Any, what: str, rows: int) -> Ints:
    import pandas as pd

    if np.ndim(values) != 1 or len(values) != rows:
        raise sims.InputError(f"{what} should have one value for each of the {rows:,} rows.")
    labels = pd.Series(values)
    if what == "dates" and pd.api.types.is_string_dtype(labels.dropna()):
        try:  # sorting other spellings as text would put the future first
            labels = pd.to_datetime(labels, format="ISO8601", utc=True)
        except ValueError:
            raise sims.InputError(
                "The dates have text that is not like 2024-01-31; parse it with pandas.to_datetime."
            ) from None
    ranks: Ints = pd.factorize(labels, sort=what == "dates")[0].astype(np.int64)
    if ranks.min() < 0:
        raise sims.InputError(f"{what} has no value in row {ranks.argmin()}.")
    return ranks
