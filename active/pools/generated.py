"""Pools drawn from a known distribution. The ``seed`` fixes the table; each run splits it anew."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

import sims
from active.pools.problem import PoolProblem

_MOST_CELLS, _MOST_WORDS = 10**9, 10**8
Rows = Annotated[int, Field(ge=4, le=10**8)]


@dataclass(frozen=True)
class Gaussians(PoolProblem):
    """Equally common classes with unit variance, whose means are ``separation`` apart.

    With two classes the least possible error is Φ(−separation / 2). With more classes than
    features, the means lie on a line and only neighbours are that close.

    >>> Gaussians(rows=100, features=5).load()[0].shape
    (100, 5)
    """

    rows: Rows = 2000
    features: sims.Count = 2
    classes: Annotated[int, Field(ge=2, le=1000)] = 2
    separation: sims.NonNegative = 3.0
    seed: sims.Whole = 0

    def load(self) -> tuple[Any, Any]:
        shares = np.full(self.classes, 1 / self.classes)
        return _gaussians(self.rows, self.features, shares, self.separation, self.seed)


@dataclass(frozen=True)
class Imbalanced(PoolProblem):
    """Two Gaussians, of which class 1 has only a share ``rare`` of the rows.

    >>> int(Imbalanced(rows=1000, rare=0.02).load()[1].sum())
    20
    """

    rows: Rows = 5000
    features: sims.Count = 2
    rare: sims.OpenProbability = 0.02
    separation: sims.NonNegative = 3.5
    seed: sims.Whole = 0

    def load(self) -> tuple[Any, Any]:
        shares = np.array([1 - self.rare, self.rare])
        return _gaussians(self.rows, self.features, shares, self.separation, self.seed)


@dataclass(frozen=True)
class Circle(PoolProblem):
    """Points uniform on [−1, 1]², in class 1 within ``radius`` of the centre. No line fits it.

    >>> Circle(rows=100).load()[0].shape
    (100, 2)
    """

    rows: Rows = 2000
    radius: sims.Positive = 0.75
    seed: sims.Whole = 0

    def load(self) -> tuple[Any, Any]:
        X = np.random.default_rng(self.seed).uniform(-1, 1, (self.rows, 2))
        return X, (np.hypot(*X.T) < self.radius).astype(int)


@dataclass(frozen=True)
class Threshold(PoolProblem):
    """Points uniform on [0, 1], in class 1 above ``threshold``: where bisection is possible.

    >>> Threshold(rows=100).load()[0].shape
    (100, 1)
    """

    rows: Rows = 10_000
    threshold: sims.OpenProbability = 0.4
    seed: sims.Whole = 0

    def load(self) -> tuple[Any, Any]:
        X = np.random.default_rng(self.seed).random((self.rows, 1))
        return X, (X[:, 0] > self.threshold).astype(int)


@dataclass(frozen=True)
class Documents(PoolProblem):
    """Made-up texts of ``length`` words, in two classes, of which class 1 has a share ``rare``.

    Words follow Zipf's law. Each class makes its own tenth of the vocabulary ``emphasis`` times
    as likely, so naive Bayes is the true model.

    >>> Documents(rows=4, length=3).load()[0][0].count("w")
    3
    """

    rows: Rows = 2000
    vocabulary: Annotated[int, Field(ge=20, le=10**7)] = 1000
    length: sims.Count = 40
    rare: sims.OpenProbability = 0.5
    emphasis: sims.Positive = 3.0
    seed: sims.Whole = 0

    def load(self) -> tuple[Any, Any]:
        if self.rows * self.length > _MOST_WORDS:
            raise sims.InputError(f"rows × length should be at most {_MOST_WORDS:,}")
        rng, ranks = np.random.default_rng(self.seed), np.arange(self.vocabulary)
        y = rng.permutation(np.arange(self.rows) < round(self.rare * self.rows)).astype(int)
        words = np.empty((self.rows, self.length), int)
        for label in (0, 1):
            weights = np.where(ranks % 10 == label, self.emphasis, 1) / (ranks + 10)
            shape = words[y == label].shape
            words[y == label] = rng.choice(ranks, shape, p=weights / weights.sum())
        return [" ".join(f"w{word}" for word in row) for row in words.tolist()], y


def _gaussians(
    rows: int, features: int, shares: sims.Floats, separation: float, seed: int
) -> tuple[Any, Any]:
    if rows * features > _MOST_CELLS:
        raise sims.InputError(f"rows × features should be at most {_MOST_CELLS:,}")
    rng, classes = np.random.default_rng(seed), len(shares)
    y = rng.permutation(np.searchsorted(shares.cumsum(), (np.arange(rows) + 0.5) / rows))
    X = rng.standard_normal((rows, features))
    if classes <= features:
        # Each class is shifted along its own features, so that all of them carry some signal.
        owners = np.arange(features) % classes
        for column, owner in enumerate(owners):
            X[:, column] += (y == owner) * separation / np.sqrt(2 * np.sum(owners == owner))
    else:
        X[:, 0] += separation * y
    return X, y
