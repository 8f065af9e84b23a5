"""Reward laws: what an arm with a given mean pays."""

import math
from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from sims import Component, InputError, PluginError, Positive, compile_options

_FEW_PULLS = 16  # below this, single draws are cheaper than a binomial's set-up


@dataclass(frozen=True)
class Rewards(Component):
    """Base of reward laws: write ``draw``, and give ``bounds`` unless they are 0 and 1."""

    is_bernoulli: ClassVar[bool] = False
    longest_run: ClassVar[int] = 100_000  # the most pulls that ``draw_many`` is asked for
    _bypassed_by: ClassVar = {"draw": ("draw_many", "draw_streak")}

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and greatest reward; either may be infinite."""
        return 0.0, 1.0

    @property
    def noise(self) -> float | None:
        """The sub-Gaussian scale σ of unbounded rewards, if there is one."""
        return None

    @property
    def low(self) -> float:
        return float(self.bounds[0])

    @property
    def high(self) -> float:
        return float(self.bounds[1])

    def draw(self, mean: float, rng: Generator) -> float:
        raise PluginError("a reward law needs a draw method")

    def draw_many(self, mean: float, pulls: int, rng: Generator) -> tuple[float, float]:
        """The sum of ``pulls`` rewards, and the sum of their squares."""
        total = squares = 0.0
        for _ in range(pulls):
            reward = float(self.draw(mean, rng))
            if not self.low <= reward <= self.high:
                raise PluginError("a reward of {} is outside its law's bounds", reward)
            total += reward
            squares += reward * reward
        return total, squares

    def divergence(self, mean: float, best: float) -> float | None:
        """KL divergence between two arms, where it gives the Lai-Robbins bound."""
        return None


@dataclass(frozen=True)
class Bernoulli(Rewards):
    """1 with probability ``mean``, else 0."""

    is_bernoulli: ClassVar[bool] = True
    longest_run: ClassVar[int] = 2**62

    def draw(self, mean: float, rng: Generator) -> float:
        return 1.0 if rng.random() < mean else 0.0

    def draw_many(self, mean: float, pulls: int, rng: Generator) -> tuple[float, float]:
        total = 0.0
        if pulls < _FEW_PULLS:
            for _ in range(pulls):
                total += self.draw(mean, rng)
        else:
            total = _binomial(pulls, mean, rng)
        return total, total

    def draw_streak(self, mean: float, limit: int, rng: Generator) -> int:
        """The successes before the first failure, up to ``limit``."""
        if not 0 < mean < 1:
            return limit if mean > 0 else 0
        return int(min(rng.standard_exponential() / -math.log(mean), limit))

    def divergence(self, mean: float, best: float) -> float:
        if best == 1:
            return math.inf
        successes = mean * math.log(mean / best) if mean else 0.0
        return successes + (1 - mean) * math.log((1 - mean) / (1 - best))


@compile_options(inline=False)
def _binomial(pulls: int, mean: float, rng: Generator) -> float:
    return float(rng.binomial(pulls, mean))


@dataclass(frozen=True)
class BetaRewards(Rewards):
    """Continuous rewards from ``least`` to ``most``: a Beta law with the arm's mean.

    On [0, 1] the variance is ``mean (1 - mean) / (concentration + 1)``.
    """

    concentration: Positive = 4.0
    least: float = 0.0
    most: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.least >= self.most:
            raise InputError(f"rewards cannot run from {self.least:g} to {self.most:g}")

    @property
    def bounds(self) -> tuple[float, float]:
        return self.least, self.most

    def draw(self, mean: float, rng: Generator) -> float:
        share = (mean - self.least) / (self.most - self.least)
        if not 0 < share < 1:
            return mean
        unit = rng.beta(self.concentration * share, self.concentration * (1 - share))
        return min(self.least + (self.most - self.least) * unit, self.most)


@dataclass(frozen=True)
class Gaussian(Rewards):
    """The arm's mean, plus normal noise."""

    sd: Positive = 1.0

    longest_run: ClassVar[int] = 2**62

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf, math.inf

    @property
    def noise(self) -> float:
        return self.sd

    def draw(self, mean: float, rng: Generator) -> float:
        return mean + self.sd * rng.standard_normal()

    def draw_many(self, mean: float, pulls: int, rng: Generator) -> tuple[float, float]:
        if pulls == 1:
            reward = self.draw(mean, rng)
            return reward, reward * reward
        # The sample's mean and spread are independent (Cochran's theorem).
        total = pulls * mean + self.sd * math.sqrt(pulls) * rng.standard_normal()
        spread = 2 * self.sd**2 * rng.standard_gamma((pulls - 1) / 2)
        return total, spread + total * total / pulls

    def divergence(self, mean: float, best: float) -> float:
        return (best - mean) ** 2 / (2 * self.sd**2)
