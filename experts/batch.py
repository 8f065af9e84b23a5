"""``experts.blend``: a better forecast from a table of forecasts."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

import sims
from experts.panels.arrays import Places, as_outcomes, as_table, check_aligned, extent_of
from experts.panels.history import Series, replay
from experts.panels.losses import AnyLoss, Loss, as_loss
from experts.panels.time_order import due_issues, due_rows, edges_of, time_order
from experts.protocol import Rule
from experts.rules.ml_poly import MLPoly
from sims import Floats, Ints
from sims.engine import limits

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
        from experts.oracles.standings import standings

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
    issued: Any = None,
    by: Any = None,
    seed: int = 0,
    compiled: bool | None = None,
) -> Fit:
    """Forecast each row from the experts' forecasts, using only the outcomes of earlier rows.

    ``forecasts`` is rows by experts, NaN where an expert sleeps. A row whose outcome is NaN is
    forecast and not learnt. The rule is `MLPoly` unless given. ``gradient`` applies the gradient
    trick, where the loss and the rule allow it.

    Rows are taken in the order of ``dates``, or else of a pandas index of dates, or else as given.
    Rows that share a date are all forecast before any is learnt. An outcome is learnt ``delay``
    dates late. Where forecasts look several dates ahead, ``issued`` has for each row the last
    date whose outcome it knew. ``by`` has a label for each row, and blends each group apart.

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
    if issued is not None and dates is None:
        raise sims.InputError("issued goes with dates: give the date that each forecast is for.")
    if dates is not None or by is not None or delay:
        rows = np.arange(len(table))
        given = {"dates": rows if dates is None else dates, "issued": issued}
        times, *issues = _ranks({k: v for k, v in given.items() if v is not None}, len(table))
        groups = 0 * rows if by is None else _ranks({"by": by}, len(table))[0]
        order = time_order(times, groups, *issues)
        edges, places, times = edges_of(groups[order]), places.among(order), times[order]
        due = (
            due_issues(times, issues[0][order], times, edges, delay)
            if issues
            else due_rows(times, edges, delay)
        )
    series = Series(table[order], truth[order], has_sleepers, edges, due)
    predictions, weights, used = replay(series, rule, measure, gradient, places, seed, compiled)
    if not isinstance(order, slice):
        back = order.argsort()
        predictions, weights = predictions[back], weights[back]
    return Fit(predictions, weights, names, rule, measure, used, series, order)


def _holds_dates(index: Any) -> bool:
    """Text counts too, since pandas.read_csv leaves dates as text unless asked."""
    if index.inferred_type == "string":
        from sims.tables import as_table

        return as_table(index.to_frame(name="when")).kind("when") == "date"
    return index.inferred_type in ("datetime64", "datetime", "date", "period")


def _ranks(given: dict[str, Any], rows: int) -> Ints:
    """For each array, its values' places among those of all the arrays."""
    import pandas as pd

    arrays = []
    for what, values in given.items():
        if np.ndim(values) != 1 or len(values) != rows:
            raise sims.InputError(f"{what} should have one value for each of the {rows:,} rows.")
        labels = pd.Series(values)
        if labels.isna().any():
            raise sims.InputError(f"{what} has no value in row {labels.isna().argmax()}.")
        is_spelt = pd.api.types.is_string_dtype(labels)  # sorting text could put the future first
        if what != "by" and (is_spelt or (len(given) > 1 and labels.dtype.kind not in "iuf")):
            from sims.tables import as_table

            try:
                labels = pd.Series(as_table(labels.to_frame(what), "blend").dates(what))
            except sims.InputError as error:
                raise sims.InputError(f"{error} Or parse them with pandas.to_datetime.") from None
        arrays.append(labels)
    if len({labels.dtype.kind == "M" for labels in arrays}) > 1:
        raise sims.InputError("dates and issued should both be dates, or both be numbers.")
    ranks = pd.factorize(pd.concat(arrays), sort="by" not in given)[0]
    return np.asarray(ranks, np.int64).reshape(len(given), rows)
