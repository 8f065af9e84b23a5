"""The perceptron."""

from dataclasses import dataclass

import numpy as np

import sims
from experts.rules.rounds import Round
from experts.rules.voting_rule import VotingRule
from sims import Floats
from sims.numerics import vectors
from sims.numerics.fused import Total, fused
from sims.numerics.memory import zeros


@dataclass
class Plane(sims.State):
    weights: Floats
    bias: float

    def margin(self, round: Round) -> float:
        return self.bias + _weighted_sides(self.weights, round.forecasts, round.awake)


@dataclass(frozen=True)
class Perceptron(VotingRule):
    """A vote whose weights move by addition, and may turn against an expert.

    Votes count as ±1, a sleeper's as 0, and there is a bias. Unless the outcome is strictly on
    the predicted side, the votes times the outcome are added to the weights. Inputs of norm X
    that a plane parts by a margin g cause at most ``(X / g)²`` mistakes. For an r-of-k vote that
    is ``(N + 1) (k + (2r - k - 1)²)``: linear in N, where `Winnow` is logarithmic.

    >>> import experts
    >>> experts.blend([[1, 0]] * 2, [0, 0], experts.Perceptron(), seed=1).weights[1].tolist()
    [-1.0, 1.0]

    Rosenblatt (1958), Psychological Review 65(6); the bound is Novikoff's (1962).
    """

    convex = False
    is_symmetric = False

    def start(self, experts: int) -> Plane:
        return Plane(zeros(experts), 0.0)

    def choose(self, state: Plane, round: Round, rng: np.random.Generator) -> None:
        vectors.copy(round.weights, state.weights)

    def predict(self, state: Plane, round: Round, mean: float, rng: np.random.Generator) -> float:
        return VotingRule.predict(self, state, round, 0.5 + state.margin(round), rng)

    def update(self, state: Plane, round: Round) -> None:
        side = 2 * round.outcome - 1
        if side * state.margin(round) <= 0:
            state.bias += side
            _add_sides(state.weights, round.forecasts, round.awake, side)

    def has_bound(self) -> bool:
        return self.counts_mistakes() and self.setting.members > 0

    def bound(self, state: Plane, rounds: int, best: float) -> float:
        k, r = self.setting.members, self.setting.quorum
        return (len(state.weights) + 1.0) * (k + (2 * r - k - 1) * (2 * r - k - 1))


@fused
def _weighted_sides(weights: Floats, votes: Floats, awake: Floats) -> Total:
    return (weights * awake * (2 * votes - 1)).sum()


@fused
def _add_sides(weights: Floats, votes: Floats, awake: Floats, side: float) -> None:
    weights += side * awake * (2 * votes - 1)
