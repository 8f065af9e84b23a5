"""A Dirichlet-process mixture."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from active.mixtures.gaussian_mixture import GaussianMixture
from sims import Floats


@dataclass(frozen=True)
class DirichletProcess(GaussianMixture):
    """A Gaussian mixture that finds its own number of clusters, up to ``clusters``.

    The prior is the Chinese restaurant process: a row joins a cluster in proportion to its size,
    or a new one in proportion to ``concentration``. It is fitted variationally, in its
    stick-breaking form, by scikit-learn's ``BayesianGaussianMixture``.

    >>> DirichletProcess(concentration=0.5).clusters
    20

    Blei and Jordan (2006), Bayesian Analysis 1(1).
    """

    clusters: sims.Count = 20
    concentration: sims.Positive = 1.0

    def fitted(self, X: Floats, clusters: int, seed: int) -> Any:
        from sklearn import mixture

        options = self.options(X, clusters, seed)
        # scikit-learn's default prior is the rows' own covariance, which may be singular.
        variances = X.var(axis=0) + options["reg_covar"]
        prior = {"diag": variances, "spherical": variances.mean()}
        return mixture.BayesianGaussianMixture(
            weight_concentration_prior=self.concentration,
            covariance_prior=prior.get(self.covariance, np.diag(variances)),
            **options,
        ).fit(X)
