"""``experts.blend`` and ``blend_quantiles``: a better forecast from a table of forecasts."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

import sims
from experts.panels.arrays import (
    Places,
    as_outcomes,
    as_quantiles,
    as_table,
    check_aligned,
    extent_of,
)
from experts.panels.history import Series, replay
from experts.panels.losses import AnyLoss, Loss, as_loss
from experts.panels.time_order import due_issues, due_rows, edges_of, horizons_of, time_order
from experts.protocol import Rule
from experts.rules.crps_learning import CRPSLearning
from experts.rules.ml_poly import MLPoly
from sims import Floats, Ints
from sims.engine import limits

if TYPE_CHECKING:
    import pandas as pd

    from experts.oracles.comparison import RowLosses


@dataclass(frozen=True, eq=False)
class Fit:
    """What `blend` returns. Rows are in the order given; one with nobody awake is NaN."""

    predictions: Floats = field(repr=False)
    weights: Floats = field(repr=False)  # rows by experts: those behind each prediction
    names: tuple[str, ...] = field(repr=False)
    rule: Rule
    loss: Loss
    gradient: bool  # whether the gradient trick was used
    _rows: "_Rows" = field(repr=False)

    def summary(self, switches: int = 0) -> "pd.DataFrame":
        """The mean loss of the rule, each oracle and each expert, with the blend's on its rows."""
        from experts.oracles.standings import standings

        series, blended = self._rows.series, self.predictions[self._rows.order]
        totals = {self.rule.label: float(np.nansum(self.loss.of(blended, series.outcomes)))}
        table = series.forecasts, series.outcomes, self.loss, self.names
        switches = limits.whole("switches", switches, 0, limits.HORIZON)
        return standings(*table, totals, switches, series.groups, blended)

    def comparison(self) -> "pd.DataFrame":
        """The blend's loss over the plain mean's and the best expert's, with 95% intervals."""
        from experts.oracles.comparison import row_losses

        series, blended = self._rows.series, self.predictions[self._rows.order]
        losses = row_losses(series.forecasts, blended, series.outcomes, self.loss)
        return self._rows.compared(losses, self.names)

    def interval(self, coverage: float = 0.9) -> tuple[Floats, Floats]:
        """Each row's lower and upper bound, by quantile tracking; NaN for the first few."""
        from experts.quantiles.tracking import tracked_radii

        if not 0 < coverage < 1:
            raise sims.InputError(f"coverage should be between 0 and 1, not {coverage!r}.")
        rows = self._rows
        radii = tracked_radii(rows.series, self.predictions[rows.order], rows.horizons, coverage)
        radii = rows.restored(radii)
        return self.predictions - radii, self.predictions + radii


@dataclass(frozen=True, eq=False)
class QuantileFit:
    """What `blend_quantiles` returns. Rows are in the order given."""

    predictions: Floats = field(repr=False)  # rows by levels, rising in each row
    weights: Floats = field(repr=False)  # rows by levels by experts, before the sorting
    levels: Floats = field(repr=False)
    names: tuple[str, ...] = field(repr=False)
    rule: Rule
    _rows: "_Rows" = field(repr=False)

    def summary(self) -> "pd.DataFrame":
        """The weighted interval score and the coverage of the blend and of each expert."""
        from experts.quantiles.scores import plain_blends, quantile_standings

        series = self._rows.series
        blends = {self.rule.label: self.predictions[self._rows.order]}
        blends |= plain_blends(series.forecasts)
        table = series.forecasts, series.outcomes, self.levels, self.names
        return quantile_standings(*table, blends, self._scores())

    def comparison(self) -> "pd.DataFrame":
        """The blend's score over the plain mean's and the best expert's, with 95% intervals."""
        return self._rows.compared(self._scores(), self.names)

    def _scores(self) -> "RowLosses":
        from experts.quantiles.scores import row_scores

        series, blended = self._rows.series, self.predictions[self._rows.order]
        return row_scores(series.forecasts, blended, series.outcomes, self.levels)


@dataclass(frozen=True)
class _Rows:
    """The rows in the order of forecasting, which ``order`` gives."""

    series: Series
    places: Places
    order: Ints | slice = field(default_factory=lambda: slice(None))
    times: Ints | None = None
    issues: Ints | None = None
    groups: Any = None
    delay: int = 0

    @property
    def horizons(self) -> Ints:
        if self.issues is None:
            return np.ones(len(self.series.outcomes), np.int64)
        return horizons_of(self.times, self.issues, self.series.edges)

    def restored(self, values: Floats) -> Floats:
        return values if isinstance(self.order, slice) else values[self.order.argsort()]

    def compared(self, losses: "RowLosses", names: tuple[str, ...]) -> "pd.DataFrame":
        from experts.oracles.comparison import comparison

        dates = np.arange(len(losses.blend)) if self.times is None else self.times
        groups = None if self.groups is None else np.asarray(self.groups, str)[self.order]
        return comparison(losses, names, dates, self.horizons, groups, self.delay)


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
    seed = limits.whole("seed", seed, 0, limits.SEED)
    check_aligned(forecasts, outcomes)
    table, names = as_table(forecasts, "forecasts")
    truth = as_outcomes(outcomes, len(table))
    if dates is None and hasattr(forecasts, "iloc") and _holds_dates(forecasts.index):
        dates = forecasts.index
    rows = _in_order(table, truth, Places(names), delay, dates, issued, by)
    measure.check(table, truth, Places(names))
    *played, used = replay(rows.series, rule, measure, gradient, rows.places, seed, compiled)
    predictions, weights = map(rows.restored, played)
    return Fit(predictions, weights, names, rule, measure, used, rows)


def blend_quantiles(
    forecasts: Any,
    outcomes: Any,
    levels: Any,
    rule: Rule | None = None,
    gradient: bool = True,
    *,
    delay: int = 0,
    dates: Any = None,
    issued: Any = None,
    by: Any = None,
    seed: int = 0,
    compiled: bool | None = None,
) -> QuantileFit:
    """Blend quantile forecasts, each level under its own pinball loss, so that they never cross.

    ``forecasts`` is rows by ``levels`` by experts, or a dict with each expert's rows by levels.
    The rule is `CRPSLearning` unless given. The rest is as in `blend`.

    >>> models = {"narrow": [[4, 6]] * 2, "wide": [[0, 10]] * 2}
    >>> blend_quantiles(models, [9, None], [0.1, 0.9]).predictions.round(2).tolist()
    [[2.0, 8.0], [2.49, 8.49]]
    """
    from experts.quantiles.by_level import checked_levels, replay_levels, uncrossed

    rule = CRPSLearning() if rule is None else rule
    seed = limits.whole("seed", seed, 0, limits.SEED)
    table, names = as_quantiles(forecasts)
    levels, truth = checked_levels(levels, table.shape[1]), as_outcomes(outcomes, len(table))
    rows = _in_order(table, truth, Places(names), delay, dates, issued, by)
    played = replay_levels(rows.series, levels, rule, gradient, rows.places, seed, compiled)
    predictions, weights = map(rows.restored, played[:2])
    return QuantileFit(uncrossed(predictions), weights, levels, names, rule, rows)


def _in_order(
    table: Floats, truth: Floats, places: Places, delay: int, dates: Any, issued: Any, by: Any
) -> _Rows:
    delay = limits.whole("delay", delay, 0, limits.HORIZON)
    has_sleepers = extent_of(table, places).has_gaps
    extent_of(truth, places)
    if issued is not None and dates is None:
        raise sims.InputError("issued goes with dates: give the date that each forecast is for.")
    if dates is None and by is None and not delay:
        return _Rows(Series(table, truth, has_sleepers, np.array([0, len(table)]), None), places)
    rows = np.arange(len(table))
    given = {"dates": rows if dates is None else dates, "issued": issued}
    times, *issues = _ranks({k: v for k, v in given.items() if v is not None}, len(table))
    groups = 0 * rows if by is None else _ranks({"by": by}, len(table))[0]
    order = time_order(times, groups, *issues)
    edges, times, made = edges_of(groups[order]), times[order], issues[0][order] if issues else None
    due = due_issues(times, made, times, edges, delay) if issues else due_rows(times, edges, delay)
    series = Series(table[order], truth[order], has_sleepers, edges, due)
    return _Rows(series, places.among(order), order, times, made, by, delay)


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
