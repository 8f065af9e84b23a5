"""Online logistic regression, with an independent normal belief about each weight."""

from dataclasses import dataclass

import numpy as np

from bandits.contextual.models.base import RewardModel, check_sizes
from bandits.contextual.models.linear import Penalty
from bandits.contextual.protocol import Context
from bandits.setting import Setting
from sims import Floats, Ints, State, derived
from sims.numerics.exponentials import exp, logistic
from sims.numerics.fused import fused
from sims.numerics.vectors import fill

_WIDEST = 10.0  # of the variance that one feature gives the log-odds


@dataclass
class Beliefs(State):
    """A row for each arm."""

    means: Floats
    variances: Floats

    def moments(self, row: int, features: Floats) -> tuple[float, float]:
        """The mean and variance of the weights times the features."""
        return _moments(self.means[row], self.variances[row], features)


@dataclass
class Weights(State):
    own: Beliefs
    shared: Beliefs
    predictions: Floats


@dataclass(frozen=True)
class LogisticModel(RewardModel):
    """Each arm has its own weights on the context, and all share those on the arms' features.

    A weight starts as N(0, 1 / ``penalty``). After each reward the means move to the posterior's
    mode, and each precision grows by ``x² p (1 - p)``. A precision under ``x² / 10`` is first
    raised to that.

    Chapelle and Li (2011), Advances in Neural Information Processing Systems 24, algorithm 3.
    """

    penalty: Penalty = 1.0
    arm_features: int = derived(0)

    needs_rewards = "unit"

    @property
    def has_shared(self) -> bool:
        return self.arm_features > 0

    def bind(self, setting: Setting) -> "LogisticModel":
        setting.reserve_numbers(2 * setting.tell("arms") * setting.features)
        return self.having(arm_features=setting.arm_features)

    def start(self, arms: int, features: int) -> Weights:
        own = _new_beliefs(arms, features, 1 / self.penalty)
        return Weights(own, _new_beliefs(1, self.arm_features, 1 / self.penalty), np.zeros(arms))

    def predict(self, state: Weights, context: Context) -> Floats:
        self.check(state, context, 0)
        for arm in range(len(context.offered)):
            state.predictions[arm] = logistic(self._log_odds(state, context, arm)[0])
        return state.predictions

    def learn(
        self, state: Weights, context: Context, arm: int, reward: float, weight: float
    ) -> None:
        self.check(state, context, arm)
        own, shared = state.own, state.shared
        mean, variance = self._log_odds(state, context, arm)
        if variance > _WIDEST:
            _temper(own.variances[arm], context.features)
            if self.has_shared:
                _temper(shared.variances[0], context.arm_features[arm])
            mean, variance = self._log_odds(state, context, arm)
        mode = _mode(mean, weight * variance, reward)
        chance, rest = _chances(mode)
        step, curvature = weight * (reward * rest - (1 - reward) * chance), weight * chance * rest
        if weight * variance > 1:  # the same, and safe from rounding in the mode
            step = (mode - mean) / variance
        _move(own.means[arm], own.variances[arm], context.features, step, curvature)
        if self.has_shared:
            _move(shared.means[0], shared.variances[0], context.arm_features[arm], step, curvature)

    def carry_over(self, old: Weights, new: Weights, arms: Ints) -> None:
        new.shared, new.own.means[: len(arms)] = old.shared, old.own.means[arms]
        new.own.variances[: len(arms)] = old.own.variances[arms]

    def check(self, state: Weights, context: Context, arm: int) -> None:
        arms, features = state.own.means.shape
        check_sizes(context, arms, features, self.arm_features, arm)

    def _log_odds(self, state: Weights, context: Context, arm: int) -> tuple[float, float]:
        own = state.own.moments(arm, context.features)
        if not self.has_shared:
            return own
        shared = state.shared.moments(0, context.arm_features[arm])
        return own[0] + shared[0], own[1] + shared[1]


@fused
def _moments(means: Floats, variances: Floats, features: Floats) -> tuple[float, float]:
    return (means * features).sum(), (variances * features * features).sum()


@fused
def _temper(variances: Floats, features: Floats) -> None:
    """A vast feature would make the first rewards look like certainty."""
    variances[:] = np.minimum(_WIDEST / (features * features), variances)


@fused
def _move(
    means: Floats, variances: Floats, features: Floats, step: float, curvature: float
) -> None:
    means += step * variances * features
    variances /= 1 + variances * features * features * curvature


def _chances(log_odds: float) -> tuple[float, float]:
    """Of a success and of a failure, each precise even when it is tiny."""
    odds = exp(log_odds)
    rest = 1 / (1 + odds)
    return odds * rest, rest


def _mode(mean: float, variance: float, reward: float) -> float:
    """The root of ``u = mean + variance (reward - σ(u))``.

    From the possible point nearest the inflection at 0, Newton's method never overshoots. A step
    leaves an error under ``variance step² / 20``, since σ'' is less than 0.1.
    """
    mode = min(max(0.0, mean + (reward - 1) * variance), mean + reward * variance)
    for _ in range(1000):
        chance, rest = _chances(mode)
        excess = mode - mean - variance * (reward * rest - (1 - reward) * chance)
        step = excess / (1 + variance * chance * rest)
        mode -= step
        if variance * step * step / 20 <= 1e-7 or abs(step) <= 1e-7 * abs(mode):
            break
    return mode


def _new_beliefs(rows: int, features: int, variance: float) -> Beliefs:
    variances = np.zeros((rows, features))
    for row in range(rows):
        fill(variances[row], variance)
    return Beliefs(np.zeros((rows, features)), variances)
