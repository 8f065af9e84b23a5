import math
from dataclasses import dataclass, field
from typing import Annotated, TypeAlias

from numpy.random import Generator
from pydantic import Field

from bandits.policies.bases.posterior_sampling import Beliefs, PosteriorSampling, new_beliefs
from bandits.protocol import Plan
from bandits.shortcuts.quadrature import Betas, new_betas
from sims import Floats

Shape: TypeAlias = Annotated[float, Field(ge=0.01, le=1e9)]


@dataclass(frozen=True)
class Thompson(PosteriorSampling):
    """Pull the arm with the highest draw from ``Beta(a + successes, b + failures)``.

    The ``prior`` is (a, b): (2, 98) expects a rate near 2%, as firmly as after 100 pulls. A reward
    between 0 and 1 counts as a success with that probability. On Bernoulli arms, regret meets the
    Lai-Robbins bound in the limit.

    Thompson (1933), Biometrika 25; Agrawal and Goyal (2012), Conference on Learning Theory.
    """

    prior: tuple[Shape, Shape] = field(default=(1.0, 1.0), repr=False, kw_only=True)

    needs_rewards = "unit"
    lowest, highest = 0.0, 1.0

    @property
    def label(self) -> str:
        if self.prior == (1, 1):
            return super().label
        return f"{super().label} from Beta({self.prior[0]:g}, {self.prior[1]:g})"

    @property
    def _takes_batches(self) -> bool:
        return self.binding.rewards_are_binary

    @property
    def skips(self) -> bool:
        return self.binding.rewards_are_binary

    def start(self, arms: int) -> Beliefs:
        if self.binding.rewards_are_binary:
            return new_beliefs(arms, None)
        return new_beliefs(arms, [(0, 0.0) for _ in range(0)])

    def plan(self, state: Beliefs, t: int, limit: int, rng: Generator) -> Plan:
        if not self.binding.rewards_are_binary:
            for arm, reward in state.waiting:
                state.thinning.learn(self, arm, 1, 1.0 if rng.random() < reward else 0.0)
            state.waiting.clear()
        return PosteriorSampling.plan(self, state, t, limit, rng)

    def learn(
        self, state: Beliefs, arm: int, pulls: int, total: float, squares: float, rng: Generator
    ) -> None:
        if self.binding.rewards_are_binary:
            state.thinning.learn(self, arm, pulls, total)
        elif rng is None:  # as from ``update``, so the coins are tossed at the next choice
            for _ in range(pulls):
                state.waiting.append((int(arm), total / pulls))
        else:
            for _ in range(pulls):
                state.thinning.learn(self, arm, 1, 1.0 if rng.random() < total / pulls else 0.0)

    def shapes(self, pulls: float, total: float) -> tuple[float, float]:
        return self.prior[0] + total, self.prior[1] + pulls - total

    def draw(self, pulls: float, total: float, rng: Generator) -> float:
        a, b = self.shapes(pulls, total)
        return rng.beta(a, b)

    def is_log_concave(self, pulls: float, total: float) -> bool:
        return min(self.shapes(pulls, total)) >= 1

    def log_kernel(self, mean: float, pulls: float, total: float) -> float:
        a, b = self.shapes(pulls, total)
        return (a - 1) * math.log(mean) + (b - 1) * math.log1p(-mean)

    def log_normaliser(self, pulls: float, total: float) -> float:
        a, b = self.shapes(pulls, total)
        return math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)

    def log_slope(self, mean: float, pulls: float, total: float) -> float:
        a, b = self.shapes(pulls, total)
        return (a - 1) / mean - (b - 1) / (1 - mean)

    def centre_and_spread(self, pulls: float, total: float) -> tuple[float, float]:
        a, b = self.shapes(pulls, total)
        centre = a / (a + b)
        return centre, math.sqrt(centre * (1 - centre) / (a + b + 1))

    def laws(self, pulls: Floats, totals: Floats) -> Betas:
        laws = new_betas(len(pulls))
        for arm in range(len(pulls)):
            a, b = self.shapes(pulls[arm], totals[arm])
            laws.put(arm, a, b)
        return laws
