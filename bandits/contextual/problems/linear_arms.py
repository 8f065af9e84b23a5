"""Rewards that depend on the context through random weights."""

import math
from dataclasses import dataclass, field

from numpy.random import Generator

from bandits.contextual.problems.base import ContextualProblem
from bandits.contextual.protocol import Context
from bandits.problems.rewards import Bernoulli, Gaussian, Rewards
from sims import (
    Count,
    Floats,
    InputError,
    Ints,
    NonNegative,
    OpenProbability,
    Positive,
    State,
    Whole,
)
from sims.numerics.exponentials import LOG2_E, powers_of_two
from sims.numerics.fused import fused
from sims.numerics.memory import zeros
from sims.numerics.normals import fill_normal
from sims.numerics.padded import mix_rows, padded
from sims.numerics.selection import first_numbers
from sims.numerics.vectors import copy, dot


@dataclass
class Weights(State):
    own: Floats  # features by arms
    shared: Floats  # for the arms' own features
    rows: Ints
    sums: Floats


@dataclass(frozen=True)
class RandomWeights(ContextualProblem):
    """Each round's features are standard normal. Each run draws weights from N(0, 1/d).

    An arm's score is its own weights times the round's ``features``, plus weights that all arms
    share times its ``arm_features``. d is the number of both, so a score's variance is near 1.
    """

    arms: Count = 10
    features: Whole = 10
    arm_features: Whole = field(default=0, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.features + self.arm_features == 0:
            raise InputError(f"{type(self).__name__}: give it features or arm_features")

    @property
    def label(self) -> str:
        return super().label + f" with {self.arm_features} arm features" * (self.arm_features > 0)

    def start(self, rng: Generator) -> Weights:
        width, scale = padded(self.arms), 1 / math.sqrt(self.features + self.arm_features)
        own, shared = zeros(self.features * width), zeros(self.arm_features)
        for arm in range(self.arms):
            for k in range(self.features):
                own[k * width + arm] = scale * rng.standard_normal()
        for k in range(self.arm_features):
            shared[k] = scale * rng.standard_normal()
        return Weights(own, shared, first_numbers(self.features), zeros(width))

    def draw(
        self, hidden: Weights, t: int, context: Context, means: Floats, rng: Generator
    ) -> None:
        features = context.features
        fill_normal(features, rng)
        mix_rows(features, hidden.rows, len(features), hidden.own, 0, hidden.sums)
        copy(means, hidden.sums[: len(means)])
        for arm in range(len(means) if self.arm_features else 0):
            fill_normal(context.arm_features[arm], rng)
            means[arm] += dot(hidden.shared, context.arm_features[arm])


@dataclass(frozen=True)
class LinearArms(RandomWeights):
    """An arm pays a linear function of the context, plus normal ``noise``.

    Features are standard normal, and each run draws its weights from N(0, 1/d) for d features. Each
    arm has its own weights for the round's ``features``, and all share those for ``arm_features``.
    """

    noise: NonNegative = 1.0
    rewards: Rewards = field(init=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "rewards", Gaussian().having(sd=self.noise))

    def seen_without_context(self) -> Rewards:
        return Gaussian(math.hypot(self.noise, 1))


@dataclass(frozen=True)
class LogisticArms(RandomWeights):
    """An arm pays 1 with probability ``σ(slope × score + logit(rate))``.

    The scores are the means of ``LinearArms``, so ``rate`` is the median chance of a success.
    """

    slope: Positive = 2.0
    rate: OpenProbability = 0.5
    rewards: Rewards = field(default=Bernoulli(), init=False, repr=False, kw_only=True)

    def draw(
        self, hidden: Weights, t: int, context: Context, means: Floats, rng: Generator
    ) -> None:
        RandomWeights.draw(self, hidden, t, context, means, rng)
        _to_chances(means, self.slope, self.log_odds)

    @property
    def log_odds(self) -> float:
        return math.log(self.rate / (1 - self.rate))


@fused
def _to_chances(scores: Floats, slope: float, log_odds: float) -> None:
    scores[:] = 1 / (1 + powers_of_two(-LOG2_E * (slope * scores + log_odds)))
