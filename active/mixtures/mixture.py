"""Base of the mixtures, which scikit-learn fits to each run's pool."""

import threading
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

import sims
from active.features.rows import Rows, as_matrix
from sims import Floats, Ints

_MOST_FITTED, _MOST_DIMENSIONS, _CHUNK = 10_000, 50, 20_000
_SILENCING = threading.Lock()  # warning filters are shared by all threads


@dataclass(frozen=True)
class Mixture(sims.Component):
    """Clusters of a pool's rows. A subclass writes ``fitted`` and ``judge``, in plain Python.

    It is fitted to at most 10,000 rows, reduced to 50 dimensions by a truncated SVD if they have
    more. A strategy that uses one runs uncompiled, around compiled inner loops.
    """

    clusters: sims.Count = 10

    def fitted(self, X: Floats, clusters: int, seed: int) -> Any:
        """A model of these rows."""
        raise NotImplementedError

    def judge(self, model: Any, X: Floats) -> tuple[Floats, Ints]:
        """Each row's log density, up to a constant, and its cluster."""
        raise NotImplementedError

    def densities(self, rows: Rows, rng: np.random.Generator) -> Floats:
        """Each row's density per dimension: the whole density would swamp any score it weighs."""
        log_densities, _, dimensions = self._survey(rows, rng)
        densities: Floats = np.exp((log_densities - log_densities.max()) / dimensions)
        return densities

    def representatives(self, rows: Rows, rng: np.random.Generator) -> Ints:
        """The densest row of each cluster that has any, largest cluster first."""
        log_densities, clusters, _ = self._survey(rows, rng)
        order = np.lexsort((rng.random(rows.count), -log_densities))
        _, firsts, sizes = np.unique(clusters[order], return_index=True, return_counts=True)
        chosen: Ints = order[firsts[np.argsort(-sizes, kind="stable")]]
        return chosen

    def _survey(self, rows: Rows, rng: np.random.Generator) -> tuple[Floats, Ints, int]:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.exceptions import ConvergenceWarning

        if rows.count < 2:
            return np.zeros(rows.count), np.zeros(rows.count, np.int64), 1
        seed, count = int(rng.integers(2**31)), min(rows.count, _MOST_FITTED)
        sample = as_matrix(rows, rng.choice(rows.count, count, replace=False))
        is_wide = rows.width > _MOST_DIMENSIONS
        svd = TruncatedSVD(min(_MOST_DIMENSIONS, count), random_state=seed)

        def reduced(X: Any) -> Floats:
            X = svd.transform(X) if is_wide else X.toarray() if rows.is_sparse() else X
            return np.asarray(X, float)

        with _SILENCING, warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # a rough fit serves
            if is_wide:
                svd.fit(sample)
            X = reduced(sample)
            model = self.fitted(X, min(self.clusters, count), seed)
        chunks = np.array_split(np.arange(rows.count), -(-rows.count // _CHUNK))
        parts = [self.judge(model, reduced(as_matrix(rows, chunk))) for chunk in chunks]
        log_densities, clusters = map(np.concatenate, zip(*parts, strict=True))
        return log_densities, clusters, X.shape[1]
