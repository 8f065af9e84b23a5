"""Reward laws: what an arm with a given mean pays."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np
from numpy.random import Generator
from pydantic import Field

from bandits.problems.families import (
    BernoulliFamily,
    ExponentialFamily,
    Family,
    GaussianFamily,
    PoissonFamily,
)
from sims import Component, Floats, InputError, PluginError, Positive, compile_options
from sims.components import numbers

Deviations: TypeAlias = Positive | Annotated[Floats | Any, numbers(1, 1e-100, 1e100)]

_FEW_PULLS = 16  # below this, single draws are cheaper than a binomial's set-up
_LARGEST_POISSON = 1e18  # whose draws fit a 64-bit integer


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
    def family(self) -> Family | None:
        """The exponential family that these rewards belong to, if any."""
        return None

    @property
    def tail_index(self) -> float:
        """Moments of this order and above are infinite."""
        return math.inf

    @property
    def low(self) -> float:
        return float(self.bounds[0])

    @property
    def high(self) -> float:
        return float(self.bounds[1])

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.high - self.low)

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

    def pay(self, arm: int, mean: float, pulls: int, rng: Generator) -> tuple[float, float]:
        """``draw_many``, for a law that may differ from arm to arm."""
        return self.draw_many(mean, pulls, rng)

    def of_arm(self, arm: int) -> "Rewards":
        return self

    def require_arms(self, arms: int | None) -> None:
        """Refuse a number of arms that this law does not describe."""

    def moment(self, order: float, mean: float) -> float | None:
        """A bound on E|reward|^order, for an order in (1, 2] and means no farther from 0."""
        if math.isfinite(farthest := max(-self.low, self.high)):
            return float(farthest**order)
        if self.family is None:
            return None
        return float((mean * mean + self.family.variance(mean)) ** (order / 2))

    def divergence(self, mean: float, best: float) -> float | None:
        """KL divergence between two arms, where it gives the Lai-Robbins bound."""
        return None if self.family is None else self.family.divergence(mean, best)


@dataclass(frozen=True)
class Bernoulli(Rewards):
    """1 with probability ``mean``, else 0."""

    is_bernoulli: ClassVar[bool] = True
    longest_run: ClassVar[int] = 2**62

    @property
    def family(self) -> Family:
        return BernoulliFamily()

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
        return math.inf if best == 1 else self.family.divergence(mean, best)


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
    """The arm's mean, plus normal noise. ``sd`` is one deviation, or a list with one for each arm.

    A policy that scales its rewards is told the largest.
    """

    sd: Deviations = 1.0

    longest_run: ClassVar[int] = 2**62

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf, math.inf

    @property
    def noise(self) -> float:
        return float(np.max(self.sd))

    @property
    def family(self) -> Family:
        return GaussianFamily(self.noise)

    @property
    def deviations(self) -> Floats | None:
        return self.sd if isinstance(self.sd, np.ndarray) else None

    def of_arm(self, arm: int) -> Rewards:
        return self if self.deviations is None else Gaussian(self.deviations[arm])

    def require_arms(self, arms: int | None) -> None:
        if self.deviations is not None and len(self.deviations) != arms:
            raise InputError(
                f"sd has {len(self.deviations):,} deviations, and there are "
                f"{f'{arms:,}' if arms else 'infinitely many'} arms: give one, or one for each"
            )

    def draw(self, mean: float, rng: Generator) -> float:
        return mean + self.noise * rng.standard_normal()

    def draw_many(self, mean: float, pulls: int, rng: Generator) -> tuple[float, float]:
        if pulls == 1:
            reward = self.draw(mean, rng)
            return reward, reward * reward
        return _normal_sums(mean, self.noise, pulls, rng)

    def pay(self, arm: int, mean: float, pulls: int, rng: Generator) -> tuple[float, float]:
        if self.deviations is None:
            return self.draw_many(mean, pulls, rng)
        return _normal_sums(mean, self.deviations[arm], pulls, rng)


def _normal_sums(mean: float, sd: float, pulls: int, rng: Generator) -> tuple[float, float]:
    """A sample's mean and spread are independent (Cochran's theorem)."""
    total = pulls * mean + sd * math.sqrt(pulls) * rng.standard_normal()
    spread = 2 * sd**2 * rng.standard_gamma((pulls - 1) / 2) if pulls > 1 else 0.0
    return total, spread + total * total / pulls


@dataclass(frozen=True)
class _NonNegative(Rewards):
    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, math.inf


@dataclass(frozen=True)
class Poisson(_NonNegative):
    """A count, such as of purchases in a visit, with the arm's mean."""

    @property
    def family(self) -> Family:
        return PoissonFamily()

    def draw(self, mean: float, rng: Generator) -> float:
        if mean > _LARGEST_POISSON:
            raise PluginError("an arm has mean {}; the limit for Poisson rewards is 1e18", mean)
        return float(rng.poisson(mean))


@dataclass(frozen=True)
class Exponential(_NonNegative):
    """A duration, such as of a visit, with the arm's mean."""

    @property
    def family(self) -> Family:
        return ExponentialFamily()

    def draw(self, mean: float, rng: Generator) -> float:
        return mean * rng.standard_exponential()


@dataclass(frozen=True)
class Pareto(_NonNegative):
    """Heavy tails: a reward exceeds x with a chance in proportion to ``x^-shape``.

    The least reward is ``mean (shape - 1) / shape``. Up to a shape of 2, the variance is infinite.
    """

    shape: Annotated[float, Field(gt=1)] = 2.5

    @property
    def tail_index(self) -> float:
        return self.shape

    def draw(self, mean: float, rng: Generator) -> float:
        return mean * (1 - 1 / self.shape) * math.exp(rng.standard_exponential() / self.shape)

    def moment(self, order: float, mean: float) -> float | None:
        if order >= self.shape:
            return None
        return float((mean * (1 - 1 / self.shape)) ** order * self.shape / (self.shape - order))
