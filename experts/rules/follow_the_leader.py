"""Follow the leader."""

from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.leaders import Standings, new_standings
from experts.rules.rounds import Round
from sims.numerics.maxima import extremes


@dataclass
class Leading(sims.State):
    standings: Standings
    changes: int


@dataclass(frozen=True)
class FollowTheLeader(Rule):
    """All the weight on the expert with the least loss so far, shared evenly in a tie.

    Regret is at most the span of the losses times the number of rounds in which a leader falls
    behind: a constant on easy data, but T/2 on the worst.

    >>> import experts, sims
    >>> result = sims.run(experts.TwoExperts(1), experts.FollowTheLeader(), horizon=1000)
    >>> float(result.summary()["mean"].iloc[0])
    499.75

    De Rooij, van Erven, Grünwald and Koolen (2014), Journal of Machine Learning Research 15.
    """

    takes_gradient = False

    def start(self, experts: int) -> Leading:
        return Leading(new_standings(experts), 0)

    def choose(self, state: Leading, round: Round, rng: np.random.Generator) -> None:
        state.standings.follow(round.weights, round)

    def update(self, state: Leading, round: Round) -> None:
        standings = state.standings
        standings.advance(round)
        worst_followed = extremes(standings.regrets, round.weights)[0]
        state.changes += worst_followed < standings.tie_bar(standings.leading(round))

    def has_bound(self) -> bool:
        return self.setting.is_classical

    def bound(self, state: Leading, rounds: int, best: float) -> float:
        return state.standings.span * state.changes
