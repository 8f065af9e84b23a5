"""The most probable strengths and effects of covariates, and the curvature of their posterior.

In the Hessian, the strengths' block is a weighted graph Laplacian plus the prior's precision. The
few covariates border that block, and are solved for through its Schur complement.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse, special

from sims.components import Floats, Ints

_FLAT = 1e-8  # the prior precision of an effect: none, but enough to keep it finite
_MOST_STEPS, _MOST_FACTORED = 200, 400


@dataclass(frozen=True)
class Wins:
    """A draw is two rows of half the weight. Covariates, in columns, favour the winner."""

    items: int
    winners: Ints
    losers: Ints
    weights: Floats
    covariates: Floats

    def leads(self, fitted: Floats) -> Floats:
        """The log odds of each row, from the strengths and then the effects."""
        effects = fitted[self.items :]
        leads: Floats = fitted[self.winners] - fitted[self.losers]
        return leads + self.covariates @ effects if len(effects) else leads

    def spread(self, values: Floats) -> Floats:
        """The transpose of `leads`."""
        won, lost = (np.bincount(each, values, self.items) for each in (self.winners, self.losers))
        return np.append(won - lost, values @ self.covariates)

    def halved(self, drawn: Any) -> "Wins":
        """Each draw as half a win each way, in few rows."""
        rows, drawn = self._summed(drawn)
        weights = np.where(drawn, rows.weights / 2, rows.weights)
        ahead = rows.winners, rows.losers, weights, rows.covariates
        back = rows.losers, rows.winners, weights, -rows.covariates
        counted = weights > 0
        both = (
            np.concatenate([a[counted], b[counted & drawn]])
            for a, b in zip(ahead, back, strict=True)
        )
        return Wins(self.items, *both)._summed(False)[0]

    def _summed(self, drawn: Any) -> tuple["Wins", Any]:
        """One row for each ordered pair, result and venue, where that leaves far fewer."""
        size, venues = self.items, 3 ** self.covariates.shape[1]
        is_worth_it = venues <= 3 and size * size * venues <= 4 * len(self.weights)
        if not (is_worth_it and np.isin(self.covariates, (-1, 0, 1)).all()):
            return self, drawn
        keys = self.winners * size
        keys += self.losers
        keys *= 2
        keys += drawn
        if venues > 1:
            keys = 3 * keys + (self.covariates[:, 0] + 1).astype(np.int64)
        totals = np.asarray(np.bincount(keys, self.weights), np.float64)
        found = np.flatnonzero(totals)
        pairs, results = np.divmod(found // venues, 2)
        winners, losers = np.divmod(pairs, size)
        covariates = (found % 3 - 1).astype(np.float64)[:, None][:, : venues // 3]
        return Wins(size, winners, losers, totals[found], covariates), results == 1


class Hessian:
    def __init__(self, wins: Wins, leads: Floats, precision: float, most_factored: int) -> None:
        size, chances = wins.items, special.expit(-np.abs(leads))
        self.wins, self.precision = wins, precision
        self.curvatures = wins.weights * chances * (1 - chances)
        self.upper = None  # the Cholesky factor of the strengths' block
        if size <= most_factored:
            links = np.bincount(wins.winners * size + wins.losers, self.curvatures, size * size)
            links = links.reshape(size, size) + links.reshape(size, size).T
            diagonal = links.sum(axis=1) + precision
            # Strengths matter only up to a shift. Pinning that keeps a weak prior well conditioned.
            self.upper = linalg.cholesky(np.diag(diagonal) - links + diagonal.mean() / size)
        border = np.zeros((wins.covariates.shape[1], size + wins.covariates.shape[1]))
        for row, column in zip(border, wins.covariates.T, strict=True):
            row[:] = wins.spread(self.curvatures * column)
        # How far each strength gives way to a unit of each effect.
        self.yields = np.array([self.solve_strengths(row[:size]) for row in border]).reshape(
            -1, size
        )
        flat = _FLAT * np.diag((wins.covariates**2).mean(axis=0))
        self.schur = border[:, size:] - self.yields @ border[:, :size].T + flat

    @functools.cached_property
    def links(self) -> sparse.csr_array:
        ends = self.wins.winners, self.wins.losers
        links = sparse.coo_array((self.curvatures, ends), (self.wins.items,) * 2).tocsr()
        return links + links.T

    def solve_strengths(self, wanted: Floats, tolerance: float = 1e-9) -> Floats:
        if self.upper is not None:
            return np.asarray(linalg.cho_solve((self.upper, False), wanted, check_finite=False))
        edges = self.wins.winners, self.wins.losers, self.curvatures
        return np.asarray(_conjugate_gradients()(*edges, self.precision, wanted, tolerance))

    def solve(self, wanted: Floats, tolerance: float = 1e-9) -> Floats:
        """``wanted`` may have columns, if the block is factored."""
        own, theirs = np.split(wanted, [self.wins.items])
        effects = np.linalg.solve(self.schur, theirs - self.yields @ own)
        strengths = self.solve_strengths(own, tolerance) - self.yields.T @ effects
        return np.concatenate([strengths, effects])


@functools.cache
def _conjugate_gradients() -> Any:
    """Numba is slow to import, and a small fit does without it."""
    from active.ranking.newton import solve
    from sims import Kernel

    return Kernel(solve)


def fitted(wins: Wins, precision: float) -> Floats:
    """The strengths and then the effects, by Newton's method.

    These are the steps of ``newton.most_probable``, with weights and covariates, and in NumPy so
    that a small fit compiles nothing.
    """
    size, length = wins.items, 0.0
    point = step = np.zeros(size + wins.covariates.shape[1])
    units = np.append(np.ones(size), np.abs(wins.covariates).max(axis=0, initial=0))
    for _ in range(_MOST_STEPS):
        leads = wins.leads(point)
        slope = wins.spread(wins.weights * special.expit(-leads))
        slope[:size] -= precision * point[:size]
        if length > 0.5 and slope @ step < 0:  # a long step overshot: take half of it back
            length, step = length / 2, step / 2
            point = point - step
            continue
        step = Hessian(wins, leads, precision, _MOST_FACTORED).solve(slope, 1e-3)
        point, length = point + step, np.abs(step * units).max()
        if length < 1e-7:
            break
    point[:size] -= point[:size].mean()
    return point
