"""CRPS learning, the default rule for quantile forecasts."""

from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics.exponentials import exponential_weights
from sims.numerics.fused import fused
from sims.numerics.memory import zeros


@dataclass
class Records(sims.State):
    variances: Floats
    ranges: Floats
    penalised: Floats
    scores: Floats
    shift: float


@dataclass(frozen=True)
class CRPSLearning(Rule):
    """Bernstein weights for each quantile level, learnt from the sorted blend.

    With r a round's regret against the expert and f the ``forgetting``: ``V = (1 − f) V + r²``,
    ``E = max((1 − f) E, |r|)``, ``h = min(1 / 2E, sqrt(ln N / V))``,
    ``R = (1 − f) R + (r − h r²) / 2`` and ``p ∝ exp(h R)``.

    With ``smoothing`` λ, neighbouring levels get similar weights: each expert's become
    ``(I + λ DᵀD)⁻¹ p``, where D takes differences between levels. On forecasts of one number it
    is a variant of `BOA`. This is the "bewa" rule of the R package profoc.

    >>> import experts
    >>> experts.blend([[0, 4]] * 2, [3, 3], experts.CRPSLearning()).predictions.round(3).tolist()
    [2.0, 2.49]

    Berrisch and Ziel (2023), CRPS learning, Journal of Econometrics 237(2).
    """

    smoothing: sims.NonNegative = 0.0
    forgetting: sims.Probability = 0.0

    @property
    def log_experts(self) -> float:
        return self.setting.log_experts

    def start(self, experts: int) -> Records:
        return Records(zeros(experts), zeros(experts), zeros(experts), zeros(experts), 0.0)

    def choose(self, state: Records, round: Round, rng: np.random.Generator) -> None:
        weights = round.weights
        state.shift = exponential_weights(weights, state.scores, 1.0, round.awake, state.shift)

    def update(self, state: Records, round: Round) -> None:
        variances, ranges, kept = state.variances, state.ranges, 1 - self.forgetting
        _learn(
            round.regrets, variances, ranges, state.penalised, state.scores, kept, self.log_experts
        )


@fused
def _learn(
    regrets: Floats,
    variances: Floats,
    ranges: Floats,
    penalised: Floats,
    scores: Floats,
    kept: float,
    log_experts: float,
) -> None:
    variances[:] = kept * variances + regrets * regrets
    ranges[:] = np.maximum(kept * ranges, abs(regrets))
    rates = np.minimum(0.5 / ranges, np.sqrt(log_experts / variances))
    rates = np.where(variances > 1e-290, rates, 0.0)
    penalised[:] = kept * penalised + 0.5 * (regrets - rates * regrets * regrets)
    scores[:] = rates * penalised
