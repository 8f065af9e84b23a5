"""A Gaussian mixture fitted by EM."""

from dataclasses import dataclass
from typing import Any, Literal

import sims
from active.mixtures.mixture import Mixture
from sims import Floats, Ints

# Of the mean variance: without it, a cluster of near copies gets an unbounded density.
_VARIANCE_FLOOR = 1e-2


@dataclass(frozen=True)
class GaussianMixture(Mixture):
    """``clusters`` Gaussians, each with its own weight, mean and covariance, fitted by EM.

    Parameters: ``covariance``, as in scikit-learn's ``GaussianMixture``; the most ``iterations``.

    >>> GaussianMixture(3).clusters
    3

    Dempster, Laird and Rubin (1977), Journal of the Royal Statistical Society B 39(1).
    """

    covariance: Literal["diag", "full", "spherical", "tied"] = "diag"
    iterations: sims.Count = 100

    def fitted(self, X: Floats, clusters: int, seed: int) -> Any:
        from sklearn import mixture

        return mixture.GaussianMixture(**self.options(X, clusters, seed)).fit(X)

    def judge(self, model: Any, X: Floats) -> tuple[Floats, Ints]:
        return model.score_samples(X), model.predict(X)

    def options(self, X: Floats, clusters: int, seed: int) -> dict[str, Any]:
        return {
            "n_components": clusters,
            "covariance_type": self.covariance,
            "reg_covar": _VARIANCE_FLOOR * (X.var(axis=0).mean() or 1.0),
            "max_iter": self.iterations,
            "random_state": seed,
        }
