"""The normal approximation to the posterior of Bradley-Terry strengths.

Its covariance is the inverse Hessian, held as ``diag(own) + factor @ factor.T``. For up to 2,000
items that is exact. For more, ``own`` is each item's variance given all the others, and ``factor``
holds draws of its mean given the others (Papandreou and Yuille 2010; Sidén et al. 2018), so that
time and memory follow the comparisons.
"""

import functools
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse, special

from active.ranking.hessian import Hessian, Wins
from sims.components import Floats, Ints

MOST_EXACT = 2000
_DRAWS, _RANKINGS = 128, 1000
_SEED = 0x5EED_0F_E770  # not a usual one, whose draws simulated covariates might share
_WORK = 3e8  # candidate pairs times the factor's width


class Surprises(NamedTuple):
    """For the sandwich: the comparisons, weighted by result less chance, and their clusters."""

    rows: Wins
    clusters: Ints


class Posterior:
    """With ``surprises``, the covariance is the sandwich ``H⁻¹ (G + prior's precision) H⁻¹``."""

    def __init__(
        self, point: Floats, wins: Wins, precision: float, surprises: Surprises | None = None
    ) -> None:
        size, hessian = wins.items, Hessian(wins, wins.leads(point), precision, MOST_EXACT)
        self.strengths, self.own, self._hessian = point[:size], np.zeros(size), hessian
        self._sandwich = _sandwich(hessian, surprises) if surprises else None
        if self._sandwich is not None:
            self._effects = self._sandwich[size:]
        else:
            self._effects = np.linalg.cholesky(np.linalg.inv(hessian.schur))
            if hessian.upper is None:
                self.own = 1 / (hessian.links.sum(axis=1) + precision)
        self.effect_errors = np.linalg.norm(self._effects, axis=1)
        # By how much each effect's variance grows because the strengths are unknown too.
        self.inflations = hessian.curvatures @ wins.covariates**2 / np.diag(hessian.schur)

    @functools.cached_property
    def factor(self) -> Floats:
        """Left until it is needed: a fit that only judges an effect does without it."""
        if self._sandwich is not None:
            factor = self._sandwich[: len(self.own)]
        else:
            factor = np.hstack([self._given_effects(), self._hessian.yields.T @ self._effects])
        return np.ascontiguousarray(factor - factor.mean(axis=0))

    def _given_effects(self) -> Floats:
        hessian, size, rng = self._hessian, len(self.own), np.random.default_rng(_SEED)
        if hessian.upper is not None:
            return np.asarray(linalg.lapack.dtrtri(hessian.upper)[0])
        factor, roots = np.empty((size, _DRAWS)), np.sqrt(hessian.curvatures)
        for draw in range(_DRAWS):
            push = _push(hessian, hessian.wins, roots * rng.standard_normal(len(roots)), rng)
            sample = hessian.solve_strengths(push[:size], 1e-3)
            factor[:, draw] = hessian.links @ sample * self.own / np.sqrt(_DRAWS)
        return factor

    def rank_intervals(self, widening: float) -> tuple[Ints, Ints]:
        """The middle 95% of each item's ranks, in draws from the posterior."""
        size, rng = len(self.own), np.random.default_rng(_SEED)
        half = _RANKINGS // (2 if size <= MOST_EXACT else 10)
        noise = rng.standard_normal(
            (half, self.factor.shape[1]), np.float32
        ) @ self.factor.T.astype(np.float32)
        if self.own.any():
            noise += np.sqrt(self.own) * rng.standard_normal(noise.shape)
        orders = np.argsort(widening * np.vstack([noise, -noise]) - self.strengths, axis=1)
        ranks = np.empty(orders.shape[::-1], np.int32)
        ranks[orders, np.arange(2 * half)[:, None]] = np.arange(1, size + 1)
        ranks.sort(axis=1)
        return ranks[:, half // 20].astype(np.int64), ranks[:, -1 - half // 20].astype(np.int64)

    def variances(self) -> Floats:
        variances: Floats = self.own + np.einsum("ij,ij->i", self.factor, self.factor)
        return variances

    def most_telling(self, count: int, barred: Ints) -> tuple[Ints, Ints, Floats]:
        """Greedy D-optimal design: pairs, and the information in bits that each adds.

        An answer adds ``log2(1 + p (1 - p) variance) / 2``, with the variance of the pair's
        difference. Past a few hundred items, only pairs that stand near each other are weighed.
        """
        size, order = len(self.own), np.argsort(-self.strengths, kind="stable")
        reach = max(int(_WORK / self.factor.size), 8) + 2 * (count + len(barred)) // size
        gaps, lined = range(1, min(reach + 1, size)), self.factor[order]
        first = np.concatenate([order[:-gap] for gap in gaps])
        second = np.concatenate([order[gap:] for gap in gaps])
        differences = (lined[:-gap] - lined[gap:] for gap in gaps)
        apart = np.concatenate([np.einsum("ij,ij->i", each, each) for each in differences])
        variances = apart + self.own[first] + self.own[second]
        curvatures = _curvature(self.strengths[first] - self.strengths[second])
        is_open = ~np.isin(np.minimum(first, second) * size + np.maximum(first, second), barred)
        count = min(count, int(is_open.sum()))
        if size > MOST_EXACT and (most := 4 * reach * count) < is_open.sum():
            # A choice lowers only the pairs of its two items, so the rest can never lead.
            leading = np.argpartition(np.where(is_open, -curvatures * variances, np.inf), most)
            kept = np.sort(leading[:most])
            first, second, is_open = first[kept], second[kept], is_open[kept]
            apart, variances, curvatures = apart[kept], variances[kept], curvatures[kept]
        chosen, gains = np.zeros(count, np.int64), np.zeros(count)
        # Each choice lowers the covariance by an outer product. Past the exact size, only that
        # part of it is kept which falls on the pair itself.
        updates = np.zeros((count if size <= MOST_EXACT else 0, size))
        own = self.own.copy()
        for k in range(count):
            best = chosen[k] = np.argmax(np.where(is_open, curvatures * variances, -np.inf))
            i, j, is_open[best] = first[best], second[best], False
            gains[k] = curvatures[best] * variances[best]
            if size <= MOST_EXACT:
                column = self.factor @ (self.factor[i] - self.factor[j])
                column -= (updates[:k, i] - updates[:k, j]) @ updates[:k]
                updates[k] = column * np.sqrt(curvatures[best] / (1 + gains[k]))
                variances -= (updates[k, first] - updates[k, second]) ** 2
            else:
                own[[i, j]] -= own[[i, j]] ** 2 * curvatures[best] / (1 + gains[k])
                variances = apart + own[first] + own[second]
        return first[chosen], second[chosen], np.log2(1 + gains) / 2


def _sandwich(hessian: Hessian, surprises: Surprises) -> Floats:
    """A factor of the covariance of the strengths and the effects together."""
    rows, clusters = surprises
    size, count = rows.items, clusters.max() + 1
    if hessian.upper is None:
        rng = np.random.default_rng(_SEED)
        pulls = (rows.weights * rng.standard_normal(count)[clusters] for _ in range(_DRAWS))
        draws = [hessian.solve(_push(hessian, rows, each, rng), 1e-3) for each in pulls]
        return np.asarray(np.column_stack(draws) / np.sqrt(_DRAWS))
    places = np.arange(len(clusters))
    won, lost, gathered = (
        sparse.csr_array((values, (places, columns)), (len(places), width))
        for values, columns, width in [
            (np.ones(len(places)), rows.winners, size),
            (np.ones(len(places)), rows.losers, size),
            (rows.weights, clusters, count),
        ]
    )
    slopes = gathered.T @ sparse.hstack([won - lost, sparse.csr_array(rows.covariates)], "csr")
    filling = (slopes.T @ slopes).toarray()
    filling[:size, :size] += hessian.precision * (np.eye(size) - 1 / size)
    values, vectors = linalg.eigh(filling)
    return hessian.solve(vectors * np.sqrt(np.maximum(values, 0)))


def _push(hessian: Hessian, rows: Wins, pulls: Floats, rng: np.random.Generator) -> Floats:
    """A random slope of the log posterior: the ``pulls`` of the rows, and the prior's."""
    push, prior = rows.spread(pulls), np.sqrt(hessian.precision) * rng.standard_normal(rows.items)
    push[: rows.items] += prior - prior.mean()
    return push


def _curvature(difference: Floats) -> Floats:
    curvature: Floats = special.expit(difference) * special.expit(-difference)
    return curvature
