"""One round of the game, as simulations and blends both play it."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

import sims
from experts.panels.losses import Loss, StandardLoss
from sims import Floats
from sims.numerics import vectors
from sims.numerics.fused import Total, fused
from sims.numerics.memory import zeros

# A mean of equal forecasts can miss them by rounding. Rules that have no unit would take that
# rounding for a signal, so numbers this close count as equal.
ROUNDING = 1e-14


@dataclass
class Round(sims.State):
    """What a rule sees. ``choose`` writes ``weights``; the fields below it are for ``update``."""

    forecasts: Floats  # a sleeper's is 0 in ``choose``, and the rule's own in ``update``
    awake: Floats  # 1 or 0
    weights: Floats
    regrets: Floats  # the rule's loss less each expert's, 0 for a sleeper
    prediction: float
    outcome: float
    own_loss: float  # like the regrets, linearised under the gradient trick
    t: int  # 1 more than the rounds learnt so far
    sleepers: int

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "weights" and name in vars(self):
            self._assign_weights(value)
        else:
            vars(self)[name] = value

    def _assign_weights(self, weights: Any) -> None:
        """``round.weights = x`` copies, so that scaling the weights later leaves x as it is."""
        if len(weights) != len(self.weights):
            raise sims.PluginError("choose gave {} weights", len(weights))
        for k in range(len(weights)):
            self.weights[k] = weights[k]

    def find_sleepers(self) -> None:
        """Put to sleep the experts whose forecast is NaN."""
        self.sleepers = int(_put_to_sleep(self.forecasts, self.awake))

    def stand_in(self, forecast: float) -> None:
        """Give every sleeper this forecast."""
        if self.sleepers:
            with_stand_in(self.forecasts, self.forecasts, self.awake, forecast)


@fused
def _put_to_sleep(forecasts: Floats, awake: Floats) -> Total:
    is_number = forecasts == forecasts
    awake[:], forecasts[:] = np.where(is_number, 1.0, 0.0), np.where(is_number, forecasts, 0.0)
    return (1 - awake).sum()


@fused
def with_stand_in(row: Floats, forecasts: Floats, awake: Floats, forecast: float) -> None:
    """Write the forecasts in ``row``, with this one for every sleeper."""
    row[:] = np.where(awake == 0, forecast, forecasts)


def new_round(experts: int) -> Round:
    forecasts, weights, regrets = zeros(experts), zeros(experts), zeros(experts)
    awake = zeros(experts)
    vectors.fill(awake, 1.0)
    return Round(forecasts, awake, weights, regrets, 0.0, 0.0, 0.0, 1, 0)


class Forecaster(Protocol):
    """The part of a rule that makes a forecast."""

    @property
    def convex(self) -> bool: ...

    def choose(self, state: Any, round: Round, rng: Any) -> None: ...

    def predict(self, state: Any, round: Round, mean: float, rng: Any) -> float: ...


def issue(rule: Forecaster, state: Any, round: Round, rng: Any) -> None:
    """Have ``rule`` set the round's weights and its prediction. Somebody must be awake."""
    rule.choose(state, round, rng)
    if rule.convex:  # noqa: SIM108 (the branch ruled out is not compiled)
        mean = normalise(round)
    else:
        mean = vectors.dot(round.weights, round.forecasts)
    round.prediction = rule.predict(state, round, mean, rng)
    if not math.isfinite(round.prediction):
        raise sims.PluginError(
            "the prediction in round {} is {}: a weight or a loss is not finite",
            round.t,
            round.prediction,
        )


def normalise(round: Round) -> float:
    """Make the weights of the awake sum to 1, and return the weighted mean of the forecasts."""
    weights = round.weights
    if round.sleepers:
        vectors.multiply(weights, round.awake)
    mass, mixed, least = vectors.weighted_sums(weights, round.forecasts)
    if least < 0:
        raise sims.PluginError(
            "a weight in round {} is negative; if that is meant, declare convex = False", round.t
        )
    if mass < 1e-300:
        mass, mixed = _spread_evenly(round)
    vectors.scale(weights, 1 / mass)
    return mixed / mass


@sims.compile_options(inline=False)
def _spread_evenly(round: Round) -> tuple[float, float]:
    vectors.copy(round.weights, round.awake)
    return float(len(round.awake) - round.sleepers), vectors.total(round.forecasts)


@dataclass(frozen=True)
class Judge(sims.Component):
    """Works out the regrets that a rule learns from."""

    measure: Loss
    linearised: int  # the gradient trick: a number, so that one compiled loop serves both ways

    @property
    def is_square(self) -> int:
        return int(type(self.measure) is StandardLoss and self.measure.kind == "square")

    @sims.compile_options(inline=False)
    def _slope_when_right(self, outcome: float) -> float:
        return self.measure.slope(outcome, outcome)

    def slope(self, prediction: float, outcome: float) -> float:
        if abs(prediction - outcome) > ROUNDING * abs(prediction):
            return self.measure.slope(prediction, outcome)
        return self._slope_when_right(outcome)

    def settle(self, round: Round) -> float:
        """Have the sleepers follow the prediction, and fill in ``own_loss``.

        Gives the loss's slope, which only the gradient trick needs.
        """
        prediction, outcome, slope = round.prediction, round.outcome, 0.0
        round.stand_in(prediction)
        if self.linearised:
            slope = self.slope(prediction, outcome)
            round.own_loss = slope * prediction
        else:
            round.own_loss = self.measure.value(prediction, outcome)
        if not math.isfinite(round.own_loss):
            raise sims.PluginError("the loss or its slope is not finite in round {}", round.t)
        return slope

    def write_regrets(self, round: Round, slope: float) -> None:
        """Fill in the ``regrets`` of a round that is settled."""
        forecasts, regrets = round.forecasts, round.regrets
        prediction, outcome = round.prediction, round.outcome
        rounding = ROUNDING * abs(prediction)
        if self.linearised:
            _linearise(regrets, forecasts, prediction, slope, rounding)
        elif self.is_square:
            _compare_squares(regrets, forecasts, prediction, outcome, round.own_loss, rounding)
        else:
            vectors.fill(regrets, -round.own_loss)
            self.measure.charge(regrets, forecasts, outcome)
            _negate(regrets, forecasts, prediction, rounding)


@fused
def _compare_squares(
    regrets: Floats,
    forecasts: Floats,
    prediction: float,
    outcome: float,
    own: float,
    rounding: float,
) -> None:
    errors = forecasts - outcome
    regrets[:] = np.where(abs(prediction - forecasts) > rounding, own - errors * errors, 0.0)


@fused
def _linearise(
    regrets: Floats, forecasts: Floats, prediction: float, slope: float, rounding: float
) -> None:
    gaps = prediction - forecasts
    regrets[:] = np.where(abs(gaps) > rounding, slope * gaps, 0.0)


@fused
def _negate(regrets: Floats, forecasts: Floats, prediction: float, rounding: float) -> None:
    regrets[:] = np.where(abs(prediction - forecasts) > rounding, -regrets, 0.0)
