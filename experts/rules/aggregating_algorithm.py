"""Vovk's aggregating algorithm."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.panels.losses import kind_of
from experts.protocol import Rule
from experts.rules.ewa import EWA
from experts.rules.rounds import Round
from experts.setting import Setting
from sims import Floats
from sims.numerics import vectors
from sims.numerics.exponentials import LOG2_E, exponential_weights
from sims.numerics.fused import fused
from sims.numerics.maxima import extremes
from sims.numerics.memory import zeros


@dataclass
class Posterior(sims.State):
    regrets: Floats
    low: float  # of everything seen so far
    high: float
    shift: float


@dataclass(frozen=True)
class AggregatingAlgorithm(Rule):
    """Exponential weights with the prediction that makes regret a constant.

    For square loss on values from ``low`` to ``high``, ``p ∝ exp(η R)`` with
    ``η = 2 / (high - low)²``. With ``g(y) = -ln Σ p exp(-η (x - y)²) / η``, it predicts
    ``(low + high) / 2 + (g(low) - g(high)) / (2 (high - low))``. Regret is at most ``ln N / η``
    at any horizon. With no range, it takes that of the values seen so far, and claims no bound.

    For log loss it is the Bayesian mixture, with regret at most ``ln N``.

    >>> import experts
    >>> rule = experts.AggregatingAlgorithm(low=0, high=1)
    >>> experts.blend([[0, 1], [0, 1]], [1, 1], rule).predictions.round(3).tolist()
    [0.5, 0.831]

    Vovk (2001), Competitive on-line statistics, International Statistical Review 69(2).
    """

    takes_gradient = False
    needs_forecasts = True

    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        ends = [end for end in (self.low, self.high) if end is not None]
        if len(ends) == 1 or (ends and ends[0] >= ends[1]):
            raise sims.InputError("AggregatingAlgorithm: give low below high, or neither")

    def bind(self, setting: Setting) -> Rule:
        rule, kind = super().bind(setting), kind_of(setting.scored_by)
        if kind not in ("square", "log"):
            raise sims.InputError(
                f"{self.label} needs square or log loss, not {setting.scored_by.label}."
            )
        return rule if kind == "square" else _Bayes(1.0).bind(setting)

    def start(self, experts: int) -> Posterior:
        return Posterior(zeros(experts), math.inf, -math.inf, 0.0)

    def ends(self, state: Posterior, round: Round) -> tuple[float, float]:
        if self.low is not None and self.high is not None:
            return self.low, self.high
        low, high = extremes(round.forecasts, round.awake)
        return min(state.low, low), max(state.high, high)

    def choose(self, state: Posterior, round: Round, rng: np.random.Generator) -> None:
        low, high = self.ends(state, round)
        rate = 2 / ((high - low) * (high - low)) if high > low else 0.0
        state.shift = exponential_weights(
            round.weights, state.regrets, rate, round.awake, state.shift
        )

    def predict(
        self, state: Posterior, round: Round, mean: float, rng: np.random.Generator
    ) -> float:
        low, high = self.ends(state, round)
        if high <= low:
            return mean
        if_low, if_high = _evidence(round.weights, round.forecasts, low, 1 / (high - low))
        return low + (high - low) * (0.5 + math.log(if_high / if_low) / 4)

    def update(self, state: Posterior, round: Round) -> None:
        vectors.add(state.regrets, round.regrets)
        low, high = self.ends(state, round)
        state.low, state.high = min(low, round.outcome), max(high, round.outcome)

    def has_bound(self) -> bool:
        values = self.setting.value_range
        if self.low is None or self.high is None or values is None:
            return False
        return self.setting.is_classical and self.low <= values[0] and values[1] <= self.high

    def bound(self, state: Posterior, rounds: int, best: float) -> float:
        return self.setting.log_experts * (state.high - state.low) ** 2 / 2


@fused
def _evidence(weights: Floats, forecasts: Floats, low: float, unit: float) -> tuple[float, float]:
    """The weighted sums of ``exp(-η loss)``, were the outcome at each end of the range."""
    x = np.minimum(1.0, np.maximum(0.0, (forecasts - low) * unit))
    if_low, if_high = np.exp2(-2 * LOG2_E * x * x), np.exp2(-2 * LOG2_E * (1 - x) * (1 - x))
    return (weights * if_low).sum(), (weights * if_high).sum()


@dataclass(frozen=True)
class _Bayes(EWA):
    def has_bound(self) -> bool:
        return self.setting.is_classical

    def bound(self, state: object, rounds: int, best: float) -> float:
        return self.setting.log_experts
