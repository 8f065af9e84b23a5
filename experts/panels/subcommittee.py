"""A few experts who are always right together."""

from dataclasses import dataclass

import numpy as np

import sims
from experts.panels.base import Experts, VotingPanel
from experts.rules.rounds import Round
from experts.setting import Setting
from sims import Floats
from sims.numerics import vectors


@dataclass(frozen=True)
class Subcommittee(VotingPanel):
    """The outcome is 1 when at least ``quorum`` of ``members`` experts, drawn at random, say 1.

    A quorum of 1 is their OR. Each expert says 1 with probability ``density``; left out, it is
    such that the two outcomes are about equally common. Regret is against the subcommittee.
    """

    experts: Experts = 100
    members: sims.Count = 3
    quorum: sims.Count = 1
    density: sims.OpenProbability | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.quorum <= self.members <= self.experts:
            raise sims.InputError(f"{self.label}: needs quorum ≤ members ≤ experts")

    @property
    def chance(self) -> float:
        # The default is close to the median of the quorum-th least of `members` uniform draws.
        return self.density or (self.quorum - 1 / 3) / (self.members + 1 / 3)

    def describe(self) -> Setting:
        return super().describe().having(members=self.members, quorum=self.quorum)

    def start(self, horizon: int, rng: np.random.Generator) -> Floats:
        seats, left = np.zeros(self.experts), self.members
        for k in range(self.experts):
            if rng.random() * (self.experts - k) < left:
                seats[k] = 1.0
                left -= 1
        return seats

    def advise(self, state: Floats, t: int, forecasts: Floats, rng: np.random.Generator) -> None:
        chance = self.chance
        for k in range(len(forecasts)):
            forecasts[k] = rng.random() < chance

    def reveal(self, state: Floats, t: int, round: Round, rng: np.random.Generator) -> float:
        return 1.0 if vectors.dot(state, round.forecasts) >= self.quorum else 0.0
