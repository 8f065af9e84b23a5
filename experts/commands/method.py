"""Blend the rows of a ledger, and score the blend: its point forecasts, its quantiles, or both."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from experts.commands.columns import BLEND
from experts.commands.ledger import POINT, Ledger
from experts.oracles.comparison import RowLosses, comparison, row_losses
from experts.oracles.standings import standings
from experts.panels.arrays import Places
from experts.panels.history import Series, bound_to_rows, replay
from experts.panels.losses import Loss, as_loss, kind_of
from experts.panels.time_order import horizons_of
from experts.protocol import Rule
from experts.quantiles.by_level import replay_levels, uncrossed
from experts.quantiles.scores import coverage, plain_blends, quantile_standings, row_scores
from experts.quantiles.tracking import tracked_radii
from experts.rules.crps_learning import CRPSLearning
from experts.rules.ml_poly import MLPoly
from sims import Floats, InputError
from sims.compiling.kernels import uncompiled_if
from sims.components import parameters

_FEW_FORECASTS, _FEW_UPDATES = 800_000, 50_000
_WIS = "weighted interval score"


@dataclass(frozen=True)
class Method:
    """What the user asked for. None is the default for the kind of forecast."""

    rule: Rule | None = None
    loss: Loss | None = None
    gradient: bool = True
    delay: int = 0
    interval: float | None = None  # the coverage to track, in per cent
    rivals: Sequence[Rule] = ()  # scored beside the rule
    suggested: Sequence[Rule] = ()  # likewise, but left out where they cannot play
    usual: Sequence[Rule] = ()  # suggested for point forecasts only
    switches: int = 0
    seed: int = 0
    compiled: bool | None = None
    is_whole: bool = True  # no more rows will come

    @property
    def point_rule(self) -> Rule:
        return MLPoly() if self.rule is None else self.rule

    @property
    def quantile_rule(self) -> Rule:
        return CRPSLearning() if self.rule is None else self.rule

    @property
    def point_loss(self) -> Loss:
        return self.loss or as_loss("square")

    def alone(self) -> "Method":
        return replace(self, interval=None, rivals=(), suggested=(), usual=(), switches=0)

    def options(self, levels: Floats) -> dict[str, str]:
        """The options that decide the forecasts."""
        options = {"--rule": _exactly(self.point_rule), "--loss": _exactly(self.point_loss)}
        options = options if POINT in levels else {}
        if levels[-1] != POINT:
            options["--rule, for quantiles,"] = _exactly(self.quantile_rule)
        if self.interval:
            options["--interval"] = f"{self.interval:g}"
        options["--no-gradient"] = "" if self.gradient else "on"
        return options | {"--delay": str(self.delay), "--seed": str(self.seed)}

    def check(self, rows: Ledger, levels: Floats, places: Places) -> None:
        if self.interval and len(levels) > (POINT in levels):
            raise InputError("--interval is for point forecasts, and these are quantiles.")
        if POINT in levels:
            self.point_loss.check(rows.forecasts[:, 0], rows.outcomes, places)
        elif self.switches or (self.loss and not _is_plain_pinball(self.loss, levels)):
            raise InputError(
                "Each quantile is scored by the pinball loss of its own level, so leave out "
                "--loss, --quantile and --switches; or pass --level none."
            )


def _is_plain_pinball(loss: Loss, levels: Floats) -> bool:
    level = getattr(loss, "quantile", None)
    return kind_of(loss) == "pinball" and (level == 0.5 or levels.tolist() == [level])


@dataclass(frozen=True)
class Blend:
    ledger: Ledger  # with every row issued
    levels: Floats
    predictions: Floats  # rows by levels, sorted
    described: list[str]
    measure: str
    losses: RowLosses  # of the point forecasts, if there are any
    scores: pd.DataFrame
    comparison: pd.DataFrame
    interval: float | None


def blended(
    method: Method, ledger: Ledger, levels: Floats, has_issues: bool, places: Places
) -> Blend:
    series = replace(ledger.series(method.delay, has_issues), is_whole=method.is_whole)
    edges, points = series.edges, int(POINT in levels)
    horizons = (
        horizons_of(ledger.times, ledger.issued_at, edges) if has_issues else 0 * ledger.fed_in
    )
    parts = []
    with uncompiled_if(method.compiled is None and _is_small(method, ledger.forecasts, points)):
        if points:
            parts.append(_points(method, _at(series, 0), places))
        if len(levels) > points:
            centres = parts[0].predictions if points else None
            parts.append(_quantiles(method, series, levels, centres, places))
        radii, described = ledger.radii, [part.described for part in parts]
        if method.interval:
            centres = parts[0].predictions[:, 0]
            tracked = tracked_radii(_at(series, 0), centres, horizons, method.interval / 100)
            radii = np.where(np.isnan(radii), tracked, radii)
            described.append(_tracking(method.interval, centres, radii, ledger.outcomes))
    main, scores = parts[0], parts[0].scores
    if len(parts) > 1:
        theirs = parts[1].scores.drop(columns="rows")
        theirs["name"] = theirs["name"].replace(parts[1].label, main.label)
        others = theirs[~theirs["name"].isin(scores["name"])].assign(rows=scores["rows"].max())
        scores = pd.concat(
            [scores.merge(theirs, "left", ["name", "kind"]), others], ignore_index=True
        )
    issued, weights, predictions = (
        np.concatenate([getattr(part, name) for part in parts], axis=1)
        for name in ("issued", "weights", "predictions")
    )
    weights = np.where(np.isnan(ledger.weights), weights, ledger.weights)
    done = replace(ledger, issued=issued, weights=weights, radii=radii)
    compared = comparison(
        main.losses, places.names, ledger.issued_at, horizons, ledger.groups, method.delay
    )
    results = main.measure, main.losses, scores, compared
    return Blend(done, levels, predictions, described, *results, method.interval)


@dataclass(frozen=True)
class _Part:
    label: str
    described: str
    measure: str
    issued: Floats
    weights: Floats
    predictions: Floats
    losses: RowLosses
    scores: pd.DataFrame


def _at(series: Series, levels: int | slice) -> Series:
    assert series.issued is not None
    forecasts = np.ascontiguousarray(series.forecasts[:, levels])
    has_sleepers = bool(np.isnan(forecasts).any())
    return replace(
        series, forecasts=forecasts, has_sleepers=has_sleepers, issued=series.issued[:, levels]
    )


def _raced(
    method: Method,
    rule: Rule,
    suggested: Sequence[Rule],
    series: Series,
    play: Callable[[Series, Rule], tuple[Floats, Floats, bool]],
) -> tuple[dict[str, Floats], Floats, str]:
    """Each rule's predictions, with the blend's first; the blend's weights; and its manner."""
    predictions, weights, used = play(series, rule)
    blends = {f"{BLEND}: {rule.label}" + ", gradient trick" * used: predictions}
    for rival in dict.fromkeys([*method.rivals, *suggested]):
        if rival != rule:
            with contextlib.suppress(*[InputError] * (rival not in method.rivals)):
                theirs, _, is_used = play(replace(series, issued=None), rival)
                blends[rival.label + ", gradient trick" * is_used] = theirs
    manner = f"with{'' if used else 'out'} the gradient trick"
    return (
        blends,
        weights,
        manner + f", and outcomes delayed by {method.delay:,}" * bool(method.delay),
    )


def _points(method: Method, series: Series, places: Places) -> _Part:
    loss, rule = method.point_loss, method.point_rule

    def play(rows: Series, rule: Rule) -> tuple[Floats, Floats, bool]:
        return replay(rows, rule, loss, method.gradient, places, method.seed, method.compiled)

    blends, weights, manner = _raced(method, rule, [*method.suggested, *method.usual], series, play)
    label, own = next(iter(blends.items()))
    totals = {
        name: float(np.nansum(loss.of(each, series.outcomes))) for name, each in blends.items()
    }
    table = series.forecasts, series.outcomes, loss, places.names
    return _Part(
        label,
        f"Rule: {rule.label} under {loss.label} loss, {manner}.",
        f"{loss.label} loss",
        issued=own[:, None],
        weights=weights[:, None],
        predictions=own[:, None],
        losses=row_losses(series.forecasts, own, series.outcomes, loss),
        scores=standings(*table, totals, method.switches, series.groups, own),
    )


def _quantiles(
    method: Method, whole: Series, all_levels: Floats, centres: Floats | None, places: Places
) -> _Part:
    """Bounds are kept on their side of the ``centres``, which are scored as the medians."""
    first, rule = int(centres is not None), method.quantile_rule
    series, levels = _at(whole, slice(first, None)), all_levels[first:]

    def play(rows: Series, rule: Rule) -> tuple[Floats, Floats, bool]:
        return replay_levels(
            rows, levels, rule, method.gradient, places, method.seed, method.compiled
        )

    def finished(issued: Floats) -> Floats:
        ordered = uncrossed(issued)
        if centres is None:
            return ordered
        is_beyond = np.where(levels < 0.5, ordered > centres, ordered < centres)
        return np.hstack([centres, np.where(is_beyond, centres, ordered)])

    raw, weights, manner = _raced(method, rule, method.suggested, series, play)
    blends = {name: finished(each) for name, each in raw.items()} | plain_blends(whole.forecasts)
    label, scored = next(iter(blends)), np.where(all_levels == POINT, 0.5, all_levels)
    forecasts = whole.forecasts
    if first:  # a point forecast with no bounds has no interval score
        forecasts = np.where(
            np.isnan(series.forecasts).all(axis=1, keepdims=True), np.nan, forecasts
        )
    losses = row_scores(forecasts, blends[label], series.outcomes, scored)
    what = "Bounds" if first else "Rule"
    return _Part(
        label,
        f"{what}: {rule.label} under the pinball loss of each of {len(levels):,} levels, {manner}.",
        _WIS,
        issued=raw[label],
        weights=weights,
        predictions=blends[label][:, first:],
        losses=losses,
        scores=quantile_standings(forecasts, series.outcomes, scored, places.names, blends, losses),
    )


def _tracking(percent: float, centres: Floats, radii: Floats, outcomes: Floats) -> str:
    said = f"{percent:g}% intervals, by quantile tracking"
    if not (rows := (~np.isnan(radii + outcomes)).sum()):
        return f"{said}: too few outcomes are known to score one."
    share = coverage((centres - radii)[:, None], (centres + radii)[:, None], outcomes)[0]
    return f"{said}, covered {share:.1%} of {rows:,} outcomes."


def _is_small(method: Method, forecasts: Floats, points: int) -> bool:
    """Whether plain Python takes at most a few seconds, which is less than compiling does.

    NumPy's time goes on each call, so it grows with the rows of numbers that a rule keeps.
    """
    rows, levels, experts = forecasts.shape
    if forecasts.size > _FEW_FORECASTS:
        return False
    others = [*method.rivals, *method.suggested]
    rules = [*dict.fromkeys([method.point_rule, *others, *method.usual])] * points
    rules += [*dict.fromkeys([method.quantile_rule, *others])] * (levels - points)
    with contextlib.suppress(InputError):  # which is reported later
        loss, gradient = method.point_loss, method.gradient
        sizes = {r: bound_to_rows(r, experts, loss, gradient, rows).memory() for r in set(rules)}
        updates = sum(1 + sizes[rule] / (20 * (experts + 16)) for rule in rules)
        return bool(rows * updates <= _FEW_UPDATES)
    return False


def _exactly(part: Rule | Loss) -> str:
    """A label that does not round its numbers."""
    values = [value for value in parameters(part).values() if isinstance(value, float)]
    rounded = [repr(value) for value in values if float(f"{value:g}") != value]
    return " ".join([part.label, *rounded])
