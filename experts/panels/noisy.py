"""Experts that vote on a fair coin and err independently."""

from dataclasses import dataclass, field

import numpy as np

import sims
from experts.panels.base import Experts, VotingPanel
from experts.protocol import Rule
from experts.rules.rounds import Round
from experts.setting import Setting
from sims import Floats
from sims.numerics.draws import draw_below


@dataclass
class Truth(sims.State):
    best: int
    outcome: float
    horizon: int
    era: int


@dataclass(frozen=True)
class NoisyExperts(VotingPanel):
    """One expert, drawn at random, errs with probability ``best``; the others with ``rest``."""

    experts: Experts = 100
    best: sims.Probability = 0.1
    rest: sims.Probability = 0.4

    def describe(self) -> Setting:
        is_perfect = int(self.best == 0)
        return super().describe().having(members=is_perfect, quorum=is_perfect)

    def start(self, horizon: int, rng: np.random.Generator) -> Truth:
        return Truth(draw_below(self.experts, rng), 0.0, horizon, 0)

    def advise(self, state: Truth, t: int, forecasts: Floats, rng: np.random.Generator) -> None:
        best, outcome = state.best, 1.0 if rng.random() < 0.5 else 0.0
        for k in range(len(forecasts)):
            errs = rng.random() < (self.best if k == best else self.rest)
            forecasts[k] = abs(outcome - errs)
        state.outcome = outcome

    def reveal(self, state: Truth, t: int, round: Round, rng: np.random.Generator) -> float:
        return state.outcome


@dataclass(frozen=True)
class PerfectExpert(NoisyExperts):
    """One expert, drawn at random, is never wrong; the others err with probability ``rest``."""

    best: sims.Probability = field(default=0.0, init=False, repr=False)
    rest: sims.Probability = 0.5

    def bind(self, policy: Rule, horizon: int | None) -> sims.Match:
        if type(self) is not PerfectExpert:
            return super().bind(policy, horizon)
        return NoisyExperts(self.experts, 0.0, self.rest).bind(policy, horizon)  # one compile


@dataclass(frozen=True)
class SwitchingExperts(NoisyExperts):
    """Noisy experts whose best member changes ``switches`` times, at even intervals.

    Regret is against the best sequence of experts with that many switches.
    """

    switches: sims.Count = 4

    def describe(self) -> Setting:
        return VotingPanel.describe(self).having(switches=self.switches)

    def advise(self, state: Truth, t: int, forecasts: Floats, rng: np.random.Generator) -> None:
        era = int(t * (self.switches + 1.0) / state.horizon)
        if era > state.era:
            state.era = era
            state.best = (state.best + 1 + draw_below(self.experts - 1, rng)) % self.experts
        NoisyExperts.advise(self, state, t, forecasts, rng)
