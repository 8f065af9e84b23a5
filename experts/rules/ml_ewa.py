"""ML-EWA."""

import math
from dataclasses import dataclass

import numpy as np

from experts.protocol import Rule
from experts.rules.regret_rule import RegretSums, new_record
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics.exponentials import exponential_weights
from sims.numerics.fused import fused
from sims.numerics.memory import zeros


@dataclass(frozen=True)
class MLEWA(Rule):
    """Exponential weights, with a learning rate for each expert and nothing to tune.

    ``p ∝ exp(h R)`` with ``h = sqrt(ln N / Σ r²)``, where r is a round's regret against the expert
    and R its sum. It has no unit, and no proven bound.

    >>> import experts
    >>> experts.blend([[0, 1], [0, 1]], [1, 1], experts.MLEWA()).predictions.round(3).tolist()
    [0.5, 0.841]

    The rule "MLewa" of Gaillard and Goude's R package opera.
    """

    def start(self, experts: int) -> tuple[RegretSums, Floats]:
        return new_record(experts), zeros(experts)

    def choose(
        self, state: tuple[RegretSums, Floats], round: Round, rng: np.random.Generator
    ) -> None:
        record, scores = state
        _score(scores, record.regrets, record.squares)
        rate = math.sqrt(self.setting.log_experts)
        record.shift = exponential_weights(round.weights, scores, rate, round.awake, record.shift)

    def update(self, state: tuple[RegretSums, Floats], round: Round) -> None:
        state[0].add(round.regrets)


@fused
def _score(scores: Floats, regrets: Floats, squares: Floats) -> None:
    scores[:] = regrets / np.sqrt(np.maximum(1e-300, squares))
