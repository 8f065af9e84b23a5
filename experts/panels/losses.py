"""What a forecast costs once the outcome is known."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

import sims
from experts.panels.arrays import Places, refuse_first
from sims import Floats
from sims.numerics.fused import fused
from sims.plugins.mistakes import refuse_mistakes
from sims.report.phrases import nearest

LOSS_NAMES = ("square", "absolute", "percentage", "pinball", "log", "zero_one")
_SUREST = 1e-15  # log loss takes no probability closer to 0 or 1
_WORTH_COMPILING = 100_000  # forecasts


@dataclass(frozen=True)
class Loss(sims.Component):
    """Base of a loss. Write ``value``; add ``slope`` if it is convex, for the gradient trick."""

    _bypassed_by: ClassVar = {"value": ("slope", "charge")}

    def value(self, forecast: float, outcome: float) -> float:
        raise NotImplementedError

    def slope(self, forecast: float, outcome: float) -> float:
        """The derivative of ``value`` in the forecast."""
        return math.nan

    @property
    def is_convex(self) -> bool:
        return type(self).slope is not Loss.slope

    def charge(self, totals: Floats, forecasts: Floats, outcome: float) -> None:
        """Add each forecast's loss to its total."""
        for k in range(len(totals)):
            totals[k] += self.value(forecasts[k], outcome)

    def of(self, forecasts: Floats, outcomes: Floats) -> Floats:
        """``value`` over arrays that broadcast together; NaN where either is missing."""
        return self._elementwise(_values, forecasts, outcomes)

    def slopes_of(self, forecasts: Floats, outcomes: Floats) -> Floats:
        return self._elementwise(_slopes, forecasts, outcomes)

    def check(self, forecasts: Floats, outcomes: Floats, places: Places) -> None:
        """Raise InputError at the first value that this loss cannot score."""

    def _elementwise(self, function: Any, forecasts: Floats, outcomes: Floats) -> Floats:
        forecasts, outcomes = np.broadcast_arrays(forecasts, outcomes)
        known = ~(np.isnan(forecasts) | np.isnan(outcomes))
        kernel = sims.Kernel(function, self, compiled=forecasts.size > _WORTH_COMPILING)
        result = np.full(forecasts.shape, np.nan)
        result[known] = kernel(forecasts[known], outcomes[known])
        return result


def _values(loss: Loss, forecasts: Floats, outcomes: Floats) -> Floats:
    return np.array([float(loss.value(forecasts[i], outcomes[i])) for i in range(len(outcomes))])


def _slopes(loss: Loss, forecasts: Floats, outcomes: Floats) -> Floats:
    return np.array([float(loss.slope(forecasts[i], outcomes[i])) for i in range(len(outcomes))])


@dataclass(frozen=True)
class StandardLoss(Loss):
    """The built-in losses. They are one class, so that a rule is compiled once for them all.

    The formulas take numbers or arrays alike.
    """

    kind: Literal["square", "absolute", "percentage", "pinball", "log", "zero_one"]
    quantile: sims.OpenProbability = 0.5

    @property
    def label(self) -> str:
        return f"pinball({self.quantile:g})" if self.kind == "pinball" else self.kind

    @property
    def is_convex(self) -> bool:
        return self.kind != "zero_one"

    @property
    def is_piecewise_linear(self) -> bool:
        return self.kind in ("absolute", "percentage", "pinball")

    def unit_costs(self, outcome: Any) -> tuple[Any, Any]:
        """What a piecewise linear loss charges for one unit too low, and for one too high."""
        if self.kind == "pinball":
            return self.quantile, 1 - self.quantile
        cost = 1 / abs(outcome) if self.kind == "percentage" else 1.0
        return cost, cost

    def value(self, forecast: Any, outcome: Any) -> Any:
        error = forecast - outcome
        if self.kind == "square":
            return error * error
        if self.kind == "log":
            yes, no = _clipped(forecast), _clipped(1 - forecast)
            return -outcome * np.log(yes) - (1 - outcome) * np.log(no)
        if self.kind == "zero_one":  # a forecast of exactly one half is a coin toss
            return (abs(error) > 0.5) + 0.5 * (abs(error) == 0.5)
        under, over = self.unit_costs(outcome)
        return error * (over * (error > 0) - under * (error < 0))

    def slope(self, forecast: Any, outcome: Any) -> Any:
        error = forecast - outcome
        if self.kind == "square":
            return 2 * error
        if self.kind == "log":
            return (1 - outcome) / _clipped(1 - forecast) - outcome / _clipped(forecast)
        if self.kind == "pinball":
            return (error > 0) - self.quantile
        under, over = self.unit_costs(outcome)
        return over * (error > 0) - under * (error < 0)

    def charge(self, totals: Floats, forecasts: Floats, outcome: float) -> None:
        if self.kind == "square":
            _charge_squares(totals, forecasts, outcome)
        else:
            self._charge_any(totals, forecasts, outcome)

    @sims.compile_options(inline=False)
    def _charge_any(self, totals: Floats, forecasts: Floats, outcome: float) -> None:
        if self.is_kinked:
            under, over = self.unit_costs(outcome)
            _charge_kinked(totals, forecasts, outcome, under, over)
        else:
            Loss.charge(self, totals, forecasts, outcome)

    @property
    def is_kinked(self) -> int:
        """As a number, which unlike a flag is read at run time."""
        return int(self.is_piecewise_linear)

    def of(self, forecasts: Floats, outcomes: Floats) -> Floats:
        losses: Floats = self.value(forecasts, outcomes)
        if self.kind == "zero_one":
            losses[np.isnan(forecasts - outcomes)] = np.nan
        return losses

    def slopes_of(self, forecasts: Floats, outcomes: Floats) -> Floats:
        return np.asarray(self.slope(forecasts, outcomes))

    def check(self, forecasts: Floats, outcomes: Floats, places: Places) -> None:
        if self.kind == "percentage":
            advice = "which percentage loss divides by; use absolute loss, or leave it empty"
            refuse_first(outcomes == 0, outcomes, places, advice)
        if self.kind in ("log", "zero_one"):
            for values in (outcomes, forecasts):
                advice = f"but {self.kind} loss needs values from 0 to 1"
                refuse_first((values < 0) | (values > 1), values, places, advice)
        if self.kind == "zero_one":
            advice = "but zero_one loss needs outcomes of 0 or 1"
            refuse_first((outcomes > 0) & (outcomes < 1), outcomes, places, advice)


@fused
def _charge_squares(totals: Floats, forecasts: Floats, outcome: float) -> None:
    totals += (forecasts - outcome) * (forecasts - outcome)


@fused
def _charge_kinked(
    totals: Floats, forecasts: Floats, outcome: float, under: float, over: float
) -> None:
    errors = forecasts - outcome
    totals += errors * np.where(errors > 0, over, -under)


def _clipped(probability: Any) -> Any:
    return np.maximum(probability, _SUREST)


@dataclass(frozen=True)
class Pinball(StandardLoss):
    """The loss whose best forecast is a quantile: ``(1[y < x] - quantile) (x - y)``."""

    kind: Literal["pinball"] = field(default="pinball", init=False)


@dataclass(frozen=True)
class FunctionLoss(Loss):
    """A plain function of the forecast and the outcome. It has no slope."""

    function: Callable[[float, float], float]

    @property
    def label(self) -> str:
        return getattr(self.function, "__name__", "own")

    def value(self, forecast: float, outcome: float) -> float:
        return self.function(forecast, outcome)


@dataclass(frozen=True)
class FaceValue(Loss):
    """Makes a table of losses a table of forecasts: each "forecast" is its own loss."""

    def value(self, forecast: Any, outcome: Any) -> Any:
        return forecast

    def slope(self, forecast: float, outcome: float) -> float:
        return 1.0

    def of(self, forecasts: Floats, outcomes: Floats) -> Floats:
        return forecasts


AnyLoss: TypeAlias = str | Loss | Callable[[float, float], float]


def as_loss(loss: AnyLoss) -> Loss:
    """The loss that a name, a function or a ``Loss`` stands for."""
    if type(loss) is Pinball:
        return StandardLoss("pinball", loss.quantile)
    if isinstance(loss, Loss):
        refuse_mistakes(loss)
        return loss
    if isinstance(loss, type):
        raise sims.InputError(f"loss is the class {loss.__name__}; write {loss.__name__}()")
    if callable(loss):
        return FunctionLoss(loss)
    name: Any = str(loss).lower().replace("-", "_").replace("0/1", "zero_one")
    if name not in LOSS_NAMES:
        close = nearest(name, LOSS_NAMES)
        hint = f"did you mean {close!r}? Use" if close else "use"
        raise sims.InputError(f"No loss is called {loss!r}; {hint} {', '.join(LOSS_NAMES)}.")
    return StandardLoss(name)


def kind_of(loss: Loss) -> str:
    """The name of a built-in loss, or an empty string."""
    return loss.kind if isinstance(loss, StandardLoss) else ""
