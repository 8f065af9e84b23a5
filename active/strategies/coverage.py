"""Greedy coverage of some rows under a Gaussian kernel, without holding the kernel.

A row's gain is the weighted sum, over all rows, of how far it would raise their highest kernel
value so far. A pick raises that value only for the rows that it is nearest to, which are about
1/t of them after t picks. So only their terms are worked out again, a tile at a time.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from sims import Floats, Ints

_TILE = 768  # rows, so that a tile of the kernel stays in the cache
_PROBES = 20


class Coverage:
    """The kernel is ``exp(−‖x − x′‖² / bandwidth)``. Rows are an array or a CSR matrix."""

    def __init__(
        self, rows: Any, covering: Any, weights: Floats, bandwidth: float, tick: Callable[[], None]
    ) -> None:
        centre = rows.mean(axis=0) if isinstance(rows, np.ndarray) else 0  # saves digits
        scale = (2 / bandwidth) ** 0.5
        self._rows, self._tick = (rows - centre) * scale, tick
        self._halves = squared_lengths(self._rows) / 2
        self._weights = (weights / len(weights)).astype(self._halves.dtype)
        self._highest, self.gains = np.zeros_like(self._halves), np.zeros(len(weights))
        covering = (covering - centre) * scale
        for part in _tiles(len(weights)):
            for others in _tiles(covering.shape[0]):
                kernel = self._kernel(part, covering[others], squared_lengths(covering[others]) / 2)
                np.maximum(self._highest[part], kernel.max(axis=1), out=self._highest[part])
            for others in _tiles(part.stop):  # the kernel is symmetric
                kernel = self._kernel(part, self._rows[others], self._halves[others])
                if others != part:
                    self.gains[others] += self._weights[part] @ _above(
                        kernel, self._highest[part, None]
                    )
                self.gains[part] += _above(kernel, self._highest[others]) @ self._weights[others]

    def picks(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Places among the rows, and the gain of each when it was picked. None stays covered."""
        trial, turns = copy.copy(self), rng.permutation(len(self.gains))
        trial.gains, trial._highest = self.gains.copy(), self._highest.copy()
        chosen, gains = np.empty(count, np.int64), np.empty(count)
        for k in range(count):
            best = chosen[k] = turns[trial.gains[turns].argmax()]
            gains[k] = max(trial.gains[best], 0.0)
            if k + 1 < count:
                trial.cover(chosen[k : k + 1])
        return chosen, gains

    def cover(self, places: Ints) -> None:
        """Take these rows as labelled. Their own gains become -inf."""
        reached = self._highest.copy()
        for some in (places[tile] for tile in _tiles(len(places))):
            for part in _tiles(len(reached), _TILE * _TILE // len(some)):
                kernel = self._kernel(part, self._rows[some], self._halves[some])
                np.maximum(reached[part], kernel.max(axis=1), out=reached[part])
        raised = np.flatnonzero(reached > self._highest)
        for some in (raised[tile] for tile in _tiles(len(raised))):
            rows, old, step = self._rows[some], self._highest[some], _TILE * _TILE // len(some)
            for part in _tiles(len(reached), step):
                kernel = self._kernel(part, rows, self._halves[some])
                np.minimum(kernel, reached[some], out=kernel)
                self.gains[part] -= _above(kernel, old) @ self._weights[some]
        self._highest, self.gains[places] = reached, -np.inf

    def _kernel(self, part: slice, others: Any, halves: Floats) -> Floats:
        self._tick()
        rows = self._rows if part == slice(0, len(self.gains)) else self._rows[part]
        kernel = _products(rows, others)
        kernel -= halves
        kernel -= self._halves[part, None]
        return np.exp(kernel, out=kernel)


def typical_gap(rows: Any, rng: np.random.Generator) -> float:
    """The median squared distance from a row to the nearest other among 20 drawn at random."""
    rows = rows[rng.permutation(rows.shape[0])[:_TILE]]
    rows = rows - rows.mean(axis=0) if isinstance(rows, np.ndarray) else rows
    lengths = squared_lengths(rows)
    sums = lengths[:, None] + lengths[:_PROBES]
    gaps = sums - 2 * _products(rows, rows[:_PROBES])
    nearest = np.where(gaps > 1e-5 * sums, gaps, np.inf).min(axis=1)
    return float(np.median(nearest[nearest < np.inf])) if nearest.min() < np.inf else 1.0


def squared_lengths(rows: Any) -> Floats:
    if isinstance(rows, np.ndarray):
        return np.asarray(np.einsum("ij,ij->i", rows, rows))
    return np.asarray(rows.multiply(rows).sum(axis=1)).ravel()


def _products(rows: Any, others: Any) -> Floats:
    products = rows @ others.T
    return np.asarray(products if isinstance(products, np.ndarray) else products.toarray())


def _above(kernel: Floats, floor: Floats) -> Floats:
    excess = kernel - floor
    return np.maximum(excess, 0, out=excess)


def _tiles(count: int, step: int | None = None) -> list[slice]:
    step = step or _TILE
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
