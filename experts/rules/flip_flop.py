"""FlipFlop."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

import sims
from experts.protocol import Rule
from experts.rules.leaders import Standings, new_standings, rate_for
from experts.rules.rounds import Round


@dataclass
class Regimes(sims.State):
    standings: Standings
    following: bool = True
    following_gap: float = 0.0
    hedging_gap: float = 0.0
    leader_regret: float = 0.0  # of following the leader throughout


@dataclass(frozen=True)
class FlipFlop(Rule):
    """Follows the leader while that pays, and plays `AdaHedge` while it does not.

    Each regime sums its own mixability gaps. Following stops once its sum passes ``phi / alpha``
    times that of hedging; hedging stops once its sum passes ``alpha`` times that of following.
    With the defaults, regret is within a constant factor of AdaHedge's bound, and at most
    ``5.64 R + 4.64 S``, where R is the regret of following the leader and S the span of the losses.

    >>> import experts, sims
    >>> result = sims.run(experts.TwoExperts(2), experts.FlipFlop(), horizon=1000)
    >>> float(result.summary()["mean"].iloc[0])
    0.5

    De Rooij, van Erven, Grünwald and Koolen (2014), Journal of Machine Learning Research 15.
    """

    phi: Annotated[float, Field(gt=1)] = 2.37
    alpha: sims.Positive = 1.243

    def start(self, experts: int) -> Regimes:
        return Regimes(new_standings(experts), True, 0.0, 0.0, 0.0)

    def rate(self, state: Regimes) -> float:
        if state.following:
            return math.inf
        return rate_for(state.hedging_gap, self.setting.log_experts)

    def choose(self, state: Regimes, round: Round, rng: np.random.Generator) -> None:
        state.standings.choose(round, self.rate(state))

    def update(self, state: Regimes, round: Round) -> None:
        gap = state.standings.mixability_gap(round, self.rate(state))[0]
        if state.following:
            state.leader_regret += gap
            state.following_gap += gap
            state.following = state.following_gap <= self.phi / self.alpha * state.hedging_gap
        else:
            state.leader_regret += state.standings.mixability_gap(round, math.inf)[0]
            state.hedging_gap += gap
            state.following = state.hedging_gap > self.alpha * state.following_gap
        state.standings.advance(round)

    def has_bound(self) -> bool:
        return self.setting.is_classical and (self.phi, self.alpha) == (2.37, 1.243)

    def bound(self, state: Regimes, rounds: int, best: float) -> float:
        return 5.64 * state.leader_regret + 4.64 * state.standings.span
