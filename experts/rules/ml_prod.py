"""ML-Prod."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics.exponentials import exponential_weights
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
        for k in range(experts):
            rates[k] = 1.0
        return Products(zeros(experts), rates, zeros(experts), zeros(experts), 0.0)

    def choose(self, state: Products, round: Round, rng: np.random.Generator) -> None:
        weights = round.weights
        state.shift = exponential_weights(weights, state.log_weights, 1.0, round.awake, state.shift)
        for k in range(len(weights)):
            weights[k] *= state.rates[k]

    def update(self, state: Products, round: Round) -> None:
        log_experts = max(self.setting.log_experts, math.log(2))
        for k in range(len(round.regrets)):
            regret = round.regrets[k]
            state.squares[k] += regret * regret
            state.peaks[k] = max(state.peaks[k], abs(regret), 1e-300)
            rate = min(0.5 / state.peaks[k], math.sqrt(log_experts / (1 + state.squares[k])))
            kept = rate / state.rates[k] * state.log_weights[k]
            state.log_weights[k], state.rates[k] = kept + math.log(1 + rate * regret), rate
