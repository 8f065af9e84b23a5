import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.posterior_sampling import Beliefs, PosteriorSampling, new_beliefs
from bandits.protocol import Plan


@dataclass(frozen=True)
class Thompson(PosteriorSampling):
    """Pull the arm with the highest draw from ``Beta(1 + successes, 1 + failures)``.

    A reward between 0 and 1 counts as a success with that probability. On Bernoulli arms, regret
    meets the Lai-Robbins bound in the limit.

    Thompson (1933), Biometrika 25; Agrawal and Goyal (2012), Conference on Learning Theory.
    """

    needs_rewards = "unit"
    lowest, highest = 0.0, 1.0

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
        else:  # ``update`` has no generator, so the coins are tossed at the next choice
            for _ in range(pulls):
                state.waiting.append((int(arm), total / pulls))

    def draw(self, pulls: float, total: float, rng: Generator) -> float:
        return rng.beta(1 + total, 1 + pulls - total)

    def log_kernel(self, mean: float, pulls: float, total: float) -> float:
        return total * math.log(mean) + (pulls - total) * math.log1p(-mean)

    def log_normaliser(self, pulls: float, total: float) -> float:
        return math.lgamma(pulls + 2) - math.lgamma(total + 1) - math.lgamma(pulls - total + 1)

    def log_slope(self, mean: float, pulls: float, total: float) -> float:
        return total / mean - (pulls - total) / (1 - mean)

    def centre_and_spread(self, pulls: float, total: float) -> tuple[float, float]:
        centre = (total + 1) / (pulls + 2)
        return centre, math.sqrt(centre * (1 - centre) / (pulls + 3))
