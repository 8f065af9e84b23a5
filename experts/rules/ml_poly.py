"""ML-Poly, the default rule."""

from dataclasses import dataclass

import numpy as np

from experts.protocol import Rule
from experts.rules.regret_rule import RegretSums, new_record
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics.fused import fused


@dataclass(frozen=True)
class MLPoly(Rule):
    """Polynomial weights, with a learning rate for each expert and nothing to tune.

    ``p ∝ max(R, 0) / (B + Σ r²)``, where r is a round's regret against the expert, R its sum, and
    B the largest r² so far over all experts. The weights are even while no R is positive.

    This is the rule of R opera 1.2. The paper has 1 in place of B, and proves regret of order
    ``sqrt(N ln T Σ r²)`` for losses in [0, 1]; B frees the rule from the unit.

    >>> import experts
    >>> experts.blend([[0, 4]] * 3, [3, 3, 3], experts.MLPoly()).predictions.round(3).tolist()
    [2.0, 4.0, 2.571]

    Gaillard, Stoltz and van Erven (2014), A second-order bound with excess losses, COLT.
    """

    def start(self, experts: int) -> RegretSums:
        return new_record(experts)

    def choose(self, state: RegretSums, round: Round, rng: np.random.Generator) -> None:
        floor = max(state.peak * state.peak, 1e-300)
        _weigh(round.weights, state.regrets, state.squares, floor)

    def update(self, state: RegretSums, round: Round) -> None:
        state.add(round.regrets)


@fused
def _weigh(weights: Floats, regrets: Floats, squares: Floats, floor: float) -> None:
    weights[:] = np.maximum(0.0, regrets) / (floor + squares)
