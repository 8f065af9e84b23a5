"""Follow the perturbed leader."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.leaders import Standings, new_standings
from experts.rules.rounds import Round
from sims.numerics.maxima import extremes

# An expert far behind can win only by a head start of so many means or more. Those are rare, so
# we draw the wait for the next one; what it has beyond that length is exponential again.
_LONG = 4.0
_MEAN_WAIT = -1 / math.log1p(-math.exp(-_LONG))


def _wait(rng: np.random.Generator) -> int:
    return int(_MEAN_WAIT * rng.standard_exponential())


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
        mean, leader, top = self.head_start(state, round.t), 0, -np.inf
        far_behind = extremes(state.regrets, round.awake)[1] - _LONG * mean
        wait = _wait(rng)
        for k in range(len(round.weights)):
            round.weights[k], reached = 0.0, 0.0
            if not round.awake[k]:
                continue
            if state.regrets[k] < far_behind:
                wait -= 1
                if wait >= 0:
                    continue
                wait, reached = _wait(rng), _LONG
            score = state.regrets[k] + mean * (reached + rng.standard_exponential())
            if score > top:
                leader, top = k, score
        round.weights[leader] = 1.0

    def update(self, state: Standings, round: Round) -> None:
        state.advance(round)

    def has_bound(self) -> bool:
        return self.learning_rate is not None and self.setting.is_classical

    def bound(self, state: Standings, rounds: int, best: float) -> float:
        mean = self.head_start(state, rounds)
        return (1 + self.setting.log_experts) * mean + state.span * state.span * rounds / mean
