"""Predict each row's rewards from other rows, for the direct and doubly robust estimates.

One ridge regression has a weight for each feature and a level for each arm. A second, for each arm,
fits what that leaves. Both come from sums of products, so a fold costs one pass over its own rows.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from bandits.logs.log import Log
from sims import Floats, Ints

FOLDS, _STAGES, _PENALTY = 3, 40, 10.0
_MOST_FOR_EACH_ARM = 10**7  # arms times features squared; past this, all arms share their weights
_CHUNK = 2**21  # numbers


class CrossFit:
    """Each of the ``folds`` is predicted from the others; or with none, from the rows before it."""

    def __init__(self, log: Log, folds: Ints | None, has_interactions: bool = True) -> None:
        self._log, (rows, arms, own) = log, log.arm_features.shape
        self._size = size = log.features.shape[1] + own + 1
        self._fits_arms = has_interactions and size > 1 and arms * size**2 <= _MOST_FOR_EACH_ARM
        if folds is None:
            ends = np.unique(np.ceil(rows * np.linspace(0, 1, _STAGES + 1) ** 2))
            self._folds = ends.searchsorted(np.arange(rows), "right") - 1
            seen, self._weights = self._sums(np.arange(0)), []
            for first, last in itertools.pairwise(ends.astype(int)):
                self._weights.append(self._fit(*seen))
                for total, more in zip(seen, self._sums(np.arange(first, last)), strict=True):
                    total += more
        else:
            self._folds = folds
            parts = [self._sums(np.flatnonzero(folds == fold)) for fold in range(folds.max() + 1)]
            totals = [sum(each) for each in zip(*parts, strict=True)]
            self._weights = [self._fit(*map(np.subtract, totals, part)) for part in parts]

    def predictions(self, rows: slice) -> Floats:
        """Rows by arms."""
        log, folds, width = self._log, self._folds[rows], self._log.features.shape[1]
        predicted = np.empty((len(folds), len(log.arm_names)))
        for fold in np.unique(folds):
            weights, these = self._weights[fold], folds == fold
            shared = log.features[rows][these] @ weights[:, :width].T + weights[:, -1]
            own = np.einsum("rak,ak->ra", log.arm_features[rows][these], weights[:, width:-1])
            predicted[these] = shared + own
        return predicted

    def _sums(self, rows: Ints) -> tuple[Floats, Floats, Floats]:
        """Products of the features, 1 and the reward: in all, with 1 by arm, and all by arm."""
        arms, size = len(self._log.arm_names), self._size + 1
        pooled, by_arm = np.zeros((size, size)), np.zeros((arms, size))
        grams = np.zeros((arms * self._fits_arms, size, size))
        for arm, block in self._blocks(rows):
            pooled += (gram := block.T @ block)
            by_arm[arm] += gram[-2]
            if self._fits_arms:
                grams[arm] += gram
        return pooled, by_arm, grams

    def _blocks(self, rows: Ints) -> Iterator[tuple[int, Floats]]:
        log, step = self._log, _CHUNK // self._size + 1
        for first in range(0, len(rows), step):
            some = rows[first : first + step]
            some = some[np.argsort(log.arms[some].astype(np.int16), kind="stable")]
            arms = log.arms[some]
            parts = log.features[some], log.arm_features[some, arms], np.ones(len(some))
            block, starts = np.column_stack([*parts, log.rewards[some]]), np.diff(arms, prepend=-1)
            starts = np.flatnonzero(starts)
            yield from zip(arms[starts], np.split(block, starts[1:]), strict=True)

    def _fit(self, pooled: Floats, by_arm: Floats, grams: Floats) -> Floats:
        """Each arm's weights. The levels are eliminated first, so the arms may be many."""
        size, shrunk = self._size, by_arm[:, -2] + _PENALTY
        weights = np.zeros((len(by_arm), size))
        if pooled[-2, -2] == 0:
            weights[:, -1] = self._log.rewards.mean()
            return weights
        reduced = pooled - by_arm.T @ (by_arm / shrunk[:, None])
        penalty = np.diag([*[_PENALTY] * (size - 1), 0.0])
        weights[:] = shared = np.linalg.solve(reduced[:-1, :-1] + penalty, reduced[:-1, -1])
        weights[:, -1] += (by_arm[:, -1] - by_arm[:, :-1] @ shared) / shrunk
        if self._fits_arms:
            left = grams[:, :-1, -1:] - grams[:, :-1, :-1] @ weights[:, :, None]
            penalty = _PENALTY * size * np.eye(size)
            weights += np.linalg.solve(grams[:, :-1, :-1] + penalty, left)[:, :, 0]
        return weights
