import math
from dataclasses import dataclass

from numpy.random import Generator

from bandits.policies.bases.posterior_sampling import PosteriorSampling
from sims import Positive


@dataclass(frozen=True)
class GaussianThompson(PosteriorSampling):
    """Pull each arm once, then the arm with the highest draw from ``Normal(mean, σ² / pulls)``.

    The prior is flat, so shifting all rewards changes nothing. σ is ``inflation`` times the
    problem's noise, or times half its range of rewards.

    Korda, Kaufmann and Munos (2013), Advances in Neural Information Processing Systems 26.
    """

    inflation: Positive = 1.0

    needs_rewards = "sub-gaussian"
    pulls_needed = 1

    def centre_and_spread(self, pulls: float, total: float) -> tuple[float, float]:
        return total / pulls, self.inflation / (2 * math.sqrt(pulls))

    def draw(self, pulls: float, total: float, rng: Generator) -> float:
        centre, spread = self.centre_and_spread(pulls, total)
        return centre + spread * rng.standard_normal()

    def log_kernel(self, mean: float, pulls: float, total: float) -> float:
        return self.log_slope(mean, pulls, total) * (mean - total / pulls) / 2

    def log_normaliser(self, pulls: float, total: float) -> float:
        return math.log(2 * pulls / (math.pi * self.inflation**2)) / 2

    def log_slope(self, mean: float, pulls: float, total: float) -> float:
        return 4 * (total - mean * pulls) / self.inflation**2
