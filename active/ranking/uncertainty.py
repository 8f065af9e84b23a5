"""The normal approximation to the posterior of Bradley-Terry strengths.

Its covariance is the inverse Hessian, held as ``diag(own) + factor @ factor.T``. For up to 2,000
items that is exact. For more, ``own`` is each item's variance given all the others, and ``factor``
holds draws of its mean given the others (Papandreou and Yuille 2010; Sidén et al. 2018), so that
time and memory follow the comparisons.
"""

import numpy as np
from scipy import linalg, sparse, special

from active.ranking.newton import solve
from sims import Floats, Ints, Kernel

MOST_EXACT = 2000
_DRAWS = 128
_WORK = 3e8  # candidate pairs times the factor's width


class Posterior:
    def __init__(
        self, strengths: Floats, winners: Ints, losers: Ints, weights: Floats, precision: float
    ) -> None:
        size = len(strengths)
        curvatures = weights * _curvature(strengths[winners] - strengths[losers])
        links = sparse.coo_array((curvatures, (winners, losers)), (size, size)).tocsr()
        links = links + links.T
        diagonal = links.sum(axis=1) + precision
        self.strengths = strengths
        if size <= MOST_EXACT:
            # Strengths matter only up to a shift. Pinning that keeps a weak prior well conditioned.
            hessian = np.diag(diagonal) - links.toarray() + diagonal.mean() / size
            self.own = np.zeros(size)
            self.factor = linalg.lapack.dtrtri(linalg.cholesky(hessian))[0]
        else:
            rng, solver = np.random.default_rng(0), Kernel(solve)
            self.own, self.factor = 1 / diagonal, np.empty((size, _DRAWS))
            for draw in range(_DRAWS):
                pulls = np.sqrt(curvatures) * rng.standard_normal(len(curvatures))
                push = np.bincount(winners, pulls, size) - np.bincount(losers, pulls, size)
                push = push + np.sqrt(precision) * rng.standard_normal(size)
                sample = solver(winners, losers, curvatures, precision, push - push.mean(), 1e-3)
                self.factor[:, draw] = links @ sample / diagonal / np.sqrt(_DRAWS)
        self.factor = np.ascontiguousarray(self.factor - self.factor.mean(axis=0))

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
        apart = np.concatenate([((lined[:-gap] - lined[gap:]) ** 2).sum(axis=1) for gap in gaps])
        variances = apart + self.own[first] + self.own[second]
        curvatures = _curvature(self.strengths[first] - self.strengths[second])
        is_open = ~np.isin(np.minimum(first, second) * size + np.maximum(first, second), barred)
        count = min(count, int(is_open.sum()))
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


def _curvature(difference: Floats) -> Floats:
    curvature: Floats = special.expit(difference) * special.expit(-difference)
    return curvature
