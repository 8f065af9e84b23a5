"""Online gradient descent."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.rounds import Round
from sims import Floats
from sims.numerics import vectors
from sims.numerics.fused import Total, fused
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
        vectors.fill(weights, 1 / experts)
        return Descent(weights, 0.0)

    def choose(self, state: Descent, round: Round, rng: np.random.Generator) -> None:
        vectors.copy(round.weights, state.weights)

    def update(self, state: Descent, round: Round) -> None:
        state.steepest = max(state.steepest, math.sqrt(_squares(round.regrets, round.own_loss)))
        if state.steepest > 0:
            step = 1 / (state.steepest * math.sqrt(round.t))
            # The regrets are the losses less a common shift, which the projection ignores.
            mass, count = _step(state.weights, round.regrets, step)
            _project(state.weights, (mass - 1) / count)

    def has_bound(self) -> bool:
        return self.setting.is_classical

    def bound(self, state: Descent, rounds: int, best: float) -> float:
        return 2 * state.steepest * math.sqrt(rounds)


@fused
def _squares(regrets: Floats, own_loss: float) -> Total:
    return ((own_loss - regrets) * (own_loss - regrets)).sum()


@fused
def _step(weights: Floats, regrets: Floats, step: float) -> tuple[float, float]:
    """Also sum and count the weights that were positive, as most often the same ones will be."""
    was_positive = np.where(weights > 0, 1.0, 0.0)
    weights += step * regrets
    return (was_positive * weights).sum(), was_positive.sum()


def _project(point: Floats, level: float) -> None:
    """Move to the nearest point of the simplex, with no sorting (Michelot 1986).

    ``level`` brings some of the weights to a sum of 1, so it is at most the level sought.
    """
    while True:
        mass, count = _above(point, level)
        if not (mass - 1) / count > level:
            break
        level = (mass - 1) / count
    _lower(point, level)


@fused
def _above(point: Floats, level: float) -> tuple[float, float]:
    return np.where(point > level, point, 0.0).sum(), np.where(point > level, 1.0, 0.0).sum()


@fused
def _lower(point: Floats, level: float) -> None:
    point[:] = np.maximum(0.0, point - level)
