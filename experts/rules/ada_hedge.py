"""AdaHedge."""

import math
from dataclasses import dataclass

import numpy as np

import sims
from experts.protocol import Rule
from experts.rules.leaders import Standings, new_standings, rate_for
from experts.rules.rounds import Round


@dataclass
class Gaps(sims.State):
    standings: Standings
    gap: float
    variance: float


@dataclass(frozen=True)
class AdaHedge(Rule):
    """Hedge whose rate falls only as fast as the data prove hard.

    The rate is ``ln N / Δ``, where Δ sums the mixability gaps: Hedge's loss less the mix loss.
    Regret is at most ``2 sqrt(V ln N) + S (4/3 ln N + 2)``, where V sums the variance of the
    losses under the weights and S is their span. It has no unit.

    >>> import experts, sims
    >>> result = sims.run(experts.TwoExperts(1), experts.AdaHedge(), horizon=1000)
    >>> round(float(result.summary()["mean"].iloc[0]), 3)
    13.17

    De Rooij, van Erven, Grünwald and Koolen (2014), Journal of Machine Learning Research 15.
    """

    def start(self, experts: int) -> Gaps:
        return Gaps(new_standings(experts), 0.0, 0.0)

    def choose(self, state: Gaps, round: Round, rng: np.random.Generator) -> None:
        state.standings.choose(round, rate_for(state.gap, self.setting.log_experts))

    def update(self, state: Gaps, round: Round) -> None:
        rate = rate_for(state.gap, self.setting.log_experts)
        gap, variance = state.standings.mixability_gap(round, rate)
        state.gap += gap
        state.variance += variance
        state.standings.advance(round)

    def has_bound(self) -> bool:
        return self.setting.is_classical

    def bound(self, state: Gaps, rounds: int, best: float) -> float:
        log_experts = self.setting.log_experts
        constant = state.standings.span * (4 / 3 * log_experts + 2)
        return 2 * math.sqrt(state.variance * log_experts) + constant
