"""Follow the perturbed leader."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.leaders import Standings, new_standings
from experts.rules.rounds import Round
from sims.numerics import vectors
from sims.numerics.draws import draw_wait
from sims.numerics.maxima import LANES, at_least, lowest_bit

# An expert far behind can win only by a head start of so many means or more. Those are rare, so
# we draw the wait for the next one; what it has beyond that length is exponential again.
_LONG = 4.0
_CHANCE_OF_LONG = math.exp(-_LONG)


@dataclass(frozen=True)
class FollowThePerturbedLeader(Rule):
    """Follows the leader after giving each expert a random head start, drawn anew each round.

    The head starts are exponential with mean ``1 / learning_rate``. For losses that span S,
    expected regret is at most ``(1 + ln N) / learning_rate + learning_rate S² T``. With no
    ``learning_rate``, round t takes ``sqrt((1 + ln N) / t) / S``, with the S seen so far.

    >>> import experts
    >>> rule = experts.FollowThePerturbedLeader(learning_rate=100.0)
    >>> experts.blend([[0, 1], [0, 1]], [1, 1], rule, seed=1).weights[1].tolist()
    [0.0, 1.0]

    Kalai and Vempala (2005), Journal of Computer and System Sciences 71(3).
    """

    takes_gradient = False

    learning_rate: sims.Positive | None = None

    def start(self, experts: int) -> Standings:
        return new_standings(experts)

    def head_start(self, state: Standings, t: int) -> float:
        if self.learning_rate is None:
            return max(state.span, 1e-300) * math.sqrt(t / (1 + self.setting.log_experts))
        return 1 / self.learning_rate

    def choose(self, state: Standings, round: Round, rng: np.random.Generator) -> None:
        regrets, experts = state.regrets, len(state.regrets)
        mean, leader, top = self.head_start(state, round.t), 0, -np.inf
        far_behind = state.leading(round) - _LONG * mean
        for start in range(0, experts, LANES):
            near = at_least(regrets, start, experts, far_behind)
            while near:
                k, near = start + lowest_bit(near), near & (near - 1)
                score = regrets[k] + mean * rng.standard_exponential()
                if score > top and round.awake[k]:
                    leader, top = k, score
        k = draw_wait(_CHANCE_OF_LONG, rng)
        while k < experts:
            score = regrets[k] + mean * (_LONG + rng.standard_exponential())
            if score > top and regrets[k] < far_behind and round.awake[k]:
                leader, top = k, score
            k += 1 + draw_wait(_CHANCE_OF_LONG, rng)
        vectors.fill(round.weights, 0.0)
        round.weights[leader] = 1.0

    def update(self, state: Standings, round: Round) -> None:
        state.advance(round)

    def has_bound(self) -> bool:
        return self.learning_rate is not None and self.setting.is_classical

    def bound(self, state: Standings, rounds: int, best: float) -> float:
        mean = self.head_start(state, rounds)
        return (1 + self.setting.log_experts) * mean + state.span * state.span * rounds / mean
