import numpy as np
import pytest
from scipy.sparse import csr_matrix

import active
from active.features.rows import as_rows
from tests.active.tables import blobs

MIXTURES = [active.KMeans(3), active.GaussianMixture(3), active.DirichletProcess(3)]


def three_clusters(features=2):
    y = np.repeat([0, 1, 2], [100, 50, 20])
    return np.random.default_rng(0).normal(size=(170, features)) + 20 * np.eye(3, features)[y], y


@pytest.mark.parametrize("mixture", MIXTURES)
@pytest.mark.parametrize("features", [2, 60])
def test_a_cold_start_takes_each_cluster_once_largest_first(mixture, features):
    X, y = three_clusters(features)
    X = csr_matrix(X) if features > 2 else X
    labeller = active.Labeller(X, active.ClusterStart(active.Margin(), mixture))
    assert y[labeller.suggest(3)].tolist() == [0, 1, 2]


@pytest.mark.parametrize("mixture", MIXTURES)
def test_an_outlier_has_the_least_density(mixture):
    X = np.vstack([three_clusters()[0], [[5, 5]]])
    densities = mixture.densities(as_rows(X), np.random.default_rng(0))
    assert (densities.argmin(), densities.max()) == (170, 1)


def test_the_dirichlet_process_leaves_spare_clusters_empty():
    rows = as_rows(three_clusters()[0])
    assert len(active.DirichletProcess(12).representatives(rows, np.random.default_rng(0))) == 3


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_never_lowers_the_likelihood():
    X = blobs(3, rows=200)[0] * [1, 3, 1]
    fits = [active.GaussianMixture(3, iterations=n).fitted(X, 3, 0).score(X) for n in range(1, 9)]
    assert np.diff(fits).min() >= 0
    assert fits[-1] > fits[0]
