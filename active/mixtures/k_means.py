"""k-means as a mixture."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from active.mixtures.mixture import Mixture
from sims import Floats, Ints


@dataclass(frozen=True)
class KMeans(Mixture):
    """``clusters`` centres that minimise the squared distance from each row to its nearest.

    As a density, each row belongs wholly to a round Gaussian about its centre. All have the same
    variance, and each is weighted by its cluster's size.

    >>> KMeans(3).label
    'KMeans(clusters=3)'

    Lloyd (1982), IEEE Transactions on Information Theory 28(2).
    """

    def fitted(self, X: Floats, clusters: int, seed: int) -> Any:
        from sklearn import cluster

        return cluster.KMeans(clusters, random_state=seed).fit(X)

    def judge(self, model: Any, X: Floats) -> tuple[Floats, Ints]:
        distances = model.transform(X)
        nearest = distances.argmin(axis=1)
        sizes = np.bincount(model.labels_, minlength=model.n_clusters)
        variance = model.inertia_ / (sizes.sum() * X.shape[1]) or 1.0
        spreads = distances.min(axis=1) ** 2 / (2 * variance)
        return np.log(np.maximum(sizes[nearest], 1)) - spreads, nearest
