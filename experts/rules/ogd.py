"""Online gradient descent."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics import vectors
from sims.numerics.memory import zeros


@dataclass
class Descent(sims.State):
    weights: Floats
    steepest: float


@dataclass(frozen=True)
class OGD(Rule):
    """Steps the weights against the gradient, then back onto the simplex.

    ``w = project(w - g / (B sqrt(t)))``, where g holds the experts' losses (under the gradient
    trick, the gradient in w) and B is the largest ‖g‖ so far. Regret is at most ``2 B sqrt(T)``.

    >>> import experts
    >>> experts.blend([[0, 1], [0, 1]], [1, 1], experts.OGD()).predictions.tolist()
    [0.5, 1.0]

    Zinkevich (2003), Online convex programming and generalized infinitesimal gradient ascent, ICML.
    """

    def start(self, experts: int) -> Descent:
        weights = zeros(experts)
        for k in range(experts):
            weights[k] = 1 / experts
        return Descent(weights, 0.0)

    def choose(self, state: Descent, round: Round, rng: np.random.Generator) -> None:
        vectors.copy(round.weights, state.weights)

    def update(self, state: Descent, round: Round) -> None:
        squares, own = 0.0, round.own_loss
        for regret in round.regrets:
            squares += (own - regret) * (own - regret)
        state.steepest = max(state.steepest, math.sqrt(squares))
        if state.steepest > 0:
            step = 1 / (state.steepest * math.sqrt(round.t))
            for k in range(len(state.weights)):  # the projection ignores a common shift
                state.weights[k] += step * round.regrets[k]
            _project(state.weights)

    def has_bound(self) -> bool:
        return self.setting.is_classical

    def bound(self, state: Descent, rounds: int, best: float) -> float:
        return 2 * state.steepest * math.sqrt(rounds)


def _project(point: Floats) -> None:
    """Move to the nearest point of the simplex, with no sorting (Michelot 1986)."""
    level, kept = -np.inf, len(point) + 1
    while True:
        mass, count = 0.0, 0
        for value in point:
            if value > level:
                mass += value
                count += 1
        if count >= kept or count == 0:
            break
        level, kept = (mass - 1) / count, count
    for k in range(len(point)):
        point[k] = max(point[k] - level, 0.0)
