"""ML-Prod."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics import vectors
from sims.numerics.exponentials import exponential_weights
from sims.numerics.fused import fused
from sims.numerics.memory import zeros


@dataclass
class Products(sims.State):
    log_weights: Floats
    rates: Floats
    squares: Floats
    peaks: Floats
    shift: float


@dataclass(frozen=True)
class MLProd(Rule):
    """Multiplicative weights, with a learning rate for each expert.

    With r a round's regret against the expert, its new rate is
    ``h' = min(1 / (2 max |r|), sqrt(ln N / (1 + Σ r²)))``; then
    ``ln W = (h' / h) ln W + ln(1 + h' r)`` and ``p ∝ h' W``. The paper proves regret of order
    ``sqrt(ln N Σ r²)`` for losses in [0, 1].

    This is the rule of R opera 1.2. Through the 1 in the rate, it depends on the unit.

    >>> import experts
    >>> experts.blend([[0, 4], [0, 4]], [3, 3], experts.MLProd()).predictions.round(3).tolist()
    [2.0, 3.0]

    Gaillard, Stoltz and van Erven (2014), A second-order bound with excess losses, COLT.
    """

    def start(self, experts: int) -> Products:
        rates = zeros(experts)
        vectors.fill(rates, 1.0)
        return Products(zeros(experts), rates, zeros(experts), zeros(experts), 0.0)

    def choose(self, state: Products, round: Round, rng: np.random.Generator) -> None:
        weights = round.weights
        state.shift = exponential_weights(weights, state.log_weights, 1.0, round.awake, state.shift)
        vectors.multiply(weights, state.rates)

    def update(self, state: Products, round: Round) -> None:
        log_experts = max(self.setting.log_experts, math.log(2))
        _learn(
            round.regrets, state.log_weights, state.rates, state.squares, state.peaks, log_experts
        )


@fused
def _learn(
    regrets: Floats,
    log_weights: Floats,
    rates: Floats,
    squares: Floats,
    peaks: Floats,
    log_experts: float,
) -> None:
    squares += regrets * regrets
    peaks[:] = np.maximum(peaks, abs(regrets))
    new = 1 / np.maximum(2 * peaks, np.sqrt((1 + squares) * (1 / log_experts)))
    log_weights[:] = new / rates * log_weights + np.log(1 + new * regrets)
    rates[:] = new
